package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
	"github.com/perdure-dev/perdure/model"
)

// View is called after each message.
func (c *chat) View() tea.View {
	if !c.viewStands {
		c.view = c.draw()
	}
	return c.view
}

// draw shows, from the top: what is going on, what is asked, the input and the status line.
func (c *chat) draw() tea.View {
	if c.quitting && c.job == nil {
		return tea.NewView(" ")
	}
	field := c.field()
	field.area.Placeholder = c.placeholder()
	below := strings.Split(field.area.View(), "\n")
	below = append(below, faint.Render(strings.Repeat("─", max(c.out.width-1, 1))))
	below = append(below, c.footer(c.out.liveHeight()-len(below)-1)...)

	room := c.out.liveHeight() - len(below)
	above := append(spaced(c.transcript.live(c.spinner())), spaced(c.activity())...)
	if c.picker != nil {
		above = spaced(c.picker.lines(c.out.inner(), room-2))
	}
	above = lastOf(append(above, ""), room)

	lines := slices.Concat(above, below)
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, c.out.width-1, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.WindowTitle = c.title()
	if view.Cursor = field.area.Cursor(); view.Cursor != nil {
		view.Cursor.Y += len(above)
	}
	return view
}

// room is how many lines of a streaming reply the view can show.
func (c *chat) room() int {
	const frameLines = 4 // two blank ones, the rule and the status line
	return c.out.liveHeight() - frameLines - c.field().area.Height() - len(spaced(c.activity()))
}

func spaced(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	return append([]string{""}, lines...)
}

func (c *chat) spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[time.Now().UnixMilli()/frame.Milliseconds()%int64(len(frames))])
}

// activity shows the messages that the agent has yet to read, and the question or the job at hand.
func (c *chat) activity() (lines []string) {
	waiting := func(messages []string, state string) {
		for _, message := range lastOf(messages, 3) {
			typed, _ := splitAttachments(message)
			lines = append(lines, faint.Render("› "+text.Line(typed, max(c.out.inner()-len(state)-3, 8))+" ("+state+")"))
		}
	}
	if c.job == nil {
		waiting(c.steers, "stored for the next turn")
		lines = append(lines, c.ranLines()...)
	} else {
		if progress := todoProgress(c.todo); progress != "" && c.job.running {
			lines = append(lines, margin+faint.Render(text.Line(progress, c.out.inner())))
		}
		waiting(c.steers, "stored for the next step")
		waiting(c.job.held, "not sent yet")
	}
	if c.logLine != "" {
		lines = append(lines, faint.Render(text.Printable(c.logLine)))
	}
	switch q, j := c.question(), c.job; {
	case q != nil:
		return append(lines, c.questionLines(q)...)
	case j != nil && j.stopping:
		return append(lines, caution.Render(c.spinner()+" stopping"))
	case j != nil:
		return append(lines, accent.Render(c.spinner())+faint.Render(" "+text.Line(j.doing, 50)+" "+elapsed(j.since)+" · Esc cancels"))
	}
	return lines
}

func (c *chat) questionLines(q *question) []string {
	title, key := q.title, accent
	if q.more > 0 {
		title += fmt.Sprintf(" (%d more to come)", q.more)
	}
	if !q.armed {
		key = faint
	}
	var choices []string
	for _, choice := range q.choices {
		pick, rest := choice.Key()
		label := key.Render("["+pick+"]") + rest
		if choice.Detail != "" {
			label += " " + faint.Render(choice.Detail)
		}
		choices = append(choices, label)
	}
	lines := paragraph(caution.Bold(q.armed), title, c.out.inner())
	return indented(append(lines, inRows(choices, c.out.inner())...))
}

// inRows puts items side by side, and breaks only one that is wider than a row.
func inRows(items []string, width int) []string {
	const gap = "   "
	var rows []string
	for _, item := range items {
		last := len(rows) - 1
		if last >= 0 && ansi.StringWidth(rows[last]+gap+item) <= width {
			rows[last] += gap + item
		} else {
			rows = append(rows, strings.Split(ansi.Wrap(item, width, ""), "\n")...)
		}
	}
	return rows
}

func (c *chat) placeholder() string {
	switch q := c.question(); {
	case c.picker != nil:
		return "Type to search"
	case q != nil && q.armed:
		return "Type a letter, then Enter"
	case q != nil:
		return " "
	case c.job != nil && c.job.pending != nil:
		if _, asks := firstQuestion(c.job.pending); asks {
			return "Type your answer"
		}
		return "Type to wake the agent"
	case c.job != nil:
		return "Type to steer the agent"
	}
	return "Type a message, or /help"
}

// footer is the status line, unless there is something to say about the keys being pressed.
func (c *chat) footer(room int) (lines []string) {
	if c.leaving {
		return []string{margin + caution.Render("Press Ctrl-C again to quit.")}
	}
	switch field := c.field(); {
	case field != c.draft:
	case field.search != nil:
		return field.search.lines(c.out.inner(), room)
	case len(c.completion.paths) > 0:
		return c.completion.lines(room)
	case isShellCommand(field.area.Value()):
		return []string{margin + caution.Render("Enter runs this in a shell. With a space first it is a message.")}
	}
	if matches := c.completions(c.field().area.Value()); len(matches) > 0 && c.picker == nil {
		for _, cmd := range matches[:min(len(matches), max(room, 1))] {
			lines = append(lines, margin+faint.Render(cmd.line()))
		}
		return lines
	}
	return []string{margin + c.status()}
}

// status shortens the model's name before it drops a figure.
func (c *chat) status() string {
	parts := []string{faint.Render(contextUsed(c.stands.ContextTokens, c.model.ContextWindow))}
	if c.stands.Usage != (model.Usage{}) {
		parts = append(parts, faint.Render(termfmt.Cost(c.stands.Usage)))
	}
	if wait := time.Until(c.transcript.retryAt); wait > 0 {
		parts = append(parts, caution.Render("retry in "+(wait+time.Second-1).Truncate(time.Second).String()))
	} else {
		parts = append(parts, c.modeStatus())
	}
	dot := faint.Render(" · ")
	figures := dot + strings.Join(parts, dot)
	return plain.Foreground(accent.GetForeground()).Render(text.Line(c.model.Name, max(c.out.inner()-ansi.StringWidth(figures), 8))) + figures
}

func contextUsed(tokens, window int) string {
	if window == 0 {
		return "context " + termfmt.Tokens(tokens)
	}
	return fmt.Sprintf("context %s/%s (%d%%)", termfmt.Tokens(tokens), termfmt.Tokens(window), 100*tokens/window)
}
