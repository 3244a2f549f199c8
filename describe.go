package perdure

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

// describe returns the public form of a stored event, if it has one, given the
// calls that were open before it. The caller adds an ending's result.
func describe(session string, e journal.Event, p record.Payload, calls []fold.Call) (Event, bool) {
	event := Event{Seq: e.Seq, Kind: EventKind(e.Kind), Session: session, Time: e.Time, Text: e.Text}
	if work, ok := p.(*record.Work); ok {
		return describeWork(event, work)
	}
	public := describeCall(&event, p, calls) || describeModel(&event, p) || describeTurn(&event, p) || describeInput(&event, p)
	return event, public
}

// describeCall fills in an event about a tool call, and reports whether p is one.
func describeCall(event *Event, p record.Payload, calls []fold.Call) bool {
	switch p := p.(type) {
	case *record.ToolStarted:
		if p.Args != nil && p.Index >= 0 && p.Index < len(calls) {
			calls[p.Index].Edited = p.Args // for its result too
		}
		event.Call = callAt(event.Session, calls, p.Index)
	case *record.ToolResult:
		event.Call = callAt(event.Session, calls, p.Index)
		event.IsError = p.IsError
		event.Millis = p.Millis
		event.Usage = p.Usage
	case *record.Wait:
		event.Call = &tool.Call{Key: p.Key, Name: p.Name, Session: event.Session, Wait: p.For}
		event.Until = p.For.Until
	default:
		return false
	}
	return true
}

// describeModel fills in an event about a call of the model or its context, and
// reports whether p is one that callers see.
func describeModel(event *Event, p record.Payload) bool {
	switch p := p.(type) {
	case *record.Reply:
		event.Source = p.Model
		event.Usage = p.Usage.Add(p.Extra)
		event.Millis = p.Millis
		for _, call := range fold.CallsOf(p) {
			event.Calls = append(event.Calls, toolCall(event.Session, call))
		}
	case *record.Try:
		event.Kind = EventTryFailed
		event.Source = p.Model
		event.Next = p.Next
		event.Error = modelFailure(&model.Error{Kind: p.Error, Message: p.Message})
		if p.Next != "" {
			event.Until = event.Time.Add(time.Duration(p.Millis) * time.Millisecond)
		}
		return p.Error != ""
	case *record.Withheld:
		event.Source = p.Model
	case *record.Sleep:
		event.Until = p.Until
		event.Error = &Error{Kind: ErrorKind(p.Cause.Kind), Message: p.Cause.Message}
	case *record.Compaction:
		event.Source = p.Model
		event.Usage = p.Usage
	case *record.Cleared:
		event.Text = p.String()
	default:
		return false
	}
	return true
}

// describeTurn fills in an event about the course of a turn, and reports whether
// p is one that callers see.
func describeTurn(event *Event, p record.Payload) bool {
	switch p := p.(type) {
	case *record.TurnStarted:
		event.Turn = p.Number
		event.Source = p.Home.Model
	case *record.TurnEnded:
		event.Turn = p.Number
	case *record.TurnResumed, *record.Suspended:
	case *record.Nudge:
		if p.Reason == record.NudgeSituation || p.Reason == record.NudgeRestored {
			return false
		}
		event.Source = p.Reason
		event.Usage = p.Usage
	case *record.GoalMet:
		event.Usage = p.Usage
	case *record.Handoff:
		event.Source = p.Home.Agent
		event.Next = p.Home.Model
	default:
		return false
	}
	return true
}

// describeInput fills in an event that came from outside the turn, and reports
// whether p is one.
func describeInput(event *Event, p record.Payload) bool {
	switch p := p.(type) {
	case *record.Steer:
		event.Author = p.Author
	case *record.Answer:
		event.Call = &tool.Call{Key: p.Call, Session: event.Session}
		event.Source = p.How
		event.IsError = p.IsError
		event.Author = p.Author
		event.Time = cmp.Or(p.At, event.Time)
	case *record.Signal:
		event.Source = p.Name
		event.Author = p.Author
		event.Time = cmp.Or(p.At, event.Time)
	case *record.Decision:
		event.Text = p.Reason
		event.IsError = !p.Allow
		event.Author = p.Author
		event.Time = cmp.Or(p.At, event.Time)
		for _, key := range p.Calls {
			event.Calls = append(event.Calls, tool.Call{Key: key, Args: p.Args, Session: event.Session})
		}
	case *record.Withdrawn:
		event.Result = new(withdrawnResult(event.Session, p.Key))
	case *record.RestoreEnded:
		event.Turn = p.From
		event.Source = "undo"
		if p.Redo {
			event.Source = "redo"
		}
	default:
		return false
	}
	return true
}

func callAt(session string, calls []fold.Call, i int) *tool.Call {
	if i < 0 || i >= len(calls) {
		return &tool.Call{Session: session}
	}
	return new(toolCall(session, calls[i]))
}

func toolCall(session string, c fold.Call) tool.Call {
	call := tool.Call{Key: c.Key, Name: c.Name, Args: json.RawMessage(c.Args), Session: session}
	if c.Edited != nil {
		call.Args = c.Edited
	}
	return call
}
