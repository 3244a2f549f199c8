package game

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// engage starts the fight that a blow needs, and returns the foe that it is aimed
// at. It returns nil if the blow cannot fall, as when others are quicker.
func (t *turn) engage(target string, h *state.Hero) (*state.Foe, error) {
	if t.s.Combat == nil {
		return t.openFight(target, h)
	}
	if target == "" {
		t.aim("")
		return t.target(), nil
	}
	f := t.foeNamed(target)
	switch {
	case f == nil:
		return nil, errors.New("the target must be " + words.List(each(t.foes(), func(f *state.Foe) string { return f.ID }), "or"))
	case f.HP == 0:
		t.refuse("%s is already down.", f.Name)
		return nil, nil
	}
	return f, nil
}

func (t *turn) openFight(target string, h *state.Hero) (*state.Foe, error) {
	if p, peaceful := t.personNamed(target); peaceful {
		t.aim(intent.Attack, p.Name)
		t.provoke()
	} else if f, waits := t.threatAt(target); waits {
		t.startWritten(f)
	} else {
		return nil, errors.New("the target must be a person or the foes who are here: for a thing use a check step, and for new foes a foe change")
	}
	if t.s.Combat == nil {
		return nil, nil
	}
	if t.actor() != h {
		t.r.Success = false
		t.say("%s has yet to strike.", h.Name)
		return nil, nil
	}
	return cmp.Or(t.foeNamed(target), t.foes()[0]), nil
}

// waitingVictim returns the foes, not yet in a fight, whom a step would hurt or hinder.
func (v scene) waitingVictim(step Step) (target string, found bool) {
	if v.s.Combat != nil {
		return "", false
	}
	for _, e := range each(step.OnSuccess, tidy) {
		_, waits := v.threatNamed(e.Target)
		if waits && v.heroCalled(e.Target) == nil && (e.Type == state.HP || e.Type == state.ConditionAdd) {
			return e.Target, true
		}
	}
	return "", false
}

// threatAt returns the waiting foes that a target names. With no target, they are the first.
func (v scene) threatAt(target string) (adventure.Fight, bool) {
	if threats := v.threats(); target == "" && len(threats) > 0 {
		return threats[0], true
	}
	return v.threatNamed(target)
}

func (t *turn) attackStep(step Step, h *state.Hero) error {
	weapons := filter(t.packIDs(), func(id string) bool { return t.item(id).Kind == srd.Weapon })
	said := words.Split(step.Name)
	if step.Kind == "attack" && step.Name != "" && t.findItem(said, weapons) == "" && !mentioned(said, "unarmed") {
		return fmt.Errorf("the name must be empty, unarmed, or one of %q: rule on any other blow with a check step", each(weapons, t.itemName))
	}
	f, err := t.engage(step.Target, h)
	if f == nil {
		return err
	}
	if step.Kind != "attack" {
		t.aim(intent.Shove, step.Kind, f.Name, f.ID)
		t.shove(h)
		return nil
	}
	if mentioned(said, "unarmed") {
		step.Name = "unarmed punch" // or a wizard would cast a cantrip
	}
	t.aim(intent.Attack, step.Name, f.Name, f.ID)
	t.attack(h)
	return nil
}

func (t *turn) spellStep(step Step, h *state.Hero) error {
	s, known := named(step.Name, t.spells(h), func(s srd.Spell) []string { return []string{s.Name} })
	if !known {
		return fmt.Errorf("%s's spells are %q", h.Name, each(t.spells(h), func(s srd.Spell) string { return s.Name }))
	}
	level := ""
	if step.Count > s.Level {
		level = "level " + strconv.Itoa(step.Count)
	}
	t.aim(intent.Cast, level)
	if !t.affords(h, s) {
		t.refuse("%s has no spell slot left for %s. A long rest restores them.", h.Name, s.Name)
		return nil
	}
	if t.leftToRuling(s, step.Target) {
		return t.castFreely(step, h, s)
	}
	return t.byRule(step, h, func() error {
		target := ""
		if ally := t.heroCalled(step.Target); ally != nil {
			target = ally.Name
		} else if step.Target != "" && isEveryone(step.Target) && s.Targets == 0 {
			target = h.Name
		}
		if s.Hostile() || s.OnHit {
			f, err := t.engage(step.Target, h)
			if f == nil {
				return err
			}
			target = f.Name + " " + f.ID
		}
		t.aim(intent.Cast, level, target, step.weapon)
		t.cast(h, s)
		return nil
	})
}

