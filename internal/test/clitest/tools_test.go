//go:build unix

package clitest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/test/clitest"
	"github.com/perdure-dev/perdure/tool/workspace"
)

func TestAnAddedFolderStaysWithItsTurn(t *testing.T) {
	w := world(t, "", clitest.Call("edit_file", "path", "../l$b/f", "old_text", "old", "new_text", "new"), clitest.Say("done"))
	w.Write(filepath.Join(w.Work, "../l$b/f"), "first\nold\n")
	w.Run(3, "run", "--session", "s", "--add-dir", ".", "--add-dir", "../l$b", "go")
	holds(t, w.Run(0, "sessions", "show", "s").Out.String(), " first\n", "-old\n")
	approve := w.Command("approve", "s")
	approve.Dir = w.Home
	approve.Exits(0)
	same(t, w.Read("../l$b/f"), "first\nnew\n")
}

func TestApprovingAnOldDiffWritesNothing(t *testing.T) {
	w := world(t, "", clitest.Call("write_file", "path", "f", "content", "mine"), clitest.Say("done"))
	w.Run(3, "run", "--session", "s", "go")
	w.Write(filepath.Join(w.Work, "f"), "theirs")
	w.Run(0, "approve", "s")
	same(t, w.Read("f"), "theirs")
	holds(t, w.Requests()[1].Texts("tool"), "changed while this call waited")
}

func TestAJobIsListedReadAndStoppedByLaterProcesses(t *testing.T) {
	w := world(t, "", clitest.Shell("echo listening; sleep 60 & echo $! > pid"), clitest.Say("started"))
	w.Run(0, "run", "--yes", "serve")
	jobs := clitest.JSON[[]workspace.Job](w.Run(0, "jobs", "--json"))
	same(t, len(jobs), 1)
	holds(t, w.Requests()[1].Texts("tool"), jobs[0].ID)
	same(t, w.Run(0, "jobs", "show", jobs[0].ID).Out.String(), "listening\n")
	w.Run(0, "jobs", "stop", jobs[0].ID)
	same(t, alive(w.Read("pid")), false)
	holds(t, w.Run(0, "jobs", "--all").Out.String(), "stopped")
	w.Run(2, "jobs", "stop", "other")
}

func TestTheToDoListOutlivesACompaction(t *testing.T) {
	tooLong := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"code": "context_length_exceeded", "message": "the maximum context length is 8000 tokens"}}`, http.StatusBadRequest)
	}
	steps := []clitest.Reply{
		call("todo", "items", []map[string]any{{"text": "feed the osprey"}}), shell("seq 4000"), shell("seq 2 4000"), tooLong,
	}
	t.Parallel()
	w := clitest.New(t, clitest.ServeFunc(t, func(n int, _ clitest.Request) clitest.Reply {
		if n < len(steps) {
			return steps[n]
		}
		return say("a summary, and the answer")
	}), "")
	w.Run(0, "run", "-s", "s", "--yes", "go")
	last := w.Requests()[len(w.Requests())-1]
	holds(t, last.Texts("user"), "a summary", "[ ] feed the osprey")
	holds(t, &w.Run(0, "sessions", "show", "s").Out, "1 compaction", "the context was compacted")
}

func TestWebSearchGoesToTheServiceThatIsSet(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"results": []map[string]any{{"title": "All about " + r.FormValue("q")}}})
	}))
	t.Cleanup(service.Close)
	w := world(t, fmt.Sprintf("web: {search: searxng, search_url: %q}", service.URL), call("web_search", "query", "ospreys"), say("done"))
	w.Run(0, "run", "go")
	holds(t, w.Requests()[1].Texts("tool"), "All about ospreys")
}

func TestShowAndReportTellOfClearedResults(t *testing.T) {
	t.Parallel()
	w := clitest.New(t, clitest.ServeFunc(t, func(n int, _ clitest.Request) clitest.Reply {
		if n < 18 {
			return call("read_file", "path", "long", "offset", n+1)
		}
		return say("done")
	}), "")
	w.Write(filepath.Join(w.Work, "long"), strings.Repeat(strings.Repeat("lorem ", 20)+"\n", 250))
	run := w.Run(0, "run", "-s", "s", "go")
	holds(t, &run.Err, "8 old tool results (about ")
	holds(t, &w.Run(0, "sessions", "show", "s").Out, "8 results cleared", "tokens) were cleared from the context")
	holds(t, &w.Run(0, "report", "s").Out, "8 results cleared")
}
