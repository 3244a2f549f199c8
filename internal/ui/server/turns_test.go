package server_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/app/telemetry"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/ui/server"
	"github.com/perdure-dev/perdure/tool"
)

// gated holds every prompt that begins with "slow" until the gate opens.
func gated(gate chan struct{}) func(*exchange) {
	return func(x *exchange) {
		if !strings.HasPrefix(x.last(), "slow") || x.until(gate) {
			echo(x)
		}
	}
}

// Each post comes just as the drain of the one before ends, where a wake-up could be lost.
func TestEveryPostGetsItsOwnAnswer(t *testing.T) {
	r := serve(t, "server: {max_running: 2}", echo)
	var clients sync.WaitGroup
	for c := range 6 {
		clients.Go(func() {
			for n := range 15 {
				input := fmt.Sprint(c, "/", n)
				if a := r.do(fmt.Sprintf("POST /v1/sessions/s%d/turns?wait=true", c%4), object{"input": input}); a.get("text") != "re: "+input {
					t.Errorf("%s got %s", input, a.body)
				}
			}
		})
	}
	clients.Wait()
	same(t, "model calls", len(r.requests()), 90)
}

func TestAKeyNamesOneTurn(t *testing.T) {
	r := serve(t, "", echo)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			if a := r.do("POST /v1/sessions/a%2Fb/turns?wait=true", object{"input": "once"}, "Idempotency-Key", "k/1"); a.get("text") != "re: once" {
				t.Error(a.body)
			}
		})
	}
	clients.Wait()
	again := r.expect(202, "POST /v1/sessions/a%2Fb/turns", object{"input": "once"}, "Idempotency-Key", "k/1")
	same(t, "a repeat", again.get("status"), "completed")
	same(t, "its address", r.expect(200, "GET "+again.header.Get("Location"), nil).get("text"), "re: once")
	same(t, "model calls", len(r.requests()), 1)
}

func TestCallsWaitForADecision(t *testing.T) {
	r := serve(t, "", writeThenSay)
	note := filepath.Join(r.folder, "note.txt")
	same(t, "status", r.turn("s", "first").get("status"), "waiting")
	queued := r.post("s", "second")
	if preview := r.expect(200, "GET /v1/sessions/s/pending", nil).get("calls.0.preview"); !strings.Contains(preview, "+first") {
		t.Fatalf("the preview is %q", preview)
	}
	r.expect(409, "POST /v1/sessions/s/approve", object{"calls": []string{"unknown"}})
	if text := r.expect(200, "POST /v1/sessions/s/deny?wait=true", object{"reason": "not today"}).get("text"); !strings.Contains(text, "not today") {
		t.Fatalf("the model was told %q", text)
	}
	if _, err := os.Stat(note); err == nil {
		t.Fatal("a denied call ran")
	}
	key := r.result("s", queued).get("pending.0.key")
	done := r.expect(200, "POST /v1/sessions/s/approve?wait=true", object{"calls": []string{key}})
	same(t, "the result", []string{done.get("status"), done.get("tool_calls_executed"), done.get("resumed")}, []string{"completed", "1", "true"})
	written, _ := os.ReadFile(note)
	same(t, "the file", string(written), "second")
	r.expect(409, "POST /v1/sessions/s/approve", nil)

	for _, verb := range []string{"approve", "deny", "cancel"} {
		r.turn(verb, "third")
		r.expect(202, "POST /v1/sessions/"+verb+"/"+verb, nil)
		eventually(t, verb, func() bool {
			return r.do("GET /v1/sessions/"+verb, nil).get("status") == map[bool]string{true: "cancelled", false: "completed"}[verb == "cancel"]
		})
	}
}

func TestCancelAndResumeNeedNoFreeSeat(t *testing.T) {
	gate := make(chan struct{})
	r := serve(t, "server: {max_running: 1}", gated(gate))
	key := r.post("s", "slow")
	same(t, "a cancel straight after the post", r.expect(200, "POST /v1/sessions/s/cancel?wait=true", nil).get("status"), "cancelled")
	r.expect(409, "POST /v1/sessions/s/cancel", nil)
	r.post("hog", "slow hog")
	eventually(t, "the hog", func() bool { n := len(r.requests()); return n > 0 && r.requests()[n-1].last() == "slow hog" })
	r.expect(202, "POST /v1/sessions/s/resume", nil)
	same(t, "the resume is stored", r.do("GET /v1/sessions/s", nil).get("status"), "running")
	same(t, "a second cancel", r.expect(200, "POST /v1/sessions/s/cancel?wait=true", nil).get("status"), "cancelled")
	same(t, "the last to call the model", r.requests()[len(r.requests())-1].last(), "slow hog")
	close(gate)
	for range 2 {
		done := r.expect(200, "POST /v1/sessions/s/resume?wait=true", nil)
		same(t, "the result", []string{done.get("key"), done.get("text")}, []string{key, "re: slow"})
	}
}

