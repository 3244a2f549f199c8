//go:build cluster && unix

package clustertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/test/clitest"
	"github.com/perdure-dev/perdure/internal/test/pgtest"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/journal/postgres"
)

const (
	token = "a-token-that-is-long-enough"
	// secret is in all that is said, and must be nowhere in Temporal.
	secret = "xyzzy"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	if os.Getenv(workerMarker) != "" {
		runLibraryWorker()
	}
	dir, err := os.MkdirTemp("", "clustertest")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "perdure")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/perdure").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// services are what several worlds can share.
type services struct {
	postgres *pgtest.Server
	temporal *Temporal
}

func startServices(t testing.TB, durable bool) services {
	return services{pgtest.Start(t), StartTemporal(t, durable)}
}

// A question is a model request. Each prompt is its session's id and the secret.
type question struct {
	node, session string
	// results are those of the session's calls so far.
	results []string
}

// A world is a schema, a task queue, a provider and a workspace. Each node has a
// home folder of its own, as on a machine of its own.
type world struct {
	testing.TB
	services
	url, queue, provider, work string
	settings                   string
	store                      journal.Store
}

func newWorld(t testing.TB, s services, script func(question) clitest.Reply) *world {
	w := &world{TB: t, services: s, url: s.postgres.URL(t), queue: filepath.Base(t.Name()), work: t.TempDir()}
	w.provider = clitest.ServeFunc(t, func(_ int, req clitest.Request) clitest.Reply {
		return func(out http.ResponseWriter, r *http.Request) {
			prompts := req.Texts("user")
			session, _, _ := strings.Cut(prompts[len(prompts)-1], " ")
			script(question{strings.Split(r.URL.Path, "/")[2], session, req.Texts("tool")})(out, r)
		}
	}).URL
	store, err := postgres.Open(t.Context(), w.url)
	w.must(err)
	t.Cleanup(func() { _ = store.Close() })
	w.store = store
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// A node is one process of the program.
type node struct {
	*exec.Cmd
	name, address string
	output        string
	wait          func() error
}

// command prepares a process on the machine with this name. It is in no cluster yet.
func (w *world) command(name string, args ...string) *node {
	home := filepath.Join(filepath.Dir(w.work), "home-"+name)
	w.must(os.MkdirAll(home, 0o700))
	settings := fmt.Sprintf("model: lab:m\nproviders:\n  lab: {base_url: %q, context_window: 100000}\ncluster: {task_queue: %s}\n%s",
		w.provider+"/"+name, w.queue, w.settings)
	w.must(os.WriteFile(filepath.Join(home, "config.yaml"), []byte(settings), 0o600))
	n := &node{Cmd: exec.Command(binary, args...), name: name, output: filepath.Join(home, "log")}
	n.Dir, n.SysProcAttr = w.work, Attributes()
	n.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "PERDURE_HOME=" + home, "PERDURE_API_TOKEN=" + token}
	return n
}

// cli prepares a command that uses the cluster's store.
func (w *world) cli(args ...string) *node {
	n := w.command("cli", args...)
	n.Env = append(n.Env, "PERDURE_POSTGRES="+w.url)
	return n
}

// run returns the output of a command, which must exit with the code.
func (w *world) run(code int, n *node) string {
	w.Helper()
	var stdout, stderr bytes.Buffer
	n.Stdout, n.Stderr = &stdout, &stderr
	if err := n.Run(); n.ProcessState.ExitCode() != code {
		w.Fatalf("%q: %v, want exit %d\n%s%s", n.Args[1:], err, code, &stdout, &stderr)
	}
	if code != 0 {
		return stdout.String() + stderr.String()
	}
	return stdout.String()
}

// start starts a process that is killed when the test ends, and waits for words in its log.
func (w *world) start(n *node, ready string) *node {
	w.Helper()
	log, err := os.Create(n.output)
	w.must(err)
	defer log.Close()
	n.Stdout, n.Stderr = log, log
	w.must(n.Start())
	n.wait = sync.OnceValue(n.Wait)
	w.Cleanup(func() {
		if n.kill(); w.Failed() {
			said := n.log()
			w.Logf("the log of %s ends:\n%s", n.name, said[max(0, len(said)-3000):])
		}
	})
	Until(w, n.name+" to start", func() bool { return strings.Contains(n.log(), ready) })
	_, rest, _ := strings.Cut(n.log(), `"url":"`)
	n.address, _, _ = strings.Cut(rest, `"`)
	return n
}

