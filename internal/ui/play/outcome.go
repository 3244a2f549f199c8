package play

import (
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/master"
)

// shownRolls returns the rolls that the text does not spell out itself.
func shownRolls(r master.Report) []dice.Roll {
	if r.Intent == string(intent.System) {
		return nil
	}
	return r.Rolls
}

// inLines is the whole of a turn as plain text: its dice, its telling, its changes and what follows them.
func inLines(r master.Report) string {
	var rolls strings.Builder
	for _, roll := range shownRolls(r) {
		rolls.WriteString("[" + roll.String() + "]\n")
	}
	paragraphs := append([]string{r.Told() + ledger(r, "\n[", "]")}, afterwords(r)...)
	return text.Printable(rolls.String() + strings.Join(paragraphs, "\n\n"))
}

// ledger lists what a turn changed, if a model told it: the written text gives
// the numbers itself, and a telling may leave them out.
func ledger(r master.Report, open, end string) string {
	lines := r.Ledger()
	if !r.Retold || lines == nil {
		return ""
	}
	return open + strings.Join(lines, "; ") + end
}

// afterwords returns what follows a telling and is no part of it. A terminal's
// player has the whole party, and so gets every hero's whispers.
func afterwords(r master.Report) (paragraphs []string) {
	for _, w := range r.Whispers {
		paragraphs = append(paragraphs, "Only "+w.Hero+" knows: "+w.Text)
	}
	if r.Prompt != "" {
		paragraphs = append(paragraphs, r.Prompt)
	}
	return paragraphs
}
