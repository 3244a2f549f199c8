package game

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/srd"
)

// bout is a fight that has just begun, with heroes of the given classes.
func bout(t *testing.T, level int, foes string, classes ...string) *table {
	t.Helper()
	party := each(classes, func(class string) Character { return Character{Class: class} })
	tb := sit(t, arena(t, level, foes), Setup{Seed: 11, Party: party})
	tb.do("north")
	return tb
}

// untilRoll repeats an input until it gives a roll with the label, which it returns.
func (tb *table) untilRoll(input, label string) dice.Roll {
	tb.Helper()
	for range 40 {
		for i := range tb.s.Party {
			tb.s.Party[i].HP = tb.s.Party[i].MaxHP
		}
		for _, roll := range tb.do(input).Rolls {
			if strings.Contains(roll.Label, label) {
				return roll
			}
		}
	}
	tb.Fatalf("%q never rolled %q", input, label)
	return dice.Roll{}
}

func (tb *table) wantRoll(input, label string, notations ...string) {
	tb.Helper()
	if roll := tb.untilRoll(input, label); !slices.Contains(notations, roll.Notation) {
		tb.Errorf("%q rolled %s, want one of %v", input, roll, notations)
	}
}

func (tb *table) wantUses(feature string, want int) {
	tb.Helper()
	if left, _ := tb.s.Party[0].Feature(feature); left != want {
		tb.Errorf("%s has %d uses left, want %d", feature, left, want)
	}
}

func TestTheNumbersOfEachNewClass(t *testing.T) {
	for _, c := range []struct {
		class string
		level int
		want  []string
	}{
		{"barbarian", 1, []string{"14/14 hit points, armor class 14", "Greataxe +5, 1d12+3", "Rage 2/2"}},
		{"barbarian", 5, []string{"50/50", "Greataxe +7, 1d12+4", "Rage 3/3", "Nature +2", "Extra Attack"}},
		{"ranger", 1, []string{"12/12 hit points, armor class 15", "Longbow +5", "Favored Enemy 2/2", "slots 2/2 of level 1\n"}},
		{"ranger", 4, []string{"Longbow +8", "Survival +6", "slots 3/3 of level 1\n"}},
		{"paladin", 1, []string{"12/12 hit points, armor class 18", "Lay On Hands 5/5"}},
		{"paladin", 5, []string{"armor class 19", "Lay On Hands 25/25", "4/4 of level 1, 2/2 of level 2\n"}},
		{"bard", 1, []string{"10/10 hit points, armor class 13", "Bardic Inspiration 3/3", "Persuasion +5"}},
		{"bard", 5, []string{"Bardic Inspiration 4/4", "Persuasion +10", "Investigation +4", "2/2 of level 3"}},
	} {
		sheet := sit(t, arena(t, c.level, "pell"), Setup{Party: []Character{{Class: c.class}}}).do("/sheet").Text
		for _, want := range c.want {
			if !strings.Contains(sheet, want) {
				t.Errorf("no %q in\n%s", want, sheet)
			}
		}
	}
}

func TestTheBarbarian(t *testing.T) {
	tb := bout(t, 3, "pell", "barbarian")
	if r := tb.do("I rage and charge the pell"); !tb.s.Party[0].Has("raging") || r.Rolls[0].Label != "Korga attacks the pell" {
		t.Fatal(r.Text)
	}
	tb.expect("Use Rage", "already raging")
	tb.wantRoll("attack", "Greataxe damage", "1d12+5", "2d12+5")
	tb.wantRoll("attack", "Club damage, halved by Rage", "(1d4)/2", "(2d4)/2")
	tb.wantRoll("I swing recklessly", "Korga attacks", "2d20kh1+5")
	tb.wantRoll("I swing recklessly", "pell attacks", "2d20kh1+2")
	tb.wantRoll("Use Reckless Attack", "Greataxe damage", "1d12+2d6+5", "2d12+4d6+5")
	tb.wantRoll("attack", "Korga attacks", "1d20+5")
	tb.wantRoll("hide", "Stealth", "2d20kh1+3")
	for tb.s.Combat != nil {
		tb.do("Flee")
	}
	tb.do("I ask about the rage of the pell")
	tb.wantUses("rage", 2)
	tb.do("I fly into a rage", "take a short rest")
	tb.wantUses("rage", 2)
	tb.do("take a long rest")
	tb.wantUses("rage", 3)
}

func TestTheRanger(t *testing.T) {
	tb := bout(t, 3, "skeleton, pell", "ranger")
	tb.expect("cast hunter's mark on the skeleton", "weak to bludgeoning")
	for tb.s.Foe("skeleton-1").HP > 0 {
		tb.untilRoll("I shoot", "attacks the skeleton")
	}
	tb.wantRoll("I shoot", "Hunter's Mark damage", "1d6", "2d6")
	tb.wantRoll("I shoot", "Longbow damage", "1d8+1d8+3", "2d8+2d8+3")
	tb.wantUses("favored-enemy", 1)
	if slots := tb.s.Party[0].Slots(1); slots != 3 {
		t.Errorf("%d slots are left", slots)
	}
	tb.wantRoll("cast ensnaring strike", "Strength save", "1d20")
}

