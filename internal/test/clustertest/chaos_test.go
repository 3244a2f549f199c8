//go:build cluster && unix

package clustertest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/test/clitest"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/tool"
)

const (
	sessions = 200
	// calls is the number of a turn's steps that call a tool. One more gives the answer.
	calls = 3
	// waitsAt is the call that some turns make to wait.
	waitsAt = 1
)

// waitOf returns the arguments of a session's wait: of ten, one sleeps and one waits for a signal.
func waitOf(session string) []any {
	switch session[len(session)-1] {
	case '3':
		return []any{"seconds", 3}
	case '7':
		return []any{"signal", "paid", "seconds", 3600}
	}
	return nil
}

// finish follows a turn through its wait to its end, and sends the signal that it waits for.
func (w *world) finish(server *node, session string) perdure.Result {
	for start := time.Now(); ; time.Sleep(500 * time.Millisecond) {
		result := w.call(server, http.MethodGet, session+"/turns/k?wait=true", "")
		if result.Status != perdure.Waiting || w.Context().Err() != nil || time.Since(start) > 10*patience {
			return result
		}
		if len(result.Pending) > 0 && result.Pending[0].Kind == tool.Signal {
			w.call(server, http.MethodPost, session+"/signals/paid", secret)
		}
	}
}

// A gate lets only so many model requests through, so that each fault meets
// workers in the middle of many turns, however fast the machine is.
type gate struct {
	mu              sync.Mutex
	passed, allowed int
	// waiting counts the requests that are held up, by worker.
	waiting map[string]int
}

// pass holds a request up until it is allowed, or its worker has gone.
func (g *gate) pass(ctx context.Context, worker string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting[worker]++
	for g.passed >= g.allowed && ctx.Err() == nil {
		g.mu.Unlock()
		time.Sleep(20 * time.Millisecond)
		g.mu.Lock()
	}
	g.waiting[worker]--
	g.passed++
}

// next waits until a worker is held up in most of its sessions, and lets a share
// of all requests through. It returns while the first of them start their tools.
func (g *gate) next(t *testing.T, worker *node, percent int) {
	Until(t, worker.name+" to be busy", func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		busy := g.waiting[worker.name] >= 8
		if busy {
			g.allowed += percent * sessions * (calls + 1) / 100
		}
		return busy
	})
	time.Sleep(rand.N(200 * time.Millisecond))
}

func TestChaos(t *testing.T) {
	g := &gate{waiting: map[string]int{}}
	w := newWorld(t, startServices(t, false), func(q question) clitest.Reply {
		if q.session == tickPrompt {
			return clitest.Say(secret)
		}
		reply := clitest.Shell(fmt.Sprintf("echo %d >> %s; sleep 0.1; echo %s", len(q.results), q.session, secret))
		if args := waitOf(q.session); args != nil && len(q.results) == waitsAt {
			reply = clitest.Call("wait", args...)
		}
		if len(q.results) == calls {
			reply = clitest.Say(q.session + " " + secret)
		}
		return func(out http.ResponseWriter, r *http.Request) {
			g.pass(r.Context(), q.node)
			reply(out, r)
		}
	})
	w.settings = "server: {max_running: 12, max_crashes: 20}\nagent: {wait: true}\n" // one turn may meet every fault
	servers := []*node{w.server("server0", "--yes"), w.server("server1", "--yes")}
	workers := []*node{w.worker("worker0"), w.worker("worker1"), w.worker("worker2")}
	w.addSchedules()
	var clients sync.WaitGroup
	t.Cleanup(clients.Wait)
	clients.Go(func() {
		each(sessions, func(i int, session string) {
			w.post(servers[i%2], session)
			if result := w.finish(servers[1-i%2], session); result.Text != session+" "+secret || result.Steps != calls+1 {
				t.Errorf("session %s answered %q after %d steps", session, result.Text, result.Steps)
			}
		})
	})
	replace := func(i int) {
		g.next(t, workers[i], 15)
		workers[i].kill()
		workers[i] = w.worker(workers[i].name + "-again")
	}
	replace(0)
	g.next(t, workers[1], 15)
	workers[1].signal(syscall.SIGSTOP)
	thaw := time.After(10 * time.Second)
	g.next(t, workers[2], 15)
	w.postgres.Restart(t)
	replace(2)
	<-thaw
	g.next(t, workers[0], 1000)
	workers[1].signal(syscall.SIGCONT)
	clients.Wait()
	w.audit()
	w.auditSchedules()
}

// audit checks every session's journal, side effects and history.
func (w *world) audit() {
	var resumed, unknown int
	for i := range sessions {
		session := fmt.Sprint("s", i)
		w.auditSequence(session)
		counts := map[perdure.EventKind]int{}
		for e, err := range perdure.Events(w.Context(), w.store, session, 0) {
			w.must(err)
			if e.Kind == perdure.EventTurnEnded && e.Result.Status == perdure.Waiting {
				continue
			}
			if e.Kind == perdure.EventToolStarted && e.Call.Name == "wait" && counts[e.Kind] > waitsAt {
				continue // it has no effect, so it starts again after a crash
			}
			if e.Kind == perdure.EventToolResult && e.Call.Name == "wait" {
				if e.IsError || counts[perdure.EventWait] != 1 || counts[perdure.EventAnswer] != 1 {
					w.Errorf("the wait of %s ended with %q, after the events %v", session, e.Text, counts)
				}
			} else if e.Kind == perdure.EventToolResult {
				unknown += w.auditCall(session, counts[e.Kind], e)
			}
			counts[e.Kind]++
		}
		for kind, want := range map[perdure.EventKind]int{
			perdure.EventTurnStarted: 1, perdure.EventReply: calls + 1, perdure.EventToolStarted: calls,
			perdure.EventToolResult: calls, perdure.EventTurnEnded: 1,
		} {
			if counts[kind] != want {
				w.Errorf("session %s has %d events of the kind %s, want %d", session, counts[kind], kind, want)
			}
		}
		if waitOf(session) == nil {
			resumed += min(counts[perdure.EventTurnResumed], 1)
		}
		w.awaitIdle(session)
	}
	if resumed < 8 {
		w.Errorf("the faults met only %d turns", resumed)
	}
	w.Logf("%d turns completed, %d of them after a takeover; %d calls had an unknown outcome", sessions, resumed, unknown)
}

// auditSequence checks that a session's events are numbered without a gap.
func (w *world) auditSequence(session string) {
	var seq int64
	for e, err := range w.store.Read(w.Context(), session, journal.Query{}) {
		seq++
		if err != nil || e.Seq != seq {
			w.Fatalf("event %d of %s is %d: %v", seq, session, e.Seq, err)
		}
	}
}

// auditCall checks a call's result against its side effects. It returns 1 if the outcome is unknown, else 0.
func (w *world) auditCall(session string, call int, result perdure.Event) int {
	starts := strings.Count(w.file(session), fmt.Sprintln(call))
	if strings.Contains(result.Text, "outcome is unknown") && starts <= 1 {
		return 1
	}
	if starts != 1 || result.IsError {
		w.Errorf("call %d of %s started %d times, and its result is %q", call, session, starts, result.Text)
	}
	return 0
}
