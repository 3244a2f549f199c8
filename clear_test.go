package perdure_test

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/estimate"
	"github.com/perdure-dev/perdure/internal/session/archive"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/modeltest"
	"github.com/perdure-dev/perdure/tool"
)

var clearedLine = regexp.MustCompile(`^\[Old result cleared\. Call search_history with id (\d+) `)

func page(number string, bytes int) string {
	return "page" + number + " " + strings.Repeat("lorem ", bytes/6)
}

// pageJob returns a rig whose model takes the first steps, reads pages up to the
// last step, and then answers.
func pageJob(t *testing.T, window, lastStep, bytes int, first ...modeltest.Step) *rig {
	r := newRig(t)
	r.Limits.Steps = -1
	r.add("page", func(_ context.Context, in words) (string, error) { return page(in.Word, bytes), nil }, tool.ReadOnly())
	r.play(modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		last := req.Messages[len(req.Messages)-1]
		switch {
		case req.Step == 0:
			return say(strings.Repeat("NOTES ", 600))(ctx, req)
		case last.Text == "fetch":
			return modeltest.Call("search_history", `{"id":`+clearedLine.FindStringSubmatch(req.Messages[2].Text)[1]+`}`)(ctx, req)
		case req.Step > lastStep || last.Tool == "search_history":
			return say("final")(ctx, req)
		case req.Step <= len(first):
			return first[req.Step-1](ctx, req)
		}
		reply, err := call("page", strconv.Itoa(req.Step))(ctx, req)
		reply.Message.Text = strings.Repeat("remark ", 26)
		reply.Message.Reasoning = &model.Reasoning{Origin: "o", Data: []byte(`"signed"`)}
		return reply, err
	}))
	r.script.Window = window
	return r
}

func (r *rig) eventsOf(kind perdure.EventKind) (count int) {
	r.t.Helper()
	for e, err := range perdure.Events(r.t.Context(), r.Store, "s", 0) {
		must(r.t, err)
		if e.Kind == kind {
			count++
		}
	}
	return count
}

// continues reports whether a request only appends to the one before it.
func continues(req, before *model.Request) bool {
	n := len(before.Messages)
	return req.Instructions == before.Instructions && reflect.DeepEqual(req.Tools, before.Tools) &&
		len(req.Messages) >= n && reflect.DeepEqual(req.Messages[:n], before.Messages)
}

// bill prices requests in tokens of plain input. It assumes the worst of a cache:
// a request that does not continue the last one finds nothing in it.
func bill(requests []model.Request) (tokens float64, misses int) {
	const cached, fresh = 0.1, 1.25
	before := &model.Request{}
	known := 0
	for i := range requests {
		req := &requests[i]
		unknown := &model.Request{}
		if continues(req, before) {
			unknown.Messages = req.Messages[len(before.Messages):]
		} else {
			unknown = req
			known = 0
			misses++
		}
		added := estimate.Request(unknown)
		tokens += cached*float64(known) + fresh*float64(added)
		known += added
		before = req
	}
	return tokens, misses - 1 // the first request has nothing to find
}

// TestTheBillOfALongJob makes the table in docs/long-work.md.
func TestTheBillOfALongJob(t *testing.T) {
	for window, share := range map[int]float64{200_000: 0.9, 1_000_000: 0.33} {
		bills := map[bool]float64{}
		for _, keep := range []bool{true, false} {
			r := pageJob(t, window, 400, 8192)
			r.KeepResults = keep
			r.run("go")
			tokens, misses := bill(r.script.Requests())
			batches := r.eventsOf(perdure.EventCleared)
			summaries := r.eventsOf(perdure.EventCompaction)
			t.Logf("window %d, KeepResults %t: %.2f M, %d batches, %d summaries", window, keep, tokens/1e6, batches, summaries)
			same(t, misses, batches+summaries)
			same(t, []bool{batches == 0, misses <= 20}, []bool{keep, true})
			bills[keep] = tokens
		}
		if bills[false] > share*bills[true] {
			t.Errorf("at a window of %d, clearing costs %.2f of keeping", window, bills[false]/bills[true])
		}
	}
}

