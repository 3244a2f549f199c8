package perdure_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/estimate"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/modeltest"
	"github.com/perdure-dev/perdure/tool"
)

func size(req *model.Request) (tokens int) {
	for _, m := range req.Messages {
		tokens += estimate.Message(m)
	}
	return tokens
}

// reading makes the rig read pages of the given size, on a model whose real window is limit.
func (r *rig) reading(pages, bytes, limit int, summarise modeltest.Step) {
	r.add("page", func(_ context.Context, in words) (string, error) {
		return "page" + in.Word + " " + strings.Repeat("lorem ", bytes/6), nil
	}, tool.ReadOnly())
	r.play(modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		switch {
		case size(req) > limit:
			return nil, &model.Error{Kind: model.Overflow, Message: "too long"}
		case req.Step == 0:
			return summarise(ctx, req)
		case req.Step <= pages:
			return call("page", strconv.Itoa(req.Step))(ctx, req)
		case req.Step == pages+1:
			return modeltest.Call("search_history", `{"query": "page1"}`)(ctx, req)
		}
		return say("final")(ctx, req)
	}))
}

func TestCompactionKeepsTheTaskAndTheHistory(t *testing.T) {
	for name, window := range map[string]int{"before the window fills": 6000, "after an overflow": 0} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.reading(100, 1000, 6000, say("NOTES"))
			r.script.Window = window
			r.KeepResults = true
			r.run("code word PELICAN")
			var before model.Request
			rewrites, summaries := 0, 0
			for _, req := range r.script.Requests() {
				if req.Step == 0 {
					summaries++
					continue
				}
				same(t, []any{req.Messages[0].Text, window == 0 || size(&req) <= window}, []any{"code word PELICAN", true})
				if n := len(before.Messages); n > len(req.Messages) || !cmp.Equal(req.Messages[:n], before.Messages[:n]) && n > 0 {
					rewrites++
				}
				before = req
			}
			if rewrites == 0 || rewrites > summaries || summaries > 20 {
				t.Fatalf("%d summaries, and %d requests that did not only append", summaries, rewrites)
			}
			last := texts(r.lastRequest())
			holds(t, last[1], "NOTES")
			holds(t, last[len(last)-1], "page1 lorem")
			same(t, len(r.history()), 2*101+2)
		})
	}
}

func TestAFailedSummaryDropsNothingSilently(t *testing.T) {
	r := newRig(t)
	r.reading(40, 1000, 6000, say(""))
	r.KeepResults = true
	var warnings []string
	r.run("go", perdure.WithEvents(func(e perdure.Event) {
		if e.Kind == perdure.EventWarning {
			warnings = append(warnings, e.Text)
		}
	}))
	holds(t, warnings[0], "no summary could be made")
	holds(t, texts(r.lastRequest())[1], "No summary could be made", "search_history")

	r = newRig(t)
	r.reading(40, 1000, 6000, modeltest.Fail(&model.Error{Kind: model.Quota, Message: "no credit"}))
	r.KeepResults = true
	r.fails(perdure.Quota, "go")
	for event := range perdure.Events(t.Context(), r.Store, "s", 0) {
		same(t, event.Kind != perdure.EventCompaction, true)
	}
}

func TestA500ForASummaryIsItsSizeOrAnOutage(t *testing.T) {
	// run reads pages from a provider that answers 500 to all that is too long for it.
	run := func(t *testing.T, longestSummary int) (*rig, perdure.Result) {
		r := newRig(t)
		r.reading(40, 1000, 6000, nil)
		r.KeepResults = true
		r.play(modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
			switch {
			case size(req) > 6000, req.Step == 0 && size(req) > longestSummary:
				return nil, &model.Error{Kind: model.Overloaded, Status: 500, Message: "no"}
			case req.Step > 0 && req.Step <= 40:
				return call("page", strconv.Itoa(req.Step))(ctx, req)
			}
			return say("final")(ctx, req)
		}))
		result, _ := r.Run(t.Context(), "s", "go")
		return r, result
	}
	synctest.Test(t, func(t *testing.T) {
		r, result := run(t, 1000)
		same(t, result.Status, perdure.Completed)
		holds(t, texts(r.lastRequest())[1], "No summary could be made")

		r, result = run(t, 0)
		same(t, result.Status, perdure.Failed)
		for event := range perdure.Events(t.Context(), r.Store, "s", 0) {
			same(t, event.Kind != perdure.EventCompaction, true)
		}
	})
}

func TestOneHugeResultIsClippedAndAHugePromptIsHopeless(t *testing.T) {
	r := newRig(t)
	r.reading(1, 100_000, 4000, say("NOTES"))
	r.run("go")
	same(t, len(r.history()[2]) > 99_000, true)
	asked := len(r.script.Requests())
	r.fails(perdure.ContextOverflow, strings.Repeat("word ", 10_000))
	same(t, len(r.script.Requests())-asked <= 6, true)
	// The next turn may summarise the prompt that was too large, so the session is not lost.
	r.run("shorter")
}

func TestCompactOnRequest(t *testing.T) {
	r := newRig(t)
	r.reading(10, 1000, 100_000, say("NOTES"))
	r.run("go")
	before, _ := perdure.Inspect(t.Context(), r.Store, "s")
	compacted, err := r.Compact(t.Context(), "s")
	must(t, err)
	after, _ := perdure.Inspect(t.Context(), r.Store, "s")
	same(t, []any{compacted, after.ContextTokens < before.ContextTokens/2, after.Status}, []any{true, true, perdure.Completed})
}

func TestOpeningFromASnapshotEqualsAWholeFold(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t)
		r.add("page", func(_ context.Context, in words) (string, error) {
			n, err := strconv.Atoi(in.Word)
			return strings.Repeat("lorem ", n), err
		}, tool.ReadOnly())
		shapes := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(1, 900), 0, 3), 1, 30).Draw(rt, "steps")
		next := 0
		r.play(modeltest.Func(func(_ context.Context, req *model.Request) (*model.Reply, error) {
			reply := &model.Reply{Message: model.Message{Text: "said", Reasoning: &model.Reasoning{Origin: "o", Text: "thought"}}}
			if req.Step > 0 && next < len(shapes) {
				for _, n := range shapes[next] {
					reply.Message.Calls = append(reply.Message.Calls, callOf("", "page", strconv.Itoa(n)))
				}
				reply.Context, reply.Usage.InputTokens = strings.Repeat("advice", next%2), size(req)*(1+next%2)
				next++
			}
			return reply, nil
		}))
		r.script.Window, r.Limits.Repeats = rapid.IntRange(1500, 5000).Draw(rt, "window"), -1
		for turn := 0; next < len(shapes); turn++ {
			r.Instructions = fmt.Sprint("version ", turn/2)
			r.run(fmt.Sprint("turn ", turn))
			var whole fold.State
			must(t, whole.CatchUp(t.Context(), r.Store, "s"))
			quick, err := fold.Load(t.Context(), r.Store, "s")
			must(t, err)
			lean, err := fold.LoadLean(t.Context(), r.Store, "s")
			must(t, err)
			same(t, []int{lean.Window.Tokens(), quick.Window.Cleared()}, []int{whole.Window.Tokens(), whole.Window.Cleared()})
			same(t, quick.Window.PlanClearing(1000), whole.Window.PlanClearing(1000))
			same(t, quick.Control, whole.Control)
			same(t, []any{quick.Window.Setup, slices.Clip(quick.Window.Messages), quick.Window.Tokens(), quick.Plan(1000)},
				[]any{whole.Window.Setup, whole.Window.Messages, whole.Window.Tokens(), whole.Plan(1000)})
		}
	})
}
