// Package schedule keeps schedules in the journal.
//
// A schedule is a session with no turns. It sleeps until its next time as a
// waiting turn does, so whatever wakes turns also fires schedules. Every change
// is made by the session's one writer.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perdure-dev/perdure/internal/base/calendar"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/internal/session/tenant"
	"github.com/perdure-dev/perdure/journal"
)

const (
	maxName   = 64
	maxPrompt = 256 << 10
	// maxSchedules bounds those that are not done, for the operator and for each tenant.
	maxSchedules = 1000
)

// ErrNotFound is [journal.ErrNotFound] for a schedule.
var ErrNotFound error = refusal{journal.ErrNotFound, "there is no such schedule"}

// A refusal has its own words for one of the journal's errors, whose words are about sessions.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }

func (r refusal) Unwrap() error { return r.kind }

func notFound(name string) error {
	return fmt.Errorf("%w: %q", ErrNotFound, text.Line(tenant.OwnID(name), maxName))
}

// An InvalidError is a definition that is refused. Nothing of it is stored.
type InvalidError struct{ error }

// A Definition is a schedule to be added.
type Definition struct {
	Name string
	When calendar.Spec
	// Session, if set, gets every firing. Otherwise each has a session of its own.
	Session string
	// Prompt is the inbox item that each firing submits, under a key of its own.
	Prompt journal.Item
	// SetBy and Call are the session and the key of the call, if an agent sets it.
	// The same call may add it again, which changes nothing.
	SetBy, Call string
	// Replace lets it take the place of one with its name, and keep that one's pause.
	Replace bool
}

// firstTime returns the earliest of the times after now, or says why there is none.
func firstTime(when calendar.Spec, now time.Time) (time.Time, error) {
	times, err := calendar.New(when)
	if err != nil {
		return time.Time{}, InvalidError{err}
	}
	first := times.Next(now)
	switch {
	case !first.IsZero():
		return first.UTC(), nil
	case when.Cron != "":
		return first, InvalidError{fmt.Errorf("the cron expression %q matches no time in the coming years: check its days and months", when.Cron)}
	}
	return first, InvalidError{fmt.Errorf("the time %s has passed: give a later one", when.At.Format(time.RFC3339))}
}

// validName keeps a name fit for a session's id, a path and a command line.
func validName(name string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	name = tenant.OwnID(name)
	return name != "" && len(name) <= maxName && strings.Trim(name, alphanumeric+"-_.") == "" && strings.Contains(alphanumeric, name[:1])
}

// CheckName says why a name cannot be a schedule's, or returns nil.
func CheckName(name string) error {
	if validName(name) {
		return nil
	}
	return InvalidError{fmt.Errorf("%q cannot name a schedule: use up to %d letters, digits, dashes, "+
		"underscores and dots, and begin with a letter or digit", text.Line(tenant.OwnID(name), maxName), maxName)}
}

// record checks the definition, all but its times, and returns it as it is stored.
func (d Definition) record(now time.Time) (record.Schedule, error) {
	if err := CheckName(d.Name); err != nil {
		return record.Schedule{}, err
	}
	if len(d.Prompt.Text) > maxPrompt {
		return record.Schedule{}, InvalidError{fmt.Errorf("the prompt has %d bytes, and a schedule's limit is %d: "+
			"put the text in a file that the agent can read", len(d.Prompt.Text), maxPrompt)}
	}
	p, err := record.DecodeItem(d.Prompt)
	turn, isPrompt := p.(*record.TurnStarted)
	if !isPrompt {
		return record.Schedule{}, cmp.Or(err, errors.New("a schedule submits only prompts"))
	}
	turn.Key = ""
	if d.When.Every > 0 {
		d.When.From = now.UTC().Truncate(time.Millisecond)
	}
	return record.Schedule{
		Name: d.Name, When: record.When(d.When), Session: d.Session, Prompt: d.Prompt.Text, Turn: *turn, SetBy: d.SetBy, Call: d.Call,
	}, nil
}

