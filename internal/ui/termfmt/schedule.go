package termfmt

import (
	"strings"
	"time"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/runner"
)

// Moment writes a time in its own zone, with seconds only if it has any.
func Moment(t time.Time) string {
	if t.Second() == 0 {
		return t.Format("Mon 2006-01-02 15:04 MST")
	}
	return t.Format("Mon 2006-01-02 15:04:05 MST")
}

// NextFirings says when a schedule fires, in one line for each time.
func NextFirings(s runner.ScheduleInfo) string {
	if len(s.Next) == 0 {
		return "The schedule " + s.Name + " is " + s.Status + "."
	}
	lines := []string{"The schedule " + s.Name + " fires next at:"}
	for _, next := range s.Next {
		lines = append(lines, "  "+Moment(next))
	}
	return strings.Join(lines, "\n")
}

// ScheduleRow is a schedule's name, status, times, next time, last firing and prompt.
func ScheduleRow(s runner.ScheduleInfo) []string {
	if s.Status == runner.ScheduleDamaged {
		return []string{text.Printable(s.Name), s.Status, "-", "-", "-", text.Line(s.Error, 200)}
	}
	next := "-"
	if len(s.Next) > 0 {
		next = Moment(s.Next[0])
		if time.Since(s.Next[0]) > time.Second {
			next += " (overdue)"
		}
	}
	last := "-"
	if s.Last != nil {
		state := string(s.Last.Status)
		if s.Last.Interrupted {
			state = "interrupted"
		}
		last = text.Line(s.Last.Session+" "+state, 100)
	}
	return []string{s.Name, s.Status, text.Line(s.String(), 60), next, last, text.Line(s.Prompt, 40)}
}
