// Package termfmt puts an agent's events into words, for every terminal front
// end. All that it returns is safe to print.
package termfmt

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

// Call is a tool call in one line: its name and the argument that says most.
func Call(call tool.Call, width int) string { return text.Call(call.Name, call.Args, width) }

// Outcome is a tool's result in one line.
func Outcome(e perdure.Event, width int) string {
	lines := strings.Split(strings.TrimSpace(e.Text), "\n")
	line, more := lines[0], ""
	if e.IsError {
		line = causeIn(lines)
	}
	if len(lines) > 1 {
		more = fmt.Sprintf(" (%d lines)", len(lines))
	}
	return text.Line(line, max(width-len(more), 10)) + more
}

// causeIn picks the line of a failed call's result that says why. It follows
// the output, and may have more after it, such as a server's log.
func causeIn(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "Error: ") {
			return line
		}
	}
	return lines[len(lines)-1]
}

// Notice explains an event that a person should know of, or returns "".
func Notice(e perdure.Event) string {
	switch e.Kind {
	case perdure.EventTryFailed:
		if e.Next == "" {
			return "" // the turn's ending, or a sleep, says the same
		}
		next := "falling back to " + e.Next
		if e.Next == e.Source {
			next = "trying again in " + Duration(e.Until.Sub(e.Time))
		}
		return text.Line(e.Source+": "+e.Error.Message, 400) + "; " + text.Line(next, 200)
	case perdure.EventSleep:
		return text.Line(e.Error.Message, 400) + "; trying again at " + e.Until.Local().Format(time.TimeOnly)
	case perdure.EventWarning, perdure.EventWithheld:
		return "warning: " + text.Printable(e.Text)
	case perdure.EventStepEnded:
		if e.IsError {
			return text.Line("step "+e.Source+" failed: "+e.Text, 400)
		}
		return text.Line("step "+e.Source+" is done", 400)
	case perdure.EventHandoff:
		return "the conversation is now with " + text.Line(e.Source+" ("+e.Next+")", 200)
	case perdure.EventCompaction:
		return "the context was compacted; the history is kept whole"
	case perdure.EventCleared:
		return e.Text
	case perdure.EventGoalMet:
		return "the goal is met"
	case perdure.EventNudge:
		return map[string]string{
			"empty":  "the reply was empty",
			"cut":    "the reply was cut off by the output limit; asking for the rest",
			"schema": "the answer does not fit the schema; asking again",
			"goal":   "the goal is not met yet; going on",
			"call":   "the reply was a tool call that could not be run; asking again",
			"repeat": "the model is repeating itself; telling it so",
		}[e.Source]
	}
	return ""
}

// Duration rounds to what a person cares about.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Tokens abbreviates a count: 950, 12.3k, 1.5M.
func Tokens(n int) string {
	abbreviate := func(unit float64, suffix string) string {
		return strings.TrimSuffix(strconv.FormatFloat(float64(n)/unit, 'f', 1, 64), ".0") + suffix
	}
	switch {
	case n >= 1e6:
		return abbreviate(1e6, "M")
	case n >= 1e3:
		return abbreviate(1e3, "k")
	}
	return strconv.Itoa(n)
}

// Cost never shows an unknown price as zero.
func Cost(u model.Usage) string {
	switch {
	case u.Cost == nil:
		return "cost unknown"
	case *u.Cost == 0 || *u.Cost >= 1:
		return fmt.Sprintf("$%.2f", *u.Cost)
	}
	return fmt.Sprintf("$%.4f", *u.Cost)
}

// Usage is tokens and cost in a few words.
func Usage(u model.Usage) string {
	if u == (model.Usage{}) {
		return "no usage reported"
	}
	return fmt.Sprintf("%s tokens in, %s out, %s", Tokens(u.InputTokens), Tokens(u.OutputTokens), Cost(u))
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Word quotes a string for a POSIX shell, if it needs that, so that a command
// which is suggested can be pasted.
func Word(s string) string {
	plain := s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/@") == ""
	if !plain {
		s = "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	if strings.HasPrefix(strings.TrimPrefix(s, "'"), "-") {
		s = "-- " + s
	}
	return text.Printable(s)
}
