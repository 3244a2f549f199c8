package fold

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/perdure-dev/perdure/internal/base/estimate"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
)

// Window is what the model sees. Between compactions and batches of cleared
// results it only grows at its end.
type Window struct {
	Setup    record.Setup
	Messages []model.Message
	// Summary stands for everything that compactions took out.
	Summary string

	entries []entry // one for each message
	// head counts the messages that the last compaction put first: the pinned
	// ones, the kept results and the summary.
	head  int
	calls []record.Call // of the last reply
	ids   map[string]bool

	setupTokens, messageTokens int
	// clearableTokens is the part of messageTokens that long results take, and
	// clearedTokens what the cleared ones took.
	clearableTokens, clearedTokens int
	// drift is how far the provider's last count was above the estimate.
	drift int

	// A lean window counts the messages after leanAfter, and keeps none: see [State.Lean].
	lean      bool
	leanAfter int64
}

type entry struct {
	seq    int64 // of the event that holds the message, or 0 for the summary
	tokens int
	index  int // of the call that a tool's message answers
	// kept is the whole text of a result that is to outlive compaction.
	kept *record.Kept
	// cleared is the tokens of the result that the message now only points to.
	cleared int
}

// Tokens estimates the size of the next request.
func (w *Window) Tokens() int { return w.Estimate() + w.drift }

// Estimate is [Window.Tokens] without the provider's correction.
func (w *Window) Estimate() int { return w.setupTokens + w.messageTokens }

// HasCallID reports whether a call in the window has this id.
func (w *Window) HasCallID(id string) bool { return w.ids[id] }

func (w *Window) apply(e journal.Event, p record.Payload) {
	switch p := p.(type) {
	case *record.Setup:
		w.setSetup(p)
		w.rebuild(w.Messages, w.entries)
	case *record.TurnStarted:
		w.add(e.Seq, model.Message{Role: model.RoleUser, Text: e.Text, Images: p.Images})
	case *record.Steer, *record.Nudge:
		if e.Text != "" {
			w.add(e.Seq, model.Message{Role: model.RoleUser, Text: e.Text})
		}
	case *record.Reply:
		if p.Context != "" {
			w.add(e.Seq, model.Message{Role: model.RoleUser, Text: p.Context})
		}
		if p.Usage.InputTokens > 0 {
			// A count below the estimate is not believed: a server that truncates reports one.
			w.drift = max(0, p.Usage.InputTokens-w.setupTokens-w.messageTokens)
		}
		w.calls = p.Calls
		w.add(e.Seq, p.Message(e.Text))
	case *record.ToolResult:
		w.addResult(e, p)
	case *record.Compaction:
		w.compact(e.Text, p)
	case *record.Cleared:
		w.clearResults(p)
	}
}

func (w *Window) setSetup(p *record.Setup) {
	w.Setup = *p
	w.setupTokens = estimate.Text(p.Instructions)
	for _, t := range p.Tools {
		w.setupTokens += estimate.Tool(t)
	}
}

// ShareTools puts the given tools in the place of the setup's, if they are the same to the
// byte. The setup's were decoded, so without this each session would hold a copy.
func (w *Window) ShareTools(tools []model.Tool) {
	same := func(a, b model.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
	}
	if slices.EqualFunc(w.Setup.Tools, tools, same) {
		w.Setup.Tools = slices.Clip(tools)
	}
}

func (w *Window) add(seq int64, m model.Message) {
	tokens := estimate.Message(m)
	w.Messages = append(w.Messages, m)
	w.entries = append(w.entries, entry{seq: seq, tokens: tokens})
	w.messageTokens += tokens
	if clearable(m, tokens) {
		w.clearableTokens += tokens
	}
	for _, call := range m.Calls {
		if w.ids == nil {
			w.ids = map[string]bool{}
		}
		w.ids[call.ID] = true
	}
}

// addResult keeps results in the order of their calls, however they arrive.
func (w *Window) addResult(e journal.Event, p *record.ToolResult) {
	if p.Index < 0 || p.Index >= len(w.calls) {
		return
	}
	w.add(e.Seq, ResultMessage(w.calls[p.Index].Call, e.Text, p))
	i := len(w.Messages) - 1
	w.entries[i].index = p.Index
	if p.Keep != "" {
		w.entries[i].kept = &record.Kept{Name: p.Keep, Text: e.Text}
	}
	for ; i > 0 && w.Messages[i-1].Role == model.RoleTool && w.entries[i-1].index > p.Index; i-- {
		w.Messages[i-1], w.Messages[i] = w.Messages[i], w.Messages[i-1]
		w.entries[i-1], w.entries[i] = w.entries[i], w.entries[i-1]
	}
}

// ResultMessage returns a call's result as the model sees it.
func ResultMessage(call model.Call, text string, p *record.ToolResult) model.Message {
	return model.Message{Role: model.RoleTool, Text: text, Images: p.Images, CallID: call.ID, Tool: call.Name, IsError: p.IsError}
}

// summaryFrame marks the summary as a record, so that it is not taken for a new task.
const summaryFrame = "[The earlier part of this session was compacted. What follows is a record of it, " +
	"not a new request. The search_history tool finds the full text.]\n\n"

// SummaryMessage returns a summary as the model sees it.
func SummaryMessage(summary string) model.Message {
	return model.Message{Role: model.RoleUser, Text: summaryFrame + summary}
}

func (w *Window) compact(summary string, p *record.Compaction) {
	var messages []model.Message
	var entries []entry
	for i, en := range w.entries {
		if en.seq < p.KeepFrom && slices.Contains(p.Pinned, en.seq) {
			messages = append(messages, w.Messages[i])
			entries = append(entries, en)
		}
	}
	for _, kept := range p.Kept {
		messages = append(messages, keptMessage(kept))
		entries = append(entries, keptEntry(kept))
	}
	if summary != "" {
		messages = append(messages, SummaryMessage(summary))
		entries = append(entries, entry{})
	}
	w.Summary = summary
	w.head = len(messages)
	for i, en := range w.entries {
		if en.seq >= p.KeepFrom {
			messages = append(messages, clipped(w.Messages[i], p.Clip))
			entries = append(entries, en)
		}
	}
	w.rebuild(messages, entries)
}

// rebuild starts a new prefix, in new slices because earlier requests share
// the old ones.
func (w *Window) rebuild(messages []model.Message, entries []entry) {
	w.Messages = nil
	w.entries = nil
	w.ids = nil
	w.messageTokens = 0
	w.clearableTokens = 0
	w.clearedTokens = 0
	w.drift = 0
	for i, m := range messages {
		if m.Reasoning != nil && !m.Reasoning.Moved {
			moved := *m.Reasoning
			moved.Moved = true
			m.Reasoning = &moved
		}
		w.add(entries[i].seq, m)
		w.entries[i].index = entries[i].index
		w.entries[i].kept = entries[i].kept
		w.entries[i].cleared = entries[i].cleared
		w.clearedTokens += entries[i].cleared
	}
}

// clipped cuts a step's bulky parts to size bytes. A user's words are never cut.
func clipped(m model.Message, size int) model.Message {
	if size == 0 || m.Role == model.RoleUser {
		return m
	}
	m.Text = text.Clip(m.Text, size)
	if len(m.Images) > 0 && size < estimate.Bytes(len(m.Images)*estimate.Image) {
		m.Text += "\n[images left out]"
		m.Images = nil
	}
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if len(call.Args) > size {
			args, _ := json.Marshal(map[string]string{"shortened": text.Clip(call.Args, size)}) // strings always encode
			m.Calls[i].Args = string(args)
		}
	}
	return m
}
