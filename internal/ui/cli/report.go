package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/app/sessions"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/recap"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
)

// A report fits a terminal of 80 by 24. These are the most lines that each part takes.
const (
	screenWidth   = 80
	labelWidth    = 11
	outcomeLines  = 4
	commandsShown = 2
)

func (p *program) reportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "report ID",
		Short:             "Sum up a session on one screen: outcome, files, failures, time and cost",
		Args:              takes("ID"),
		ValidArgsFunction: p.completeSession,
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			report, err := sessions.Summarise(ctx, a.Store, a.Runner(app.Profile{}), args[0])
			if err != nil {
				return failure(err)
			}
			if asJSON {
				return p.printJSON(report)
			}
			_, err = fmt.Fprint(p.stdout, reportScreen(report))
			return failure(err)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with longer lists")
	return cmd
}

func reportScreen(r sessions.Report) string {
	var out strings.Builder
	part := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&out, "%-*s%s\n", labelWidth, label, fit(line, screenWidth-labelWidth))
			label = ""
		}
	}
	part("Session", r.ID+": "+r.Title)
	part("Folder", endOf(r.Workspace, screenWidth-labelWidth))
	part("Outcome", outcomeOf(r)...)
	part("Files", filesOf(r)...)
	part("Commands", commandsOf(r.Recap)...)
	part("Trouble", troubleOf(r.Recap)...)
	part("Work", workOf(r))
	part("Time", fmt.Sprintf("%s at work, from %s to %s",
		millis(r.WorkingMillis), r.Created.Local().Format(timeLayout), r.Updated.Local().Format(timeLayout)))
	part("Cost", costOf(r.Recap)...)
	return out.String()
}

// fit is [text.Line] that keeps the indentation.
func fit(line string, width int) string {
	indentation := len(line) - len(strings.TrimLeft(line, " "))
	return line[:indentation] + text.Line(line, width-indentation)
}

// endOf shortens a path from the left, where it says least.
func endOf(path string, width int) string {
	const longestPath = 4096
	runes := []rune(text.Line(path, longestPath))
	if len(runes) <= width {
		return string(runes)
	}
	return "…" + string(runes[len(runes)-width+1:])
}

func millis(ms int64) string { return termfmt.Duration(time.Duration(ms) * time.Millisecond) }

func outcomeOf(r sessions.Report) []string {
	heading := sessions.Row{Status: string(r.Status), Live: r.Live}.State()
	detail := r.Text
	switch {
	case r.Error != nil:
		heading += fmt.Sprintf(" (%s)", r.Error.Kind)
		detail = r.Error.Message
	case len(r.Pending) > 0:
		heading += " " + termfmt.Awaited(r.Pending[0])
		detail = termfmt.Call(r.Pending[0], 200)
		if len(r.Pending) > 1 {
			heading += ", with " + termfmt.Count(len(r.Pending)-1, "other call")
		}
	case heading == "interrupted":
		heading += "; go on with: perdure resume " + termfmt.Word(r.ID)
	}
	if r.Queued > 0 {
		heading += "; " + termfmt.Count(r.Queued, "prompt") + " queued"
	}
	return append([]string{heading}, wrapped(detail, screenWidth-labelWidth, outcomeLines-1)...)
}

// wrapped breaks a text between words into at most so many lines. The last takes all that is left.
func wrapped(s string, width, most int) []string {
	var lines []string
	rest := []rune(text.Line(s, (width+1)*most))
	for len(rest) > width && len(lines) < most-1 {
		cut := width
		for cut > 0 && rest[cut] != ' ' {
			cut--
		}
		if cut == 0 {
			cut = width
		}
		lines = append(lines, string(rest[:cut]))
		rest = []rune(strings.TrimSpace(string(rest[cut:])))
	}
	if len(rest) > 0 {
		lines = append(lines, string(rest))
	}
	return lines
}

func commandsOf(r recap.Recap) []string {
	if r.Commands == 0 {
		return []string{"none ran"}
	}
	lines := []string{fmt.Sprintf("%d ran, %d failed", r.Commands, r.CommandFailures)}
	if len(r.FailedCommands) > commandsShown {
		lines[0] += "; --json lists more"
	}
	for _, c := range r.FailedCommands[:min(len(r.FailedCommands), commandsShown)] {
		note := "failed"
		if c.Failures > 1 {
			note += " " + termfmt.Count(c.Failures, "time")
		}
		if c.PassedLater {
			lines = append(lines, note+", then passed: "+c.Command)
			continue
		}
		lines = append(lines, note+": "+c.Command, "  "+c.Error)
	}
	return lines
}

func troubleOf(r recap.Recap) []string {
	var lines []string
	if r.Crashes > 0 {
		lines = append(lines, crashes(r.Crashes)+", the last at "+r.LastCrash.Local().Format(timeLayout))
	}
	if r.Outages > 0 {
		lines = append(lines, fmt.Sprintf("%s, %s in all: %s", termfmt.Count(r.Outages, "outage"), millis(r.OutageMillis), r.OutageCause))
	}
	if lines == nil {
		return []string{"no crash or outage"}
	}
	return lines
}

func crashes(n int) string {
	if n == 1 {
		return "1 crash"
	}
	return fmt.Sprintf("%d crashes", n)
}

func workOf(r sessions.Report) string {
	line := strings.Join([]string{
		termfmt.Count(r.Turns, "turn"), termfmt.Count(r.Steps, "step"),
		termfmt.Count(r.Compactions, "compaction"), termfmt.Count(r.Subagents, "subagent"),
	}, ", ")
	if r.SubagentsFailed > 0 {
		line += fmt.Sprintf(" (%d failed)", r.SubagentsFailed)
	}
	if r.ClearedResults > 0 {
		line += ", " + termfmt.Count(r.ClearedResults, "result") + " cleared"
	}
	return line
}

func costOf(r recap.Recap) []string {
	lines := []string{termfmt.Usage(r.Usage.Usage) + termfmt.Unpriced(r.Usage)}
	var models []string
	for _, share := range r.Models {
		if len(r.Models) > 1 && share.Cost != nil {
			share.Model += " " + termfmt.Cost(share.Usage)
		}
		models = append(models, share.Model)
	}
	if models != nil {
		lines = append(lines, strings.Join(models, ", "))
	}
	return lines
}