// leftToRuling reports whether the rules have no numbers for this use of a spell:
// it has none at all, or it is cast at a thing or at someone outside the party.
func (t *turn) leftToRuling(s srd.Spell, target string) bool {
	_, isPerson := t.personNamed(target)
	_, isThreat := t.threatAt(target)
	switch {
	case s.Revives || s.OnHit || s.Marks || s.Cures != nil || words.ID(s.Name) == "spare-the-dying":
		return false
	case s.Hostile():
		hurtsPerson := isPerson && s.Damage != ""
		return t.s.Combat == nil && !isThreat && !hurtsPerson
	}
	return isPerson || s.Heal+s.Condition == ""
}

func (t *turn) castFreely(step Step, h *state.Hero, s srd.Spell) error {
	if err := t.validate(step, h); err != nil {
		return err // before the slot is spent
	}
	fighting := t.s.Combat != nil
	t.payFor(h, s)
	t.tell(h, "{you} cast{s} %s.", s.Name)
	err := t.attempt(step, h)
	if fighting {
		t.spendAction()
	}
	return err
}

func (t *turn) featureStep(step Step, h *state.Hero) error {
	target := ""
	if ally := t.heroCalled(step.Target); ally != nil {
		target = ally.Name
	}
	// Naming a foe with any other feature would add an attack that was not ruled.
	if words.ID(step.Name) == "reckless-attack" && hasFeature(h, "reckless-attack") {
		f, err := t.engage(step.Target, h)
		if f == nil {
			return err
		}
		target = f.Name + " " + f.ID
	}
	if words.ID(step.Name) == "lay-on-hands" && step.Count > 0 {
		target += " " + strconv.Itoa(step.Count)
	}
	t.aim(intent.Use, "use", step.Name, target, step.weapon)
	if !t.useFeature() {
		usable := each(powers(), func(p power) string { return t.Rules.Topics[p.id].Name })
		return errors.New("the name must be a feature of the actor's among " + words.List(usable, "and") + ": any other applies by itself, so leave it out")
	}
	return nil
}

func (t *turn) stabilizeStep(step Step, h *state.Hero) error {
	patient := t.heroCalled(step.Target)
	if patient == nil || !patient.Dying() {
		return errors.New("the target must be a hero who is dying")
	}
	t.firstAid(h, patient)
	return nil
}

// parleyStep takes the skill from the model, and the difficulty from the adventure.
func (t *turn) parleyStep(step Step, h *state.Hero) error {
	acts := map[string]intent.Act{"": intent.Persuade, "persuasion": intent.Persuade, "deception": intent.Deceive, "intimidation": intent.Intimidate}
	act, social := acts[step.Check]
	if !social {
		return errors.New("the check must be persuasion, deception or intimidation")
	}
	fighting := t.s.Combat != nil
	f, waits := t.threatAt(step.Target)
	if fighting {
		f = t.fight(t.s.Combat.Fight)
	} else if !waits {
		return errors.New("no such foes are here: to sway anyone else, use a talk step with a check")
	}
	step.Check = ""
	return t.byRule(step, h, func() error {
		t.guess.Act = act
		if t.parley(f) && !t.r.Success && fighting {
			t.spendAction()
		}
		return nil
	})
}

func (t *turn) hideStep(_ Step, _ *state.Hero) error {
	if t.s.Combat == nil {
		t.hide()
		return nil
	}
	t.aim(intent.Hide)
	t.fightTurn()
	return nil
}

func (t *turn) dodgeStep(_ Step, _ *state.Hero) error {
	t.aim(intent.Dodge)
	t.fightTurn()
	return nil
}

func (t *turn) fleeStep(_ Step, h *state.Hero) error {
	t.aim(intent.Flee)
	t.flee(h)
	return nil
}

// surrenderStep leaves the party where it is if the ruling takes it somewhere, such as a cell.
func (t *turn) surrenderStep(step Step, _ *state.Hero) error {
	t.surrender(slices.ContainsFunc(step.OnSuccess, func(e Effect) bool { return tidy(e).Type == state.PlaceAdd }))
	return nil
}

// companionTurn plays a companion's turn in a fight, and reports whether it did.
// With no other hero on their feet, the players take the companion over.
func (t *turn) companionTurn(h *state.Hero) bool {
	if !h.Companion || !slices.ContainsFunc(t.standingHeroes(), func(other *state.Hero) bool { return !other.Companion }) {
		return false
	}
	said := t.said
	guess := t.guess
	success := t.r.Success
	before := t.fightClock()
	t.aim(intent.Attack)
	t.attack(h)
	if t.fightClock() == before {
		t.endTurn()
	}
	t.said = said
	t.guess = guess
	t.r.Success = success
	return true
}