func TestThePaladin(t *testing.T) {
	tb := bout(t, 3, "pell", "paladin")
	tb.s.Party[0].HP -= 9
	wound := tb.s.Party[0].MaxHP - tb.s.Party[0].HP
	tb.expect("I use lay on hands", fmt.Sprintf("regain %d hit points", wound))
	tb.wantUses("lay-on-hands", 15-wound)
	tb.expect("cast divine smite", "bonus action")
	tb.wantRoll("use sacred weapon and attack", "Gawen attacks", "1d20+7")
	for _, slots := range []int{3, 2} { // the first is free, and a miss costs nothing
		tb.wantRoll("I smite the pell", "Divine Smite damage", "2d8", "4d8")
		if got := tb.s.Party[0].Slots(1); got != slots {
			t.Errorf("%d slots are left, want %d", got, slots)
		}
	}
	tb.do("cast divine favor")
	tb.wantRoll("attack", "Divine Favor damage", "1d4", "2d4")

	bout(t, 5, "ghoul, ghoul", "paladin").wantRoll("Cast Divine Smite", "Divine Smite damage", "2d8+1d8", "4d8+2d8")
}

func TestTheBard(t *testing.T) {
	tb := bout(t, 2, "pell", "bard")
	tb.expect("Use Bardic Inspiration", "needs a companion")
	tb.wantRoll("/roll arcana", "Arcana", "1d20+2") // Intelligence, and half the proficiency bonus
	tb.wantRoll("cast vicious mockery", "Vicious Mockery damage", "1d6")
	for i := 0; !strings.Contains(marshal(t, tb.do("cast vicious mockery").Rolls), "2d20kl1+2"); i++ {
		if i > 20 {
			t.Fatal("mockery never gave disadvantage")
		}
	}

	tb = bout(t, 5, "pell, pell", "bard", "fighter")
	for tb.g.View(tb.s).Acting != "Linnet" {
		tb.do("Dodge")
	}
	tb.expect("I inspire Brenna", "Brenna stands taller")
	tb.wantRoll("hide", "with Bardic Inspiration", "1d20+1d8+1")
	tb.s.Party[0].Used = nil
	tb.wantRoll("attack", "with Cutting Words", "1d20-1d8+2")
}

// Each hint of each class must do something, and leave a state that is the fold of its changes.
func TestUncannyDodgeHalvesOneHitARound(t *testing.T) {
	tb := bout(t, 5, "tough, tough, tough, tough, tough", "rogue")
	roundsOfSeveralHits := 0
	for range 12 {
		tb.s.Party[0].HP = tb.s.Party[0].MaxHP
		hits := filter(tb.do("dodge").Rolls, func(r dice.Roll) bool { return strings.Contains(r.Label, "damage") })
		halved := filter(hits, func(r dice.Roll) bool { return strings.Contains(r.Label, "Uncanny Dodge") })
		if len(halved) != min(len(hits), 1) {
			t.Fatalf("%d of these are halved: %v", len(halved), hits)
		}
		if len(hits) > 1 {
			roundsOfSeveralHits++
		}
	}
	if roundsOfSeveralHits == 0 {
		t.Error("no round had two hits")
	}
}

func TestPrayerOfHealingAddsNoModifier(t *testing.T) {
	for spell, want := range map[string]string{"Prayer of Healing": "2d8", "Cure Wounds": "2d8+2"} {
		tb := sit(t, arena(t, 5, "tough"), Setup{Party: []Character{{Class: "paladin"}}})
		tb.s.Party[0].HP = 1
		if rolls := tb.do("cast " + spell).Rolls; len(rolls) != 1 || rolls[0].Notation != want {
			t.Errorf("%s rolled %v, want %s", spell, rolls, want)
		}
	}
}

func TestEveryClassFightsByHints(t *testing.T) {
	for _, class := range srd.ClassNames()[4:] {
		for level := 1; level <= srd.MaxLevel; level++ {
			tb := bout(t, level, "pell, skeleton, wolf", class, class, "fighter")
			tried := map[string]int{}
			for turn := 0; turn < 40 && tb.s.Combat != nil; turn++ {
				hints := filter(tb.g.Hints(tb.s), func(h string) bool { return h != "Flee" })
				hint := slices.MinFunc(hints, func(a, b string) int { return tried[a] - tried[b] })
				tried[hint]++
				thrown := tb.s.Dice
				r := tb.do(hint)
				if len(r.Changes) == 0 {
					t.Errorf("level %d %s: %q did nothing: %s", level, class, hint, r.Text)
				}
				for _, roll := range r.Rolls {
					if want := expr(roll.Notation).Roll(tb.s.Seed, thrown); want.Total != roll.Total {
						t.Errorf("%s is not the seed's %s", roll, want)
					}
					thrown += int64(len(roll.Dice))
				}
			}
			folded, err := tb.g.Fold(nil, reread(t, tb.log))
			if err != nil || marshal(t, folded) != marshal(t, tb.s) {
				t.Errorf("level %d %s: the fold differs: %v", level, class, err)
			}
		}
	}
}

func TestHealingAndOpportunityAttacksAreCombat(t *testing.T) {
	for _, input := range []string{"I cast cure wounds on myself", "healing word on myself", "I take an opportunity attack"} {
		tb := sit(t, adventure.Bundled(), Setup{Party: []Character{{Class: "cleric"}}})
		if r := tb.do(input); r.Intent != "combat" {
			t.Errorf("%q is %s", input, r.Intent)
		}
	}
}
