package recap

import (
	"context"
	"time"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
)

// An IncidentKind says what an [Incident] is.
type IncidentKind int

// The kinds.
const (
	// Crash lasts from the dead process's last event until the turn is resumed or closed.
	Crash IncidentKind = iota
	// Outage lasts from a model call that fails for a passing reason until the next reply, or the turn's end.
	Outage
	Compaction
	// Clearing is a batch of old tool results leaving the context.
	Clearing
)

// An Incident is something that befell a turn, and that its messages do not show.
type Incident struct {
	Kind       IncidentKind
	Start, End time.Time
	// Tries counts an outage's failed calls, and Cause is the first one's error.
	Tries int
	Cause string
	// Batch is what a clearing took out.
	Batch record.Cleared
}

const causeWidth = 200

// Incidents returns those of one session, in the order of their ends. With an
// error it returns those before it.
func Incidents(ctx context.Context, store journal.Store, session string) ([]Incident, error) {
	var incidents []Incident
	w := watcher{found: func(i Incident) { incidents = append(incidents, i) }}
	err := each(ctx, store, session, w.apply)
	w.endOutage(w.at)
	return incidents, err
}

// A watcher follows one session's events, and reports each incident as it ends.
type watcher struct {
	found func(Incident)
	// at is the time of the last event.
	at time.Time
	// inHand says that a process has taken the turn up, and has neither ended nor left it.
	inHand bool
	// working is the time for which that has been so.
	working time.Duration
	outage  *Incident
}

func (w *watcher) apply(e journal.Event, p record.Payload) {
	if precedesResuming(e, p) {
		return
	}
	if w.inHand {
		w.working += max(0, e.Time.Sub(w.at))
	}
	switch p := p.(type) {
	case *record.TurnStarted:
		w.inHand = true
	case *record.TurnResumed:
		if w.inHand {
			w.crashed(w.at, e.Time)
		}
		w.inHand = true
	case *record.Suspended:
		w.inHand = false
	case *record.TurnEnded:
		if w.inHand && !p.Crashed.IsZero() {
			w.crashed(p.Crashed, e.Time)
		}
		w.inHand = false
		w.endOutage(e.Time)
	case *record.Try:
		if p.Error.Transient() {
			w.beginOutage(e.Time, p.Model+": "+p.Message)
			w.outage.Tries++
		}
	case *record.Sleep:
		w.beginOutage(e.Time, p.Cause.Message)
	case *record.Reply:
		w.endOutage(e.Time)
	case *record.Compaction:
		w.endOutage(e.Time)
		w.found(Incident{Kind: Compaction, Start: e.Time, End: e.Time})
	case *record.Cleared:
		w.found(Incident{Kind: Clearing, Start: e.Time, End: e.Time, Batch: *p})
	}
	w.at = e.Time
}

// precedesResuming reports whether a process may write an event before it takes a
// crashed turn up. Such an event does not show that the turn was being worked on.
func precedesResuming(e journal.Event, p record.Payload) bool {
	switch p.(type) {
	case *record.Withdrawn, *record.Signal, *record.Decision, *record.Answer, *record.Parent:
		return true
	}
	return e.Key == record.FilesKey
}

func (w *watcher) crashed(start, end time.Time) {
	w.working -= max(0, end.Sub(start))
	w.found(Incident{Kind: Crash, Start: start, End: end})
}

func (w *watcher) beginOutage(at time.Time, cause string) {
	if w.outage == nil {
		w.outage = &Incident{Kind: Outage, Start: at, Cause: text.Line(cause, causeWidth)}
	}
}

func (w *watcher) endOutage(at time.Time) {
	if w.outage == nil {
		return
	}
	w.outage.End = at
	w.found(*w.outage)
	w.outage = nil
}

// each passes a session's records to apply, a page of the store at a time.
func each(ctx context.Context, store journal.Store, session string, apply func(journal.Event, record.Payload)) error {
	for e, err := range store.Read(ctx, session, journal.Query{}) {
		if err != nil {
			return err
		}
		p, err := record.Decode(e)
		if err != nil {
			return err
		}
		apply(e, p)
	}
	return nil
}