func TestSteeringReachesTheRunningTurn(t *testing.T) {
	gate := make(chan struct{})
	r := serve(t, "", gated(gate))
	key := r.post("s", "slow")
	r.awaitRequests(1)
	r.expect(202, "POST /v1/sessions/s/turns", object{"input": "left", "steer": true})
	close(gate)
	same(t, "the answer", r.result("s", key).get("text"), "re: left")
	late := r.expect(200, "POST /v1/sessions/s/turns?wait=true", object{"input": "late", "steer": true})
	same(t, "late steering", []string{late.get("turn"), late.get("text")}, []string{"2", "re: late"})
}

func TestPastALimitTheAnswerIs429(t *testing.T) {
	gate := make(chan struct{})
	r := serve(t, "server: {max_running: 1, max_queue: 2, max_listeners: 1}", gated(gate))
	r.post("a", "slow")
	r.awaitRequests(1)
	keys := []string{r.post("b", "next"), r.post("b", "last")}
	same(t, "Retry-After", r.expect(429, "POST /v1/sessions/c/turns", object{"input": "one too many"}).header.Get("Retry-After"), "1")
	r.expect(404, "GET /v1/sessions/c", nil)
	r.expect(202, "POST /v1/sessions/b/turns", object{"input": "next"}, "Idempotency-Key", keys[0])

	l := r.listen("GET /v1/sessions/b/events", nil)
	r.expect(429, "GET /v1/sessions/b/events", nil)
	same(t, "model calls with one seat", len(r.requests()), 1)
	close(gate)
	l.upTo(perdure.EventTurnEnded)
	same(t, "the last key", l.upTo(perdure.EventTurnEnded)[0].Text, "last")
	l.resp.Body.Close()
	eventually(t, "room", func() bool { return r.do("POST /v1/sessions/c/turns?wait=true", object{"input": "now"}).status == 200 })
}

func TestATurnWaitsOutAnOutageWithoutItsSeat(t *testing.T) {
	var fixed atomic.Bool
	r := serve(t, "server: {max_running: 1, drain_timeout: 1h}\nagent: {max_retries: 0}", func(x *exchange) {
		if x.last() == "unlucky" && !fixed.Load() {
			x.refuse(503, "down")
		} else {
			echo(x)
		}
	})
	key := r.post("a", "unlucky")
	r.listen("GET /v1/sessions/a/events", nil).upTo(perdure.EventSleep)
	same(t, "another turn meanwhile", r.turn("b", "lucky").get("text"), "re: lucky")
	r.stop() // it does not wait for a sleeper
	r.start(server.Options{})
	same(t, "another after a restart", r.turn("b", "again").get("text"), "re: again")
	fixed.Store(true)
	same(t, "the answer", r.result("a", key).get("text"), "re: unlucky")
}

func TestAShutdownLetsTurnsEndAndLeavesTheQueue(t *testing.T) {
	gate := make(chan struct{})
	r := serve(t, "server: {drain_timeout: 1h}", gated(gate))
	waiter := make(chan answer)
	go func() { waiter <- r.do("POST /v1/sessions/s/turns?wait=true", object{"input": "slow"}) }()
	r.awaitRequests(1)
	queued := r.post("s", "queued")
	go r.stop()
	eventually(t, "the drain", func() bool { return r.do("GET /healthz", nil).status == 503 })
	r.expect(503, "POST /v1/sessions/s/turns", object{"input": "refused"})
	close(gate)
	same(t, "the waiting client's answer", (<-waiter).get("text"), "re: slow")
	r.stop()
	same(t, "model calls", len(r.requests()), 1)
	r.start(server.Options{})
	same(t, "the queued turn", r.result("s", queued).get("text"), "re: queued")
}

