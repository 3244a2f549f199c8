package chat

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/perdure-dev/perdure/internal/ui/dialogue"
)

func testChat() *chat {
	out := &scrollback{}
	c := &chat{out: out, transcript: newTranscript(out), draft: newInput(&history{}), answer: newInput(&history{})}
	c.resize(80, 24)
	return c
}

func (c *chat) typeIn(s string) {
	for _, r := range s {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == '\r' {
			key = tea.KeyPressMsg{Code: tea.KeyEnter}
		}
		c.take(key)
	}
}

func TestAChoiceIsNotSplitAcrossLines(t *testing.T) {
	q := &question{title: "Allow?", choices: []dialogue.Choice{
		{Word: "yes"}, {Word: "always", Detail: "edit_file(cart.py)"}, {Word: "keep", Detail: "that for this project"},
	}}
	c := testChat()
	for width := 35; width <= 80; width++ {
		c.resize(width, 24)
		lines := c.questionLines(q)
		shown := ansi.Strip(strings.Join(lines, "\n"))
		whole := strings.Contains(shown, "[a]lways edit_file(cart.py)") && strings.Contains(shown, "[k]eep that for this project")
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > width })
		if !whole || tooWide {
			t.Errorf("in %d columns:\n%s", width, shown)
		}
	}
}

func TestAQuestionTakesOnlyKeysThatAreMeantForIt(t *testing.T) {
	c, allowed := testChat(), 0
	wait := func() {
		c.out.queue, c.quietSince = nil, time.Now().Add(-armDelay)
		c.take(tickMsg{})
	}
	c.job = &job{}
	for range 2 {
		c.pose(&question{choices: []dialogue.Choice{{Word: "yes", Act: func(string) { allowed++ }}}})
	}
	c.typeIn("y\r")
	wait()
	c.typeIn("yes and also\r")
	c.take(tea.PasteMsg{Content: "y\n"})
	if allowed != 0 || len(c.job.held) != 0 || c.draft.value() != "yes and also" {
		t.Fatalf("%d are allowed, %q is sent, and the draft is %q", allowed, c.job.held, c.draft.value())
	}
	c.answer.clear()
	c.draft.clear()
	c.typeIn("y\ry\r")
	if allowed != 1 || len(c.questions) != 1 {
		t.Errorf("an answer given twice allowed %d calls", allowed)
	}
}

func TestAReplyThatHasScrolledIsWithdrawnInWords(t *testing.T) {
	for stored, want := range map[string]string{
		"one\n\ntwo\n\nthree and more": "one|two|three and more",
		"quite another":                "one|two|(The unfinished reply above is withdrawn.)|quite another",
	} {
		tr := testChat().transcript
		tr.reply.source.WriteString("one\n\ntwo\n\nthree")
		tr.layOut(2)
		tr.reply.finish(stored)
		var got []string
		for _, line := range tr.out.queue {
			if line = strings.TrimSpace(ansi.Strip(line)); line != "" {
				got = append(got, line)
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestTheViewFitsAnyTerminal(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {200, 60}, {30, 8}, {10, 6}} {
		c := testChat()
		c.resize(size[0], size[1])
		c.job, c.steers = &job{}, []string{strings.Repeat("steer ", 50)}
		c.transcript.reply.source.WriteString(strings.Repeat("a line\n", 100))
		c.draft.paste(strings.Repeat("draft\n", 11))
		c.take(tickMsg{})
		lines := strings.Split(c.View().Content, "\n")
		if len(lines) >= size[1] || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) >= size[0] }) {
			t.Errorf("this does not fit %v:\n%s", size, strings.Join(lines, "\n"))
		}
	}
}

func TestPastesAreSentUnchanged(t *testing.T) {
	for _, pasted := range []string{"short\nlines", "a\ttab", "\x1b[1m\u009b", "\uFFFD", strings.Repeat("long ", 1e5)} {
		in := newInput(&history{})
		in.paste(pasted)
		in.paste(pasted)
		if got := in.value(); got != pasted+pasted {
			t.Errorf("%.40q became %.80q", pasted, got)
		}
	}
}

func TestHistoryIsBoundedAndOutlivesDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	var old strings.Builder
	for i := range 3 * historyEntries {
		fmt.Fprintf(&old, "\"%d\"\n", i)
	}
	if err := os.WriteFile(path, []byte(old.String()+`"cut sho`), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := loadHistory(path)
	if err != nil || h.add("two\nlines") != nil || h.add("two\nlines") != nil {
		t.Fatal("the history cannot be kept:", err)
	}
	h, _ = loadHistory(path)
	if got := lastOf(h.entries, 2); len(h.entries) != historyEntries+1 || !slices.Equal(got, []string{"2999", "two\nlines"}) {
		t.Errorf("%d entries, ending in %q", len(h.entries), got)
	}
}

func TestRelayShowsAProgressBarInPlace(t *testing.T) {
	var plainly strings.Builder
	c, r := testChat(), &Relay{Plain: &plainly}
	fmt.Fprint(r, "before\n")
	r.attach(func(msg tea.Msg) { c.take(msg) })
	fmt.Fprint(r, "\r[= ] 50%")
	fmt.Fprint(r, "\r[==] 100%")
	if view := c.View().Content; !strings.Contains(view, "100%") || strings.Contains(view, "50%") || len(c.out.queue) > 0 {
		t.Errorf("the view is %q, below %q", view, c.out.queue)
	}
	fmt.Fprintln(r)
	if c.logLine != "" || !strings.Contains(strings.Join(c.out.queue, ""), "100%") || plainly.String() != "before\n" {
		t.Errorf("printed %q and, plainly, %q", c.out.queue, plainly.String())
	}
}

// BenchmarkFrame lays out and draws a screenful of a streaming reply.
func BenchmarkFrame(b *testing.B) {
	c := testChat()
	c.job = &job{}
	for b.Loop() {
		c.transcript.reply.source.WriteString("Some **more** words of `the` reply, and then a break.\n\n")
		c.take(tickMsg{})
		c.View()
		c.out.queue = nil
	}
}
