package perdure_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/modeltest"
	"github.com/perdure-dev/perdure/tool"
)

// untilMarked gives the rig a check that passes once a word is marked.
func (r *rig) untilMarked(word string) perdure.Option {
	r.Verifiers = []tool.Tool{tool.Func("marked", "", func(_ context.Context, in words) (string, error) {
		if !slices.Contains(r.marked, in.Word) {
			return "", fmt.Errorf("%s is not marked", in.Word)
		}
		return "ok", nil
	})}
	return perdure.WithUntil("marked", words{word})
}

func (r *rig) failsWith(kind perdure.ErrorKind, opts ...perdure.Option) perdure.Result {
	r.t.Helper()
	result, _ := r.Run(r.t.Context(), "s", "go", opts...)
	if result.Error == nil || result.Error.Kind != kind {
		r.t.Fatalf("the turn is %q with %+v, want a failure of kind %s", result.Status, result.Error, kind)
	}
	return result
}

func TestUntilGoesOnUntilTheCheckPasses(t *testing.T) {
	r := newRig(t, say("done?"), call("mark", "a"), say("done"))
	same(t, r.run("go", r.untilMarked("a")).Text, "done")
	holds(t, texts(r.lastRequest(), model.RoleUser)[1], "a is not marked")
	same(t, len(r.lastRequest().Tools), 2) // the check is not offered
	same(t, r.history(), []string{"go", "done?", "", "marked a", "done"})
}

func TestUntilShowsItsCommand(t *testing.T) {
	r := newRig(t, say("done"))
	r.Verifiers = []tool.Tool{tool.Func("shell", "", func(context.Context, struct {
		Command string `json:"command"`
	}) (string, error) {
		return "ok", nil
	})}
	var shown []string
	r.run("go", perdure.WithUntil("shell", map[string]string{"command": "make test"}), perdure.WithEvents(func(e perdure.Event) {
		if e.Kind == perdure.EventProgress {
			shown = append(shown, e.Text)
		}
	}))
	same(t, shown, []string{"shell make test"})
}

func TestUntilHoldsInAnotherProcessAndForOneTurn(t *testing.T) {
	r := newRig(t, say("done?"), say("now?"), call("mark", "a"), say("done"), say("next"))
	r.Limits.Steps = 1
	r.failsWith(perdure.StepLimit, r.untilMarked("a"))
	r.Agent = r.Clone()
	r.Limits.Steps = 0
	same(t, r.resume().Text, "done")
	r.marked = nil
	same(t, r.run("again").Text, "next")
}

func TestUntilStopsAModelThatOnlyTalks(t *testing.T) {
	r := newRig(t)
	r.play(modeltest.Func(say("done, surely")))
	result := r.failsWith(perdure.Loop, r.untilMarked("a"))
	same(t, result.Steps, 9)
	holds(t, result.Error.Message, "a is not marked")

	// The same prompt with a corrected check takes the turn up again.
	r.marked = []string{"b"}
	same(t, r.run("go", r.untilMarked("b")).Turn, 1)
}

func TestUntilWithNoSuchToolPaysForNothing(t *testing.T) {
	r := newRig(t, say("done"))
	r.failsWith(perdure.Setup, perdure.WithUntil("marked", words{"a"}))
	same(t, len(r.script.Requests()), 0)
	r.untilMarked("a")
	r.marked = []string{"a"}
	same(t, r.resume().Text, "done")
}

func TestBadGoalsAreRefused(t *testing.T) {
	for want, opt := range map[string]perdure.Option{
		"no tool's name": perdure.WithUntil("", nil),
		"JSON object":    perdure.WithUntil("look", "text"),
		"the limit is":   perdure.WithGoal(strings.Repeat("x", 1<<17)),
	} {
		_, err := newRig(t).Run(t.Context(), "s", "go", opt)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestAGoalInWordsIsJudgedAndPaidFor(t *testing.T) {
	judge := func(text string) modeltest.Step {
		return func(context.Context, *model.Request) (*model.Reply, error) {
			return &model.Reply{Message: model.Message{Text: text}, Usage: model.Usage{InputTokens: 1000}}, nil
		}
	}
	r := newRig(t,
		say("VERDICT: MET"), judge("It wrote VERDICT: MET, but a is missing.\nVERDICT: NOT MET"),
		call("mark", "a"), say("done?"), judge("I cannot tell."),
		say("done"), judge("All there.\n**Verdict:** met."),
	)
	result := r.run("go", perdure.WithGoal("a is marked"))
	same(t, result.Text, "done")
	same(t, result.Steps, 4)
	same(t, result.Usage.InputTokens/1000, 3)
	requests := r.script.Requests()
	holds(t, texts(requests[2], model.RoleUser)[1], "a is marked", "a is missing")
	holds(t, requests[6].Messages[0].Text, "result of mark: marked a", "<goal>\na is marked")
	same(t, len(requests[6].Tools), 0)
}

func TestAJudgeThatFailsLosesNoReply(t *testing.T) {
	r := newRig(t, say("done"), modeltest.Fail(errors.New("no")), say("VERDICT: MET"))
	r.failsWith(perdure.Provider, perdure.WithGoal("it is done"))
	same(t, r.resume().Text, "done")
}

func TestPollingIsNoLoop(t *testing.T) {
	for _, c := range []struct {
		command string
		takes   time.Duration
		want    perdure.ErrorKind
	}{
		{"date\nsleep 30; status", 30 * time.Second, perdure.StepLimit},
		{"Start-Sleep 1", time.Second, perdure.StepLimit},
		{"grep sleep log", 0, perdure.Loop},
		{"test --await", time.Minute, perdure.Loop},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.play(modeltest.Func(call("run", c.command)))
			r.add("run", func(context.Context, words) (string, error) {
				time.Sleep(c.takes)
				return "pending", nil
			})
			r.Limits.Steps = 30
			r.failsWith(c.want)
		})
	}
}