func TestAShortSessionIsLeftAlone(t *testing.T) {
	r := pageJob(t, 200_000, 36, 8192)
	r.run("go")
	_, misses := bill(r.script.Requests())
	same(t, []int{misses, len(r.lastRequest().Tools)}, []int{0, len(r.Tools)})
}

func TestWhatClearingKeeps(t *testing.T) {
	r := pageJob(t, 0, 100, 8192, call("keep", "skill"), call("keep", "list 1"), call("keep", "list 2"), call("look", "little"))
	r.Tools = append(r.Tools, tool.Func("keep", "", func(_ context.Context, in words) (tool.Result, error) {
		return tool.Result{Text: page(in.Word, 2000), Keep: strings.Fields(in.Word)[0]}, nil
	}))
	r.run("code word PELICAN")
	var before model.Request
	for _, req := range r.script.Requests() {
		results := texts(req, model.RoleTool)
		same(t, slices.ContainsFunc(results[max(0, len(results)-10):], clearedLine.MatchString), false)
		signed := func(m model.Message) bool { return m.Reasoning != nil && !m.Reasoning.Moved }
		if !continues(&req, &before) && slices.ContainsFunc(req.Messages, signed) {
			t.Fatalf("step %d has reasoning that was signed for another prefix", req.Step)
		}
		before = req
	}
	results := texts(before, model.RoleTool)
	same(t, before.Messages[0].Text, "code word PELICAN")
	same(t, []string{results[0], results[2], results[3]}, []string{page("skill", 2000), page("list 2", 2000), "saw little"})
	same(t, []bool{clearedLine.MatchString(results[1]), clearedLine.MatchString(results[4])}, []bool{true, true})
	history := r.history()
	same(t, []any{len(history), slices.ContainsFunc(history, clearedLine.MatchString)}, []any{202, false})
}

func TestAClearedResultComesBackWholeInAFork(t *testing.T) {
	r := pageJob(t, 200_000, 20, 40_000, call("shot", "1"))
	r.Tools = append(r.Tools, tool.Func("shot", "", func(context.Context, words) (tool.Result, error) {
		return tool.Result{Text: page("0", 100_000), Images: []tool.Image{{MediaType: "image/png", Data: []byte("png")}}}, nil
	}))
	r.run("go")
	first := r.script.Requests()[1].Messages[2]
	same(t, []int{len(first.Images), len(r.lastRequest().Messages[2].Images)}, []int{1, 0})

	_, err := perdure.Fork(t.Context(), r.Store, "s", "fork", 0)
	must(t, err)
	r.completed(r.Clone().Run(t.Context(), "fork", "fetch"))
	messages := r.lastRequest().Messages
	fetched := messages[len(messages)-1]
	same(t, []any{fetched.Text, fetched.Images}, []any{first.Text, first.Images})
}

func TestAnImportGoesOnWithTheSameResultsCleared(t *testing.T) {
	r := pageJob(t, 200_000, 45, 8192)
	r.run("go")
	var file strings.Builder
	must(t, archive.Export(t.Context(), r.Store, "s", &file))
	history := r.history()
	r.run("fetch")
	want := r.lastRequest()

	r.Agent = r.Clone()
	r.Store = journal.NewMemory()
	_, err := archive.Import(t.Context(), r.Store, strings.NewReader(file.String()), "")
	must(t, err)
	same(t, r.eventsOf(perdure.EventCleared), 1)
	same(t, r.history(), history)
	r.run("fetch")
	got := r.lastRequest()
	same(t, []any{texts(got), got.Tools}, []any{texts(want), want.Tools})
	same(t, got.Messages[len(got.Messages)-1].Text, page("1", 8192))
}

func TestSearchingTheHistoryDoesNotFindItsOwnResults(t *testing.T) {
	r := pageJob(t, 200_000, 45, 8192)
	r.run("go")
	r.run("fetch")
	search := modeltest.Call("search_history", `{"query": "page1"}`)
	r.play(modeltest.New(search, search, modeltest.Call("search_history", `{}`), say("final")))
	r.run("search")
	results := texts(r.lastRequest(), model.RoleTool)
	results = results[len(results)-3:]
	same(t, []any{strings.Count(results[0], "\n"), results[1]}, []any{1, results[0]})
	holds(t, results[0], "page1 lorem")
	holds(t, results[2], "give a query")
}