func TestTheCommandLineSharesTheHome(t *testing.T) {
	gate := make(chan struct{})
	r := prepare(t, "", gated(gate))
	own := t.TempDir()
	agent, err := r.open().Agent(t.Context(), app.Profile{Origin: "run", Workspace: own, Model: "lab:other"})
	must(t, err)
	ctx, suspend := context.WithCancelCause(t.Context())
	var runs sync.WaitGroup
	runs.Go(func() { _, _ = agent.Run(ctx, "left", "slow left") })
	r.awaitRequests(1)
	suspend(tool.ErrSuspended)
	runs.Wait()
	runs.Go(func() { _, _ = agent.Run(t.Context(), "held", "slow held") })
	r.awaitRequests(2)

	r.start(server.Options{})
	key := r.post("held", "from the server")
	busy := r.expect(409, "DELETE /v1/sessions/held", nil)
	same(t, "deleting a held session", busy.get("error.kind"), "session_busy")
	same(t, "the way out is named", strings.Contains(busy.get("error.message"), "cancel it"), true)
	close(gate)
	runs.Wait()
	same(t, "the answer", r.result("held", key).get("text"), "re: from the server")
	held := r.do("GET /v1/sessions/held", nil)
	same(t, "the home", []string{held.get("home.model"), held.get("home.workspace")}, []string{"lab:other", own})

	due, err := runner.New(r.open().ServerRunner(false, new(telemetry.Telemetry))).Due(t.Context(), nil)
	same(t, "what a server takes up unasked", fmt.Sprint(due, err, len(r.requests())), "[] <nil> 3")
	same(t, "when asked", r.expect(200, "POST /v1/sessions/left/resume?wait=true", nil).get("text"), "re: slow left")
}

func TestATurnKeepsTheSessionsAgentAndModel(t *testing.T) {
	r := serve(t, "agents: {poet: {model: 'lab:verse', instructions: Rhyme., tools: []}}", func(x *exchange) {
		x.say(fmt.Sprint(x.Model, " ", x.mentions("Rhyme.")))
	})
	for _, c := range []struct {
		body object
		want string
	}{
		{object{"agent": "poet", "metadata": object{"ticket": 7}}, "verse true"},
		{object{}, "verse true"},
		{object{"model": "lab:other"}, "other true"},
		{object{}, "other true"},
		{object{"agent": ""}, "m false"},
	} {
		c.body["input"] = "go"
		same(t, encode(c.body), r.expect(200, "POST /v1/sessions/s/turns?wait=true", c.body).get("text"), c.want)
	}
	same(t, "the metadata", r.do("GET /v1/sessions/s", nil).get("metadata.ticket"), "7")
}

func TestASchemaGivesOutput(t *testing.T) {
	r := serve(t, "", func(x *exchange) { x.say(`{"n": 4}`) })
	done := r.expect(200, "POST /v1/sessions/s/turns?wait=true", object{"input": "go", "schema": object{"type": "object"}})
	same(t, "the output", done.get("output.n"), "4")
}

func TestATurnThatHasStartedLeavesRoomInTheQueue(t *testing.T) {
	r := serve(t, "server: {max_running: 1, max_queue: 1}", echo)
	for range 10 {
		r.turn("s", "go")
	}
}

func TestAWaitEndsBehindATurnThatWaits(t *testing.T) {
	gate := make(chan struct{})
	r := serve(t, "", func(x *exchange) {
		select {
		case <-gate:
			writeThenSay(x)
		case <-t.Context().Done():
		}
	})
	first := r.post("s", "first")
	r.awaitRequests(1)
	ask := func(key string) answer {
		return r.do("POST /v1/sessions/s/turns?wait=true", object{"input": key}, "Idempotency-Key", key)
	}
	check := func(a answer, key, queued string) {
		same(t, key, []string{a.get("status"), a.get("key"), a.get("pending.0.name"), a.get("queued"), a.header.Get("Location")},
			[]string{"waiting", first, "write_file", queued, "/v1/sessions/s/turns/" + key})
	}
	early := make(chan answer, 1)
	go func() { early <- ask("early") }()
	eventually(t, "the queued turn", func() bool { return r.do("GET /v1/sessions/s/turns/early", nil).status == 200 })
	close(gate)
	check(<-early, "early", "1")
	check(ask("late"), "late", "2")
	check(ask("early"), "early", "2")
}

func TestAClientThatSendsEverythingFirstSeesItsRefusal(t *testing.T) {
	r := serve(t, "", echo)
	for key, status := range map[string]int{token: 413, "wrong": 401} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.base+"/v1/sessions/s/turns", strings.NewReader(strings.Repeat("x", 24<<20)))
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+key)
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", req.URL.Host)
		must(t, err)
		must(t, req.Write(conn))
		resp, err := http.ReadResponse(bufio.NewReader(conn), req)
		must(t, err)
		same(t, "the status", resp.StatusCode, status)
		must(t, resp.Body.Close())
		must(t, conn.Close())
	}
}
