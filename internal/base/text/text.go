// Package text makes text from files, models and tools safe to store and to show.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Valid replaces NUL and invalid UTF-8, which providers refuse, with U+FFFD.
func Valid(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// Head returns at most the first n bytes of s, cut between runes.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; n > 0 && back < utf8.UTFMax && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns at most the last n bytes of s, cut between runes.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - max(n, 0)
	for on := 0; start < len(s) && on < utf8.UTFMax && !utf8.RuneStart(s[start]); on++ {
		start++
	}
	return s[start:]
}

// Gap is the note that stands for bytes left out of the middle of a text.
func Gap(bytes int64) string {
	return fmt.Sprintf("\n[... %d bytes left out ...]\n", bytes)
}

// Clip keeps about limit bytes of s: its head and its tail, with a note between.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := Head(s, limit/2), Tail(s, limit/2)
	return head + Gap(int64(len(s)-len(head)-len(tail))) + tail
}

// Printable makes s harmless to a terminal. Control characters other than
// newline and tab become their visible pictures (ESC shows as ␛) rather than
// vanish, so that nothing can hide in a command that is shown for approval.
// It keeps no state, so a stream may be passed through it piece by piece.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		const pictures, deletePicture = 0x2400, 0x2421
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return pictures + r
		case r == unicode.MaxASCII:
			return deletePicture
		case unicode.IsControl(r), r >= 0x202A && r <= 0x202E, r >= 0x2066 && r <= 0x2069:
			return utf8.RuneError // C1 controls, and the overrides that reorder a line
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line returns s as one printable line of at most width runes.
func Line(s string, width int) string {
	const slack = 64 // room for runs of white space, without walking all of a huge text
	head := Head(strings.TrimSpace(s), (width+slack)*utf8.UTFMax)
	runes := []rune(Printable(strings.Join(strings.Fields(head), " ")))
	if len(runes) <= width && len(head) == len(strings.TrimSpace(s)) {
		return string(runes)
	}
	return string(runes[:min(len(runes), max(width-1, 0))]) + "…"
}

// Around returns one line of s, of at most width runes, that shows the first
// place where the query occurs, or else where its rarest word does.
func Around(s, query string, width int) string {
	first := bestMatch(strings.ToLower(s), strings.ToLower(strings.TrimSpace(query)))
	// Lowering can change a text's length a little, which only shifts the excerpt.
	start := min(first, len(s)) - width/4
	if start <= 0 {
		return Line(s, width)
	}
	return "…" + Line(Tail(s, len(s)-start), width-1)
}

// bestMatch returns the index for [Around], or -1. A common word such as "the"
// occurs near the start of any text, and says nothing of where the rest is.
func bestMatch(s, query string) int {
	best := strings.Index(s, query)
	if best >= 0 {
		return best
	}
	fewest := 0
	for _, word := range strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		count := strings.Count(s, word)
		if count > 0 && (best < 0 || count < fewest) {
			best = strings.Index(s, word)
			fewest = count
		}
	}
	return best
}