func TestACrashOrARewindAtABatchChangesNoRequest(t *testing.T) {
	steps := func(requests []model.Request) map[int][]string {
		byStep := map[int][]string{}
		for _, req := range requests {
			for _, text := range texts(req) {
				byStep[req.Step] = append(byStep[req.Step], fmt.Sprint(len(req.Tools), clearedLine.ReplaceAllString(text, "")))
			}
		}
		return byStep
	}
	calm := pageJob(t, 200_000, 45, 8192)
	calm.run("go")
	requests := calm.script.Requests()

	crashed := pageJob(t, 200_000, 45, 8192)
	crashed.crash("cleared", 1, "go")
	crashed.resume()
	same(t, steps(crashed.script.Requests()), steps(requests))

	at := slices.IndexFunc(requests, func(req model.Request) bool { return slices.ContainsFunc(texts(req), clearedLine.MatchString) })
	_, err := calm.Replay(t.Context(), "s", perdure.ReplayOptions{Step: requests[at].Step})
	must(t, err)
	same(t, steps(calm.script.Requests()[len(requests):]), steps(requests[at:]))
}

func TestABookmarkCountsClearedResults(t *testing.T) {
	r := pageJob(t, 0, 1, 8192)
	for turn := range 80 {
		r.run(fmt.Sprint("turn ", turn))
	}
	var whole fold.State
	must(t, whole.CatchUp(t.Context(), r.Store, "s"))
	info, err := perdure.Inspect(t.Context(), r.Store, "s")
	must(t, err)
	same(t, []int{r.eventsOf(perdure.EventCleared), info.ContextTokens}, []int{2, whole.Window.Tokens()})
}

func TestNothingIsClearedThatCannotBeFetched(t *testing.T) {
	r := pageJob(t, 200_000, 50, 8192)
	r.add("search_history", func(context.Context, words) (string, error) { return "of the browser", nil })
	r.run("go")
	same(t, r.eventsOf(perdure.EventCleared), 0)
}

type pricedModel struct {
	model.Model
	price *model.Price
}

func (m pricedModel) Info() model.Info {
	info := m.Model.Info()
	info.Price = m.price
	return info
}

func TestRequestsStayBelowADearerTier(t *testing.T) {
	talk := func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		reply, err := call("look", strconv.Itoa(req.Step))(ctx, req)
		reply.Message.Text = page("0", 40_000)
		return reply, err
	}
	for name, c := range map[string]struct {
		above int
		first []modeltest.Step
		keep  bool
		below bool
	}{
		"by clearing":        {above: 200_000, below: true},
		"by a summary":       {above: 200_000, first: slices.Repeat([]modeltest.Step{talk}, 30), below: true},
		"unless it is off":   {above: 200_000, keep: true},
		"unless it is small": {above: 32_000},
	} {
		t.Run(name, func(t *testing.T) {
			r := pageJob(t, 1_000_000, 30, 80_000, c.first...)
			r.Model = pricedModel{r.script, &model.Price{Input: 1, Tier: &model.Tier{Above: c.above, Price: model.Price{Input: 2}}}}
			r.KeepResults = c.keep
			r.run("go")
			largest := 0
			for _, req := range r.script.Requests() {
				largest = max(largest, estimate.Request(&req))
			}
			same(t, []bool{largest <= c.above, r.eventsOf(perdure.EventCompaction) > 0}, []bool{c.below, c.first != nil})
		})
	}
}

func TestClearedResultsDoNotPileUpForEver(t *testing.T) {
	r := pageJob(t, 1_000_000, 150, 120_000)
	r.run("go")
	same(t, r.eventsOf(perdure.EventCompaction), 1)
}

func TestAModelThatWillNotPauseHasItsTranscriptSummarised(t *testing.T) {
	r := newRig(t)
	r.reading(30, 1000, 6000, func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		if len(req.Tools) > 0 {
			return call("mark", "never")(ctx, req)
		}
		return say("NOTES")(ctx, req)
	})
	r.script.Window = 6000
	r.KeepResults = true
	r.run("go")
	holds(t, texts(r.lastRequest())[1], "NOTES")
	same(t, len(r.marked), 0)
}
