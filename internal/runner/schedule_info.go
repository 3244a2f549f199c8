package runner

import (
	"context"
	"errors"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/calendar"
	"github.com/perdure-dev/perdure/internal/session/archive"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/schedule"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

// timesShown is how many of a schedule's next times are told.
const timesShown = 3

// ScheduleDamaged is the status of a schedule that is listed although it cannot be read.
const ScheduleDamaged = "damaged"

// ScheduleInfo is how a schedule stands.
type ScheduleInfo struct {
	Name string `json:"name"`
	// Status is active, paused, done or damaged.
	Status string `json:"status"`
	calendar.Words
	When      calendar.Spec `json:"-"`
	Prompt    string        `json:"prompt"`
	Session   string        `json:"session_id,omitempty"`
	Agent     string        `json:"agent,omitempty"`
	Model     string        `json:"model"`
	Workspace string        `json:"workspace"`
	// SetBy is the session of the agent that set it, if one did.
	SetBy string `json:"set_by,omitempty"`
	// Next holds its next times, in its zone. The first is past if a firing is overdue.
	Next []time.Time `json:"next"`
	Last *Firing     `json:"last,omitempty"`
	// Error says why it cannot be read.
	Error string `json:"error,omitempty"`
}

// A Firing is the turn that a schedule has submitted.
type Firing struct {
	Session string    `json:"session_id"`
	Key     string    `json:"key"`
	Time    time.Time `json:"time"`
	// Status is empty if the session is gone, or cannot be read.
	Status perdure.Status `json:"status,omitempty"`
	// Interrupted says that the turn has started, and no process is on it.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Schedule tells how a schedule stands, or fails with [schedule.ErrNotFound].
func (r *Runner) Schedule(ctx context.Context, name string) (ScheduleInfo, error) {
	s, err := schedule.Get(ctx, r.store, name)
	if err != nil {
		return ScheduleInfo{}, err
	}
	d := s.Definition
	info := ScheduleInfo{
		Name: name, Status: s.Status(), When: schedule.When(s), Prompt: d.Prompt, Session: d.Session, SetBy: d.SetBy,
		Agent: d.Turn.Home.Agent, Model: d.Turn.Home.Model, Workspace: d.Turn.Home.Workspace,
	}
	info.Words = info.When.Words()
	if last := s.Mark.Last; last != nil {
		result, _ := perdure.Lookup(ctx, r.store, last.Session, last.Key) // the schedule is sound without it
		info.Last = &Firing{Session: last.Session, Key: last.Key, Time: last.Time, Status: result.Status}
		info.Last.Interrupted = result.Status == perdure.Running && r.isInterrupted(ctx, last.Session)
	}
	info.Next, err = nextTimes(s, time.Now())
	return info, err
}

func (r *Runner) isInterrupted(ctx context.Context, session string) bool {
	row, _, _ := archive.Find(ctx, r.store, session) // the schedule is sound without it
	return perdure.Status(row.Status) == perdure.Running && !row.Held && !sleepsOn(row)
}

func nextTimes(s *fold.Schedule, now time.Time) ([]time.Time, error) {
	if s.Status() != fold.ScheduleActive {
		return []time.Time{}, nil
	}
	times, err := calendar.New(schedule.When(s))
	if err != nil {
		return nil, err
	}
	if s.Mark.Due.After(now) {
		now = s.Mark.Due
	}
	return append([]time.Time{s.Mark.Due.In(times.Zone())}, times.Upcoming(now, timesShown-1)...), nil
}

// Schedules returns all schedules, by name. A tenant gets its own.
func (r *Runner) Schedules(ctx context.Context) ([]ScheduleInfo, error) {
	names, err := schedule.Names(ctx, r.store, tenant.From(ctx).Prefix())
	if err != nil {
		return nil, err
	}
	all := []ScheduleInfo{}
	for _, name := range names {
		info, err := r.Schedule(ctx, name)
		switch {
		case err == nil:
			all = append(all, info)
		case !errors.Is(err, schedule.ErrNotFound):
			// It must not hide the rest, and can still be removed.
			all = append(all, ScheduleInfo{Name: name, Status: ScheduleDamaged, Next: []time.Time{}, Error: err.Error()})
		}
	}
	return all, ctx.Err()
}
