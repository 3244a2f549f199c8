package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func harmful(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func TestAnyTextComesOutWholeAndHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.Int32Range(0, 0xA0))).Draw(t, "text")
		n := rapid.IntRange(2, 40).Draw(t, "size")
		for _, cut := range []string{Head(s, n), Tail(s, n), Clip(s, n)} {
			if !utf8.ValidString(cut) {
				t.Fatalf("%q was cut inside a rune", cut)
			}
		}
		var line strings.Builder
		var back string
		if WriteJSON(&line, s) != nil || json.Unmarshal([]byte(line.String()), &back) != nil || back != s {
			t.Fatalf("%q came back from JSON as %q", s, back)
		}
		for _, shown := range []string{Printable(s), Line(s, n), Around(s, Tail(s, 3), n), line.String()} {
			if strings.ContainsFunc(shown, harmful) {
				t.Fatalf("%q holds a control character", shown)
			}
		}
		if got := Line(s, n); utf8.RuneCountInString(got) > n || strings.Contains(got, "\n") {
			t.Fatalf("%q is not one line of %d", got, n)
		}
	})
}

func TestDecode(t *testing.T) {
	for _, saved := range []string{"hé", "\uFEFFhé", "\xff\xfeh\x00\xe9\x00", "\xfe\xff\x00h\x00\xe9", "h\x00\xe9\x00", "\x00h\x00\xe9", "h\xe9", "\uFEFFh\xe9"} {
		if got := Decode([]byte(saved)); got != "hé" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func TestDecodeGoesByTheBulkOfAMixedFile(t *testing.T) {
	for _, c := range []struct {
		saved, want string
		mixedAt     int
	}{
		{"é é\n\xe9", "é é\n\uFFFD", 2},
		{"\x84Gru\xdf\x93", "„Gruß“", 1}, // its last two bytes happen to be UTF-8
		{"\xff\xfe\xc3\xa9", "\ua9c3", 0},
		{"caf\xe9", "café", 0},
		{".\x00./a\x00", ".\x00./a\x00", 0},
	} {
		if got := Decode([]byte(c.saved)); got != c.want {
			t.Errorf("%q reads as %q, want %q", c.saved, got, c.want)
		}
		if got := MixedAt([]byte(c.saved)); got != c.mixedAt {
			t.Errorf("%q is mixed at line %d, want %d", c.saved, got, c.mixedAt)
		}
	}
}

func TestAroundShowsTheMatch(t *testing.T) {
	if got := Around(strings.Repeat("filler ", 100)+"the Heron flew", "heron?", 40); got != "…iller the Heron flew" {
		t.Fatalf("got %q", got)
	}
}

func TestAroundPassesOverCommonWords(t *testing.T) {
	s := "heron " + strings.Repeat("the reeds ", 100) + "the heron flew " + strings.Repeat("the reeds ", 100) + "the osprey"
	for query, want := range map[string]string{"The Heron": "the heron flew", "osprey, the": "the osprey", "the absent osprey": "the osprey"} {
		if got := Around(s, query, 40); !strings.Contains(got, want) {
			t.Errorf("%q shows %q", query, got)
		}
	}
}
