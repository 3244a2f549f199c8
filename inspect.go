package perdure

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

// A Session is how a session stands.
type Session struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Status is that of the last turn, or Running if the inbox gives it work.
	Status Status `json:"status"`
	// Held says that [Stop] holds the queued messages back.
	Held bool `json:"held,omitempty"`
	// Live says that a process is running the session, as far as the store can tell.
	Live   bool   `json:"live"`
	Parent string `json:"parent,omitempty"`
	// Home is that of the last turn, or of the first prompt while none has started.
	Home    Home      `json:"home"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Turns counts those that have started, Queued the prompts that wait, and
	// Events all that the journal holds.
	Turns  int   `json:"turns"`
	Queued int   `json:"queued"`
	Events int64 `json:"events"`
	// Usage is that of all turns, and ContextTokens the size of the next request.
	Usage         model.Usage                `json:"usage"`
	ContextTokens int                        `json:"context_tokens"`
	Metadata      map[string]json.RawMessage `json:"metadata,omitempty"`
	// Last is the result of the last turn, or nil if none has started.
	Last *Result `json:"last,omitempty"`
}

// Inspect tells how a session stands, without holding it or reading its whole
// history. It fails with [journal.ErrNotFound].
func Inspect(ctx context.Context, store journal.Store, session string) (Session, error) {
	state, in, err := fold.Look(ctx, store, session)
	if err != nil {
		return Session{}, err
	}
	rows, err := store.List(ctx, journal.Filter{ID: session})
	if err != nil {
		return Session{}, err
	}
	if len(rows) == 0 || session == "" || fold.HoldsNoTurns(rows[0].Parent) {
		return Session{}, notFound(session)
	}
	turn := &state.Turn
	work := fold.Next(state, in, time.Now())
	s := Session{
		ID:            session,
		Title:         state.Title,
		Status:        Status(work.Status(state)),
		Held:          work.Held,
		Live:          rows[0].Held,
		Parent:        state.Parent,
		Home:          Home(turn.Home),
		Created:       rows[0].Created,
		Updated:       rows[0].Updated,
		Turns:         turn.Number,
		Queued:        in.Queued,
		Events:        state.Seq,
		Usage:         state.TotalUsage(),
		ContextTokens: state.Window.Tokens(),
		Metadata:      state.Metadata,
	}
	if turn.Number > 0 {
		s.Last = new(resultSoFar(session, turn))
		s.Last.Pending = append([]tool.Call{}, work.Pending...)
	} else if homes := in.Homes(); len(homes) > 0 {
		s.Home = Home(homes[0])
	}
	return s, nil
}

// resultSoFar is the result of a turn that may have no ending yet.
func resultSoFar(session string, t *fold.Turn) Result {
	end := t.Ending
	if end == nil {
		end = &record.TurnEnded{Number: t.Number, Key: t.Key, Status: t.Status, Steps: t.Steps, Usage: t.Usage}
	}
	return resultOf(session, end, t.Text)
}

// Lookup returns the result of the turn with a key. A turn that is queued or
// unfinished has the status Running and little else. The error is not the
// turn's: it is the store's, or [journal.ErrNotFound].
func Lookup(ctx context.Context, store journal.Store, session, key string) (Result, error) {
	in, err := fold.ReadInboxFor(ctx, store, session, key)
	if err != nil {
		return Result{}, err
	}
	result, found, err := storedResult(ctx, store, session, key)
	switch {
	case err != nil:
		return result, err
	case found && in.Ends(result.Turn, key):
		result.Pending = []tool.Call{}
		return result, nil
	case found:
		result.Pending = append([]tool.Call{}, in.Unanswered(result.Pending)...)
		return result, nil
	case in.Withdraws(key):
		return withdrawnResult(session, key), nil
	case in.Waits(key):
		result.Key = cmp.Or(answeredTurn(in, key), key)
		return result, nil
	}
	return Result{}, reword(journal.ErrNotFound, "session %q has no turn with the key %q", session, key)
}

// storedResult reads the last that the journal says of a turn.
func storedResult(ctx context.Context, store journal.Store, session, key string) (result Result, found bool, err error) {
	result = Result{Session: session, Key: key, Status: Running, Pending: []tool.Call{}}
	e, found, err := fold.First(ctx, store, session, journal.Query{Key: record.TurnKey(key), Reverse: true})
	if !found || err != nil {
		return result, false, err
	}
	p, err := record.Decode(e)
	switch p := p.(type) {
	case *record.TurnEnded:
		result, err = readResult(ctx, store, session, p)
	case *record.Withdrawn:
		result = withdrawnResult(session, key)
	case *record.Answer:
		if p.Turn != "" && p.Turn != key {
			return storedResult(ctx, store, session, p.Turn)
		}
		return result, false, nil
	case *record.Steer:
		if p.Turn != "" && p.Turn != key {
			return storedResult(ctx, store, session, p.Turn)
		}
		return result, false, nil // it was read by another turn, and never became one
	}
	return result, true, err
}
