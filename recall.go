package perdure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

const (
	historyTool  = "search_history"
	historyHits  = 8
	historyBytes = 16 << 10 // of one message that is no tool's result
	// historyCandidates leaves room for the hits that only repeat others.
	historyCandidates = 8 * historyHits
	// hitPrefix begins each line of a search's result.
	hitPrefix = "[id "

	historyDescription = "Search this session's whole history, compacted parts included."
)

type historyQuery struct {
	Query string `json:"query,omitempty" jsonschema:"words that must all occur"`
	ID    int64  `json:"id,omitempty" jsonschema:"read this message or cleared result in full"`
}

// offerHistory adds the tool that finds what has left the context, unless the
// agent has it or one of its name.
func (t *turn) offerHistory() (offered model.Tool, added bool) {
	if t.tools.byName == nil || t.tools.has(historyTool) {
		return offered, false
	}
	search := func(ctx context.Context, q historyQuery) (tool.Result, error) {
		if q.ID > 0 {
			return readHistory(ctx, t.store, t.id, q.ID)
		}
		if strings.TrimSpace(q.Query) == "" {
			return tool.Result{}, errors.New("give a query to search for, or the id of a message or cleared result")
		}
		found, err := searchHistory(ctx, t.store, t.id, q.Query)
		return tool.Result{Text: found}, err
	}
	err := t.tools.add(tool.Func(historyTool, historyDescription, search, tool.ReadOnly()))
	return t.tools.offered[len(t.tools.offered)-1], err == nil
}

// stageHistoryTool offers the tool from the next request on. It is for the moment
// when the context shrinks, since the cached prefix changes then in any case.
func (t *turn) stageHistoryTool() {
	history, added := t.offerHistory()
	if added {
		setup := t.Window.Setup
		setup.Tools = append(slices.Clip(setup.Tools), history)
		t.stageIfChanged(setup)
	}
}

// canRecall reports whether the model could fetch a cleared result, which it
// cannot if a tool of the agent's own has taken the name.
func (t *turn) canRecall() bool {
	entry, taken := t.tools.byName[historyTool]
	return !taken || entry.spec.Description == historyDescription
}

// readHistory returns one message. A tool's result comes back as the model first saw it.
func readHistory(ctx context.Context, store journal.Store, session string, seq int64) (tool.Result, error) {
	e, found, err := fold.First(ctx, store, session, fold.At(seq))
	if err != nil || !found {
		return tool.Result{Text: "There is no such message. Search with a query to find its id."}, err
	}
	p, err := record.Decode(e)
	stored, isResult := p.(*record.ToolResult)
	if !isResult {
		return tool.Result{Text: text.Clip(e.Text, historyBytes)}, err
	}
	result := tool.Result{Text: e.Text}
	for _, image := range stored.Images {
		result.Images = append(result.Images, tool.Image(image))
	}
	return result, nil
}

// searchHistory lists the messages that hold all the words. The tool's own results
// are in the history too, and would crowd the rest out, so earlier lists of hits
// are skipped and a text that was fetched back is listed once.
func searchHistory(ctx context.Context, store journal.Store, session, query string) (string, error) {
	hits, err := store.Search(ctx, journal.Search{Words: query, Session: session, Limit: historyCandidates})
	var found strings.Builder
	listed := map[string]bool{}
	for _, hit := range hits {
		e := hit.Event
		isList := EventKind(e.Kind) == EventToolResult && strings.HasPrefix(e.Text, hitPrefix)
		if isList || listed[e.Text] || len(listed) == historyHits {
			continue
		}
		listed[e.Text] = true
		fmt.Fprintf(&found, "%s%d, %s] %s\n", hitPrefix, e.Seq, e.Kind, text.Around(e.Text, query, 400))
	}
	if len(listed) == 0 {
		return "Nothing holds all of these words. Try fewer.", err
	}
	return found.String(), err
}