// Add stores a schedule. Unless it is to replace one, it fails with
// [journal.ErrExists] if one that is not done has its name.
func Add(ctx context.Context, store journal.Store, d Definition) error {
	now := time.Now()
	definition, err := d.record(now)
	if err != nil {
		return err
	}
	h, err := hold(ctx, store, d.Name)
	if err != nil {
		return err
	}
	defer h.close()
	old := cmp.Or(h.state.Schedule, &fold.Schedule{})
	isNew := old.Status() == fold.ScheduleDone
	// The last firing may still be running.
	mark := record.ScheduleMark{Last: old.Mark.Last, Paused: old.Status() == fold.SchedulePaused}
	switch {
	case d.Call != "" && old.Definition.Call == d.Call:
		return nil
	case !isNew && !d.Replace:
		return refusal{journal.ErrExists, fmt.Sprintf("there is a schedule %q already: remove or replace it, or choose another name", d.Name)}
	case d.Replace && h.state.Schedule != nil && sameTimes(old.Definition.When, definition.When):
		// A program that sets its schedules at each start must lose no firing by it.
		definition.When = old.Definition.When
		return h.append(ctx, definition, old.Mark)
	}
	mark.Due, err = firstTime(calendar.Spec(definition.When), now)
	if err == nil && isNew {
		err = checkRoom(ctx, store, tenant.PrefixOf(d.Name))
	}
	if err != nil {
		return err
	}
	return h.append(ctx, definition, mark)
}

func sameTimes(a, b record.When) bool {
	return a.Cron == b.Cron && a.Zone == b.Zone && a.Every == b.Every && a.At.Equal(b.At)
}

func checkRoom(ctx context.Context, store journal.Store, owner string) error {
	rows, err := store.List(ctx, journal.Filter{Parent: fold.Schedules, Prefix: fold.ScheduleSession(owner)})
	rows = slices.DeleteFunc(rows, func(row journal.Session) bool {
		name, _ := fold.ScheduleName(row.ID)
		return row.Status == fold.ScheduleDone || tenant.PrefixOf(name) != owner
	})
	if len(rows) >= maxSchedules {
		return InvalidError{fmt.Errorf("there are %d schedules already: remove one", maxSchedules)}
	}
	return err
}

// Get reads a schedule, or fails with [journal.ErrNotFound].
func Get(ctx context.Context, store journal.Store, name string) (*fold.Schedule, error) {
	if !validName(name) {
		return nil, notFound(name)
	}
	state, err := fold.Load(ctx, store, fold.ScheduleSession(name))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the schedule %q: %w", name, err)
	case state.Schedule == nil:
		return nil, notFound(name)
	}
	return state.Schedule, nil
}

// Names returns the names that begin with a prefix, sorted.
func Names(ctx context.Context, store journal.Store, prefix string) ([]string, error) {
	rows, err := store.List(ctx, journal.Filter{Parent: fold.Schedules, Prefix: fold.ScheduleSession(prefix)})
	var names []string
	for _, row := range rows {
		if name, found := fold.ScheduleName(row.ID); found {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// Pause stops a schedule from firing, or lets it fire again. The times that
// passed meanwhile are dropped, except for a single time, which is then due at once.
func Pause(ctx context.Context, store journal.Store, name string, paused bool) error {
	return change(ctx, store, name, func(s *fold.Schedule, mark *record.ScheduleMark) error {
		if mark.Paused == paused {
			return nil
		}
		mark.Paused = paused
		mark.Recheck = time.Time{}
		if paused || !s.Definition.When.At.IsZero() {
			return nil
		}
		return advance(s, mark, time.Now())
	})
}

// Remove deletes a schedule. The turns that it has submitted stay, and go on.
func Remove(ctx context.Context, store journal.Store, name string) error {
	if !validName(name) {
		return notFound(name)
	}
	err := whenFree(ctx, func() error { return store.Delete(ctx, fold.ScheduleSession(name)) })
	if errors.Is(err, journal.ErrNotFound) {
		return notFound(name)
	}
	return err
}

// When returns a schedule's times.
func When(s *fold.Schedule) calendar.Spec { return calendar.Spec(s.Definition.When) }
