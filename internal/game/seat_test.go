package game

import (
	"slices"
	"strings"
	"testing"
)

func TestASeatedPlayerIsShownTheirOwnHero(t *testing.T) {
	g, s := partyAtTheInn(t)
	everyone := each(g.View(s).Party, func(sheet Sheet) string { return sheet.Name })
	for _, c := range []struct {
		seat, input string
		want        []string
	}{
		{"Fitch", "/sheet", []string{"Fitch"}},
		{"Fitch", "stats", []string{"Fitch"}},
		{"Fitch", "who am I?", []string{"Fitch"}},
		{"Fitch", "how many hit points do I have?", []string{"Fitch"}},
		{"Fitch", "what are our stats?", everyone},
		{"Fitch", "/sheet All", everyone},
		{"Fitch", "/sheet " + strings.ToLower(everyone[0]), everyone[:1]},
		{"Fitch", "/sheet Zanzibar", nil},
		{"", "/sheet", everyone},
		{"", "/sheet Fitch", []string{"Fitch"}},
	} {
		r := g.For(c.seat).Resolve(s, c.input, "", nil)
		shown := filter(everyone, func(name string) bool { return strings.Contains(r.Text, name) })
		if !slices.Equal(shown, c.want) || r.Success != (c.want != nil) {
			t.Errorf("%q at the seat %q shows %v, want %v: %s", c.input, c.seat, shown, c.want, r.Text)
		}
	}
}