func (n *node) log() string {
	said, _ := os.ReadFile(n.output) // nothing yet, if it fails
	return string(said)
}

func (n *node) signal(s syscall.Signal) { _ = n.Process.Signal(s) } // it may have ended

func (n *node) kill() {
	n.signal(syscall.SIGKILL)
	_ = n.wait()
}

// server joins by flags, and worker by the environment.
func (w *world) server(name string, args ...string) *node {
	w.Helper()
	args = append([]string{"serve", "--listen", "127.0.0.1:0", "--postgres", w.url, "--temporal", w.temporal.Address}, args...)
	return w.start(w.command(name, args...), `"token_from"`)
}

func (w *world) worker(name string, args ...string) *node {
	w.Helper()
	n := w.command(name, append([]string{"worker"}, args...)...)
	n.Env = append(n.Env, "PERDURE_POSTGRES="+w.url, "PERDURE_TEMPORAL="+w.temporal.Address)
	return w.start(n, "Started Worker")
}

func (w *world) request(server *node, method, path, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(w.Context(), method, server.address+"/v1/sessions/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", "k")
	return http.DefaultClient.Do(req)
}

// call asks as a careful client does: again, for as long as the server cannot
// answer. Any goroutine may use it.
func (w *world) call(server *node, method, path, body string) (result perdure.Result) {
	w.Helper()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		resp, err := w.request(server, method, path, body)
		if err != nil {
			w.Errorf("%s %s: %v", method, path, err)
			return result
		}
		answer, _ := io.ReadAll(resp.Body) // a cut answer does not decode
		_ = resp.Body.Close()
		if resp.StatusCode >= 500 && time.Since(start) < patience {
			continue
		}
		if resp.StatusCode >= 300 || json.Unmarshal(answer, &result) != nil {
			w.Errorf("%s %s: %s %s", method, path, resp.Status, answer)
		}
		return result
	}
}

// post stores the turn "k" of a session.
func (w *world) post(server *node, session string) {
	w.Helper()
	w.call(server, http.MethodPost, session+"/turns", fmt.Sprintf(`{"input": "%s %s"}`, session, secret))
}

// expect waits for that turn to stop, with a status.
func (w *world) expect(server *node, session string, want perdure.Status) perdure.Result {
	w.Helper()
	result := w.call(server, http.MethodGet, session+"/turns/k?wait=true", "")
	if result.Status != want {
		w.Errorf("session %s is %s (%v), want %s", session, result.Status, result.Error, want)
	}
	return result
}

func (w *world) inspect(session string) perdure.Session {
	w.Helper()
	s, err := perdure.Inspect(w.Context(), w.store, session)
	w.must(err)
	return s
}

// file returns a file of the workspace, or "".
func (w *world) file(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.work, name))
	return string(content)
}

// awaitIdle waits until Temporal has nothing to do for a session, and checks its workflow's history.
func (w *world) awaitIdle(session string) {
	w.Helper()
	workflow := w.queue + "/" + session
	Until(w, "the end of "+workflow, func() bool { return !w.temporal.Open(w, workflow) })
	history := Text(w.temporal.History(w, workflow, ""))
	if strings.Contains(history, secret) || !strings.Contains(history, `session\":\"`+session) {
		w.Errorf("the history must show its payloads, and no text:\n%s", history)
	}
}

// each runs fn for n sessions at once.
func each(n int, fn func(i int, session string)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { fn(i, fmt.Sprint("s", i)) })
	}
	all.Wait()
}

// after delays a reply until a channel is closed.
func after(open <-chan struct{}, reply clitest.Reply) clitest.Reply {
	return func(out http.ResponseWriter, r *http.Request) {
		select {
		case <-open:
			reply(out, r)
		case <-r.Context().Done():
		}
	}
}
