package game

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// ExportHero returns a hero as the YAML that ParseHero reads, with their share of
// the pack and purse. The name may be left out if the party is one hero.
func (g *Game) ExportHero(s *State, name string) (string, error) {
	return scene{g.world, s}.exportHero(name)
}

func (v scene) exportHero(name string) (string, error) {
	h, err := v.heroNamed(name)
	if err != nil {
		return "", err
	}
	gear := v.shareOf(h)
	var stay []string
	for _, id := range slices.Sorted(maps.Keys(gear.all())) {
		if !v.portable(id) {
			stay = append(stay, v.item(id).Name)
			gear.remove(id)
		}
	}
	v.rearm(h, gear)
	out := Character{Name: h.Name, Class: h.Class, XP: v.s.XP, Scores: &h.Scores, Skills: h.Skills, Gear: gear}.YAML()
	if len(stay) > 0 {
		out += "# These belong to the story, and stay in it: " + strings.Join(strings.Fields(strings.Join(stay, ", ")), " ") + "\n"
	}
	return out, nil
}

// rearm replaces what a hero used and must leave in the story with the dearest
// thing of its kind in their share of the pack, so that they do not arrive bare.
func (v scene) rearm(h *state.Hero, g *Gear) {
	replace := func(used string, slot *string, fits func(srd.Item) bool) {
		if used == "" || *slot != "" {
			return
		}
		spares := filter(slices.Sorted(maps.Keys(g.Pack)), func(id string) bool { return fits(v.item(id)) })
		if len(spares) == 0 {
			return
		}
		*slot = slices.MaxFunc(spares, func(a, b string) int { return cmp.Compare(v.item(a).Cost, v.item(b).Cost) })
		g.Pack[*slot]--
		if g.Pack[*slot] == 0 {
			delete(g.Pack, *slot)
		}
	}
	replace(h.Armor, &g.Armor, func(it srd.Item) bool { return it.Kind == srd.Armor && it.Weight <= h.Calling().Armor })
	replace(h.Shield, &g.Shield, func(it srd.Item) bool { return it.Kind == srd.Shield })
	replace(h.Weapon, &g.Weapon, func(it srd.Item) bool { return it.Kind == srd.Weapon && (!it.TwoHands || g.Shield == "") })
}

// heroNamed finds the one hero whom a name, a part of it or a class means. It never guesses.
func (v scene) heroNamed(name string) (*state.Hero, error) {
	id := words.ID(name)
	found := filter(v.heroes(), func(h *state.Hero) bool { return h.Name == name })
	if len(found) == 0 {
		found = filter(v.heroes(), func(h *state.Hero) bool { return words.ID(h.Name) == id })
	}
	if len(found) == 0 {
		found = filter(v.heroes(), func(h *state.Hero) bool { return id == "" || id == h.Class || slices.Contains(words.Split(h.Name), id) })
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("name one of the party: %s", words.List(each(v.heroes(), func(h *state.Hero) string { return h.Name }), "or"))
	}
	return found[0], nil
}

// portable reports whether an item means the same in another campaign.
func (v scene) portable(id string) bool {
	_, known := v.Rules.Items[id]
	return known && !v.storyItem(id)
}

// shareOf divides what the party holds in common, so that the shares add up to the whole.
func (v scene) shareOf(h *state.Hero) *Gear {
	heroes := v.heroes()
	g := &Gear{Weapon: h.Weapon, Armor: h.Armor, Shield: h.Shield, Pack: map[string]int{}, Gold: v.s.Purse(h.Name)}
	for _, id := range v.packIDs() {
		owners := filter(heroes, func(h *state.Hero) bool { return slices.Contains(slices.Concat(h.Calling().Kits...), id) })
		if len(owners) == 0 {
			owners = heroes
		}
		if n := portion(v.s.Pack[id]-v.s.InUse(id), owners, h); n > 0 {
			g.Pack[id] = n
		}
	}
	return g
}

// portion is a hero's part of n things dealt out in turn.
func portion(n int, among []*state.Hero, h *state.Hero) int {
	i := slices.Index(among, h)
	if i < 0 {
		return 0
	}
	return (n + len(among) - 1 - i) / len(among)
}

// YAML is a character that came from ParseHero or a campaign, as ParseHero reads it.
func (c Character) YAML() string {
	var b strings.Builder
	fmt.Fprintf(&b, "name: %s\nclass: %s\nlevel: %d\n", strconv.Quote(c.Name), c.Class, srd.LevelFor(c.XP))
	if c.XP > srd.XPFor(srd.LevelFor(c.XP)) {
		fmt.Fprintf(&b, "xp: %d\n", c.XP)
	}
	if c.Scores != nil {
		b.WriteString("scores:\n")
		for i, ability := range srd.Abilities() {
			fmt.Fprintf(&b, "  %s: %d\n", ability, c.Scores[i])
		}
	}
	if len(c.Skills) > 0 {
		fmt.Fprintf(&b, "skills: [%s]\n", strings.Join(c.Skills, ", "))
	}
	if c.Gear == nil {
		return b.String()
	}
	for _, worn := range [][2]string{{"weapon", c.Gear.Weapon}, {"armor", c.Gear.Armor}, {"shield", c.Gear.Shield}} {
		if worn[1] != "" {
			fmt.Fprintf(&b, "%s: %s\n", worn[0], worn[1])
		}
	}
	if len(c.Gear.Pack) > 0 {
		b.WriteString("pack:\n")
	}
	for _, id := range slices.Sorted(maps.Keys(c.Gear.Pack)) {
		fmt.Fprintf(&b, "  %s: %d\n", id, c.Gear.Pack[id])
	}
	fmt.Fprintf(&b, "gold: %d\n", c.Gear.Gold)
	return b.String()
}
