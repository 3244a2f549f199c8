package game

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/game/adventure"
)

// facing starts the causeway's fight with the heroes first, in the party's order, at level 2.
func facing(t *testing.T, seed int64, party ...Character) *table {
	tb := sit(t, adventure.Bundled(), Setup{Seed: seed, Party: party, Settings: Settings{Difficulty: "story"}})
	tb.do("north", "north")
	start := tb.g.newTurn(tb.s, "")
	start.award(300)
	start.startWritten(start.threats()[0])
	tb.s = start.finish().State
	v := scene{tb.g.world, tb.s}
	tb.s.Combat.Order = v.heroNames()
	for _, f := range v.foes() {
		tb.s.Combat.Order = append(tb.s.Combat.Order, f.ID)
	}
	tb.s.Combat.Turn = 0
	return tb
}

func TestEachHeroActsInTurnWhateverBefellTheLast(t *testing.T) {
	missed := 0
	for seed := range int64(12) {
		tb := facing(t, seed, pair()...)
		tb.s.Foe("looter-1").HP = 1
		r := tb.rule(`{"kind":"attack","actor":"Pip","target":"looter-1"}`, `{"kind":"attack","actor":"Brakka","target":"looter-1"}`)
		target := "second"
		if !*r.Rolls[0].Success {
			missed++
			target = "first"
		}
		if r.Rolls[0].Label != "Brakka attacks the first looter" || !strings.Contains(marshal(t, r.Rolls), "Pip attacks the "+target) || strings.Contains(r.Prompt, "Not done") {
			t.Errorf("got %s", marshal(t, r))
		}
	}
	if missed == 0 || missed == 12 {
		t.Errorf("the first blow missed %d times of 12", missed)
	}
}

func TestAWayOfAttackingAndItsAttackAreOneBlow(t *testing.T) {
	const attack = `{"kind":"attack","target":"looter-2","name":%q}`
	for class, steps := range map[string][]string{
		"barbarian": {`{"kind":"feature","name":"Reckless Attack"}`, fmt.Sprintf(attack, "handaxe")},
		"paladin":   {fmt.Sprintf(attack, ""), `{"kind":"spell","name":"Divine Smite"}`},
	} {
		tb := facing(t, 1, Character{Name: "Ash", Class: class})
		r := tb.rule(steps...)
		if r.Rolls[0].Label != "Ash attacks the second looter" || strings.Contains(r.Prompt, "Not done") {
			t.Errorf("got %s", marshal(t, r))
		}
		if class == "barbarian" && (tb.s.Party[0].Weapon != "handaxe" || !strings.Contains(r.Text, "caution")) {
			t.Errorf("with the %s, got %s", tb.s.Party[0].Weapon, r.Text)
		}
	}
}

func TestWhatIsNotDoneIsNamedInPlainWords(t *testing.T) {
	tb := facing(t, 1, append(pair(), Character{Name: "Mirt", Class: "wizard"})...)
	r := tb.rule(`{"kind":"dodge"}`, `{"kind":"spell","actor":"Mirt","name":"Fire Bolt","target":"looter-2"}`)
	if !strings.Contains(r.Prompt, "Not done: Mirt casting Fire Bolt on the second looter.") {
		t.Errorf("got %q", r.Prompt)
	}
	if r := tb.rule(`{"kind":"choice","name":"Pay the toll"}`, `{"kind":"attack","actor":"Mirt"}`); strings.Contains(r.Prompt, "Not done") {
		t.Errorf("after the fight, got %q", r.Prompt)
	}
}

func TestAChoiceThatAnEarlierStepClosedIsPassedOver(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	r := tb.rule(`{"kind":"move","target":"The Dry Heron"}`, `{"kind":"choice","name":"Buy Tam a drink"}`,
		`{"kind":"choice","name":"Ask Tam about the flood"}`, `{"kind":"buy","name":"rope"}`)
	if tb.s.Pack["rope"] != 1 || !strings.Contains(r.Prompt, `Not done: trying "Ask Tam about the flood".`) {
		t.Errorf("got %s", marshal(t, r))
	}
}

func TestTheModelIsToldWhatTakesNoStep(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Party: pair()})
	for _, p := range powers() {
		if name := tb.g.world.Rules.Topics[p.id].Name; !strings.Contains(Instructions, name) {
			t.Errorf("the instructions leave out %s", name)
		}
	}
	for step, want := range map[string]string{
		`{"kind":"feature","actor":"Pip","name":"Sneak Attack"}`:                  "applies by itself",
		`{"kind":"give","actor":"Brakka","target":"Pip","name":"gold","count":5}`: "cannot hand each other gold",
	} {
		if _, err := tb.g.ReadPlan(tb.s, "", step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}

func TestAStuntCanOpenAFight(t *testing.T) {
	felled := 0
	for seed := range int64(6) {
		tb := sit(t, adventure.Bundled(), Setup{Seed: seed, Settings: Settings{Difficulty: "story"}})
		tb.do("north", "north")
		r := tb.rule(changing(`{"change_type":"condition_add","target":"Looter","value":"prone"}`))
		if tb.s.Combat == nil {
			t.Fatalf("got %s", marshal(t, r))
		}
		felled += strings.Count(r.Text, "looter is prone")
	}
	if felled == 0 {
		t.Error("the stunt never worked")
	}
}

func TestCaptivesAreNotSentBack(t *testing.T) {
	tb := facing(t, 1, pair()...)
	r := tb.rule(`{"kind":"surrender","on_success":[{"change_type":"place","value":"The Pit"}]}`)
	if strings.Contains(r.Text, "sent back") || tb.s.Places[0].At != "causeway" || tb.s.Location != tb.s.Places[0].ID {
		t.Errorf("got %s", marshal(t, r))
	}
}

func TestLayOnHandsSpendsWhatIsRuled(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Party: []Character{{Name: "Ash", Class: "paladin"}}})
	r := tb.rule(changing(`{"change_type":"hp","value":-4}`), `{"kind":"feature","name":"Lay On Hands","target":"Ash","count":2}`)
	if !strings.Contains(r.Text, "You regain 2") {
		t.Errorf("got %s", r.Text)
	}
}

func TestAnUnarmedHeroWieldsAWeaponPickedUp(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Party: []Character{{Name: "Ash", Class: "ranger"}}})
	tb.rule(`{"kind":"drop","name":"longbow"}`, `{"kind":"take","name":"longbow"}`)
	if tb.s.Party[0].Weapon != "longbow" {
		t.Errorf("Ash wields %q", tb.s.Party[0].Weapon)
	}
}

func TestTheBriefHoldsWhatARulingNeeds(t *testing.T) {
	tb := facing(t, 1, pair()...)
	tb.s.Foe("looter-1").HP = 0
	brief := tb.g.Brief(tb.s, "")
	for _, want := range []string{"Experience: 300\n", "Chapel Key", "Brakka, Pip, looter-2"} {
		if !strings.Contains(brief, want) {
			t.Errorf("%q is not in %s", want, brief)
		}
	}
}
