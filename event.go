package perdure

import (
	"sync"
	"time"

	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

// EventKind says what an [Event] reports. Ignore kinds that you do not know.
type EventKind string

// Events that are stored. Each is durable before anybody sees it.
const (
	// EventTurnStarted has the prompt as its Text and the model as its Source.
	EventTurnStarted EventKind = "turn_started"
	EventTurnResumed EventKind = "turn_resumed"
	// EventSuspended is a process leaving the turn on purpose.
	EventSuspended EventKind = "suspended"
	// EventTurnEnded has a Result.
	EventTurnEnded EventKind = "turn_ended"
	// EventSteer has a user's message in the middle of a turn as its Text.
	EventSteer EventKind = "steer"
	// EventReply is one step: Text, Calls, Usage, Millis, and the model as Source.
	EventReply EventKind = "reply"
	// EventNudge is the agent asking the model to go on or try again. Source is
	// why: empty, cut, pause, schema, repeat, call or goal.
	EventNudge EventKind = "nudge"
	// EventGoalMet says that the goal of [WithUntil] or [WithGoal] holds. Text and Usage are the judge's.
	EventGoalMet EventKind = "goal_met"
	// EventTryFailed is a failed try at a call of the model in Source: Error, the
	// Next model to be tried if any, and Until when the agent waits.
	EventTryFailed EventKind = "try_failed"
	// EventWithheld says in Text what the model in Source refused, and is no longer
	// sent. The history keeps it, and other models still get it.
	EventWithheld EventKind = "withheld"
	// EventSleep is a wait, Until then, for the end of the outage in Error.
	EventSleep EventKind = "sleep"
	// EventDecision has the keys of Calls that were allowed or, with IsError,
	// denied for the reason in Text. It has its Author, and the Time when it was
	// made. A call whose arguments it changed has the new ones.
	EventDecision EventKind = "decision"
	// EventWait has a Call that has begun to wait, with its key and for what.
	EventWait EventKind = "wait"
	// EventAnswer ends the wait of the Call with this key. It has the value as its
	// Text, IsError, its Author, and the Time when it was given. If there is no
	// value, Source is why: deadline (as for a timer) or steering. With the Source
	// misfit, a signal or message of the wrong type was dropped, and the call waits on.
	EventAnswer EventKind = "answer"
	// EventSignal has a signal's name as its Source, its value as its Text, and its Author.
	EventSignal EventKind = "signal"
	// EventToolStarted has a Call.
	EventToolStarted EventKind = "tool_started"
	// EventToolResult has a Call, its result as Text, IsError and Millis.
	EventToolResult EventKind = "tool_result"
	// EventCompaction has the summary as its Text, its Usage, and its model as Source.
	EventCompaction EventKind = "compaction"
	// EventCleared says in Text how many old tool results have left the context.
	// The history keeps them: see [Agent.KeepResults].
	EventCleared EventKind = "cleared"
	// EventStepStarted and EventStepEnded are an attempt at the step or agent call
	// of a workflow that Source names. An ending has the start of the value as its
	// Text or, with IsError, the error; Millis; and Until if another attempt is due.
	// An agent call has its session as Next, and its Usage. An idempotent step has
	// only endings.
	EventStepStarted EventKind = "step_started"
	EventStepEnded   EventKind = "step_ended"
	// EventHandoff has as its Source the name of the agent that takes the
	// conversation over, and as Next its model.
	EventHandoff EventKind = "handoff"
	// EventFilesRestored has "undo" or "redo" as its Source, the first Turn that it
	// concerns, and as its Text what the model is told.
	EventFilesRestored EventKind = "files_restored"
	// EventWithdrawn is a queued message that [Withdraw] took back. Its Result has
	// the message's Key and the status Cancelled.
	EventWithdrawn EventKind = "withdrawn"
)

// Events that only the running process sees.
const (
	// EventText and EventReasoning have the next piece of a reply as their Text.
	EventText      EventKind = "text"
	EventReasoning EventKind = "reasoning"
	// EventReset withdraws the pieces since the last EventReply.
	EventReset EventKind = "reset"
	// EventWarning has in Text something that the user should know.
	EventWarning EventKind = "warning"
	// EventProgress says in Text what the adviser, member or subagent in Source is doing.
	EventProgress EventKind = "progress"
	// EventToolOutput has in Text the next piece of what a running shell command
	// prints, and its Call without the arguments. Pieces may be left out, and a
	// quick command has none: the [EventToolResult] is what counts. A subagent's
	// come with its name as Source.
	EventToolOutput EventKind = "tool_output"
	// EventResult is the last event of [Agent.Stream], and has its Result.
	EventResult EventKind = "result"
)

// An Event is something that happened in a session. Its kind says which fields are set.
type Event struct {
	// Seq is a stored event's place in its session, and 0 for any other.
	Seq     int64     `json:"id,omitempty"`
	Kind    EventKind `json:"type"`
	Session string    `json:"session_id"`
	Time    time.Time `json:"time,omitzero"`
	// Turn is the turn's number, at its start and its endings.
	Turn    int         `json:"turn,omitempty"`
	Text    string      `json:"text,omitempty"`
	Source  string      `json:"source,omitempty"`
	Call    *tool.Call  `json:"call,omitempty"`
	Calls   []tool.Call `json:"calls,omitempty"`
	IsError bool        `json:"is_error,omitempty"`
	Usage   model.Usage `json:"usage,omitzero"`
	Millis  int64       `json:"ms,omitempty"`
	Error   *Error      `json:"error,omitempty"`
	Next    string      `json:"next,omitempty"`
	Until   time.Time   `json:"until,omitzero"`
	Result  *Result     `json:"result,omitempty"`
	Author  string      `json:"author,omitempty"`
}

// An emitter hands events to the caller one at a time. A nil one drops them.
type emitter struct {
	mu sync.Mutex
	fn func(Event) // nil once the method has returned
}

func newEmitter(fn func(Event)) *emitter {
	if fn == nil {
		return nil
	}
	return &emitter{fn: fn}
}

func (e *emitter) send(event Event) {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.fn != nil {
		e.fn(event)
	}
}

// close shuts out a goroutine that outlives its call.
func (e *emitter) close() {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.fn = nil
}
