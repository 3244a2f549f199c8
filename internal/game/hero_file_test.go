package game

import (
	"reflect"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/srd"
)

const korga = `name: Korga the Red
class: barbarian
level: 4
scores: {strength: 18, dexterity: 12, constitution: 16, intelligence: 9, wisdom: 10, charisma: 13}
skills: [survival, animal-handling]
weapon: battleaxe
shield: shield
pack: {potion-of-healing: 2, rope: 1}
gold: 40
`

func parseHero(t *testing.T, yaml string) Character {
	t.Helper()
	c, err := ParseHero("h.yaml", []byte(yaml), srd.Starter())
	if err != nil {
		t.Fatalf("%v, in\n%s", err, yaml)
	}
	return c
}

func TestAHeroComesBackTheSame(t *testing.T) {
	for _, class := range srd.ClassNames() {
		for level := 1; level <= srd.MaxLevel; level++ {
			hero := Character{Name: `Zoë "#1": 100%`, Class: class, Second: "constitution", Kit: 2, XP: srd.XPFor(level) + 7}
			first := sit(t, adventure.Bundled(), Setup{Party: []Character{hero}})
			second := sit(t, adventure.Bundled(), Setup{Party: []Character{parseHero(t, first.do("/hero").Text)}})
			if was, is := marshal(t, first.s), marshal(t, second.s); was != is {
				t.Errorf("exported\n%s\nimported\n%s", was, is)
			}
		}
	}
}

func TestAPartysSharesAddUpAndTheStoryKeepsItsOwn(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Party: ReadyMade()})
	tb.s.Gold = 61
	pack := marshal(t, tb.s.Pack)
	tb.s.Pack["vigil-roll"] = 1
	tb.expect("/hero", "Brenna, Fitch, Ysolde or Quill")
	tb.expect("/hero brenna", "stay in it: Vigil Roll")
	party := each(ReadyMade(), func(c Character) Character { return parseHero(t, tb.do("/hero "+c.Name).Text) })
	if again := sit(t, adventure.Bundled(), Setup{Party: party}); again.s.Gold != 61 || marshal(t, again.s.Pack) != pack {
		t.Errorf("%d gold and %v, want 61 and %s", again.s.Gold, again.s.Pack, pack)
	}
}

func TestAHeroWhoLeavesTheStorysWeaponTakesUpAnother(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	tb.s.Pack["wardens-blade"] = 1
	tb.s.Pack["greatsword"] = 1 // dearer, but the shield needs a hand
	tb.s.Party[0].Weapon = "wardens-blade"
	gear := parseHero(t, tb.do("/hero").Text).Gear
	if gear.Weapon != "longsword" || gear.Shield != "shield" || gear.Pack["longsword"] != 0 || gear.Pack["greatsword"] != 1 {
		t.Errorf("got %+v", gear)
	}
}

func TestHeroFilesAsPeopleWriteThem(t *testing.T) {
	loose := "\uFEFFName: Korga  the Red\r\nCLASS: Barbarian\r\n\r\nXP: 2700\r\nScores: {STR: 18, Dex: 12, con: 16, int: 9, wis: 10, cha: 13}\r\n" +
		"skills: Survival, Animal Handling\r\nweapon: Battle Axe\r\narmor: none\r\nshield: yes\r\npack: [Potion of Healing, rope, potion_of_healing]\r\ngold: '40'\r\n"
	if got, want := parseHero(t, loose), parseHero(t, korga); !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%swant\n%s", got.YAML(), want.YAML())
	}
}

func TestHeroFileErrors(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"barbarian", "barbrian", `h.yaml:2: class: "barbrian" is no class; did you mean "barbarian"?`},
		{"barbarian", "druid", "use fighter, rogue"},
		{"name: Korga the Red", "", "name: this key is required"},
		{"level: 4", "level: 6", `h.yaml:3: level: "6" is not a whole number from 1 to 5`},
		{"level: 4", "level: 4\nxp: 10", "h.yaml:4: xp: 10 is level 1, not 4"},
		{"level", "levvel", `did you mean "level"?`},
		{"wisdom: 10", "wisdom: 30", "wisdom: \"30\" is not a whole number from 3 to 20"},
		{", wisdom: 10", "", "wisdom is missing"},
		{"survival", "arcana", "h.yaml:5: skills: a barbarian cannot take arcana"},
		{"survival", "survival, athletics, nature, stealth", "chooses 4 skills, and here are 5"},
		{"battleaxe", "greataxe", "h.yaml:7: shield: the greataxe takes both hands"},
		{"battleaxe", "rope", `"rope" is no weapon`},
		{"shield: shield", "armor: plate armor", "not trained to wear plate-armor"},
		{"rope: 1", "vigil-roll: 1", `"vigil-roll" is no item`},
		{"rope: 1", "shield: 99", "99 of each"},
		{"40", "-1", "gold:"},
		{korga, "- a list", "expected a hero"},
		{"40", strings.Repeat("4", maxHeroBytes), "limited to 16 KB"},
	} {
		_, err := ParseHero("h.yaml", []byte(strings.Replace(korga, c.old, c.new, 1)), srd.Starter())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gave %v, want %q", c.new, err, c.want)
		}
	}
}

func TestRecruitingAndDismissing(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Seed: 7})
	tb.expect("/dismiss Brenna", "whole party")
	pack := marshal(t, tb.s.Pack)
	tb.expect("/recruit fighter", "Corin the fighter joins")
	tb.expect("/recruit bard corin", "name of their own")
	tb.expect("/dismiss fighter", "Brenna or Corin")
	tb.expect("/dismiss corin", "Corin leaves the party, with the longsword")
	if len(tb.s.Party) != 1 || tb.s.Gold != 15 || marshal(t, tb.s.Pack) != pack || tb.s.Party[0].Weapon != "longsword" {
		t.Errorf("left behind: %s", marshal(t, tb.s))
	}
	before := marshal(t, tb.s)
	tb.expect("/recruit {name: Sly, class: rogue, pack: vigil roll}", "belongs to this adventure")
	if marshal(t, tb.s) != before {
		t.Error("a refused hero changed the state")
	}
	tb.expect("/recruit "+korga, "Korga the Red is level 1 here")
	if got := tb.s.Party[1].Scores[0]; got != 16 {
		t.Errorf("Strength is %d without the rise of level 4", got)
	}
	tb.do("north", "north", "attack the looters")
	tb.expect("/dismiss Korga", "not during a fight")
}

// Whatever the parser accepts must begin a campaign, and be written back as it was read.
func FuzzParseHero(f *testing.F) {
	f.Add(korga)
	f.Add("{name: A, class: bard, xp: 7000, pack: [lute, lute], skills: arcana}")
	g := New(adventure.FromPremise(""), srd.Starter())
	f.Fuzz(func(t *testing.T, yaml string) {
		c, err := ParseHero("h.yaml", []byte(yaml), srd.Starter())
		if err != nil {
			return
		}
		opening, err := g.Begin(Setup{Party: []Character{c}})
		if err != nil {
			t.Fatal(err)
		}
		if err := g.Check(opening.State); err != nil {
			t.Fatal(err)
		}
		if again := parseHero(t, c.YAML()); again.YAML() != c.YAML() {
			t.Fatalf("wrote\n%sand read\n%s", c.YAML(), again.YAML())
		}
	})
}
