package game

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// arrange numbers a plan's steps, and puts them as they are played. In a fight
// that is by the heroes' turns, in whatever order the player named them.
func (v scene) arrange(steps []Step) []Step {
	var arranged []Step
	last := v.actor().Name
	for i, step := range steps {
		step.number = i + 1
		if v.s.Combat != nil && isEveryone(step.Actor) {
			step.Actor = last
		}
		last = step.Actor
		if n := len(arranged) - 1; n >= 0 {
			if blow, one := v.oneBlow(arranged[n], step); one {
				arranged[n] = blow
				continue
			}
		}
		arranged = append(arranged, step)
	}
	if v.s.Combat == nil {
		return arranged
	}
	turns := v.turnsAhead()
	wait := func(step Step) int {
		if h := v.heroCalled(step.Actor); h != nil {
			return slices.Index(turns, h.Name)
		}
		return -1 // so that an unknown actor is refused at once
	}
	slices.SortStableFunc(arranged, func(a, b Step) int { return wait(a) - wait(b) })
	return arranged
}

// turnsAhead is one round of the fight, from the present turn.
func (v scene) turnsAhead() []string {
	c := v.s.Combat
	return slices.Concat(c.Order[c.Turn:], c.Order[:c.Turn])
}

// oneBlow joins an attack to a neighboring step that is a way of making it,
// such as a smite, and so would attack by itself.
func (v scene) oneBlow(attack, manner Step) (Step, bool) {
	if manner.Kind == "attack" {
		attack, manner = manner, attack
	}
	spell, isSpell := keyOf(v.Rules.Spells, manner.Name)
	strikes := (manner.Kind == "spell" && isSpell && v.Rules.Spells[spell].OnHit) ||
		(manner.Kind == "feature" && words.ID(manner.Name) == "reckless-attack")
	if attack.Kind != "attack" || !strikes || v.heroCalled(attack.Actor) != v.heroCalled(manner.Actor) {
		return Step{}, false
	}
	manner.Target = cmp.Or(attack.Target, manner.Target)
	manner.weapon = attack.Name
	manner.Text = cmp.Or(attack.Text, manner.Text)
	manner.OnSuccess = slices.Concat(manner.OnSuccess, attack.OnSuccess)
	return manner, true
}

// overtaken adapts a step to what the steps before it have done to the fight as
// it was. A blow at a foe who has fallen goes to another. It reports false for a
// step that can no longer be played.
func (v scene) overtaken(step Step, was scene) (Step, bool) {
	down := func(h *state.Hero) bool { return h != nil && h.HP == 0 }
	if down(v.heroCalled(step.Actor)) && !down(was.heroCalled(step.Actor)) {
		return step, false
	}
	fell := func(name string) bool {
		before := was.foeNamed(name)
		now := v.foeNamed(name) // nil if the party has fled into another fight
		return before != nil && before.HP > 0 && (now == nil || now.HP == 0)
	}
	switch {
	case fell(step.Target) && step.isBlow():
		return Step{Kind: step.Kind, Actor: step.Actor, Name: step.Name, Count: step.Count, number: step.number, weapon: step.weapon}, true
	case fell(step.Target):
		return step, false
	}
	return step, !slices.ContainsFunc(slices.Concat(step.OnSuccess, step.OnFailure), func(e Effect) bool { return e.acts() && fell(e.Target) })
}

// closedSince reports whether a step is a written choice that was open, and that
// the steps before it have closed. The model could not know, so that is no error.
func (v scene) closedSince(step Step, was scene) bool {
	is := func(o offer) bool { return words.ID(o.Do) == words.ID(cmp.Or(step.Name, step.Target)) }
	return step.Kind == "choice" && slices.ContainsFunc(was.offers(), is) && !slices.ContainsFunc(v.written(), is)
}

// isBlow reports whether the rules would play the step as well on one foe as on another.
func (s Step) isBlow() bool {
	return slices.Contains([]string{"attack", "shove", "grapple", "spell", "feature"}, s.Kind)
}

// deed names a step for the player, as in "Pip attacking the second looter". It holds none of its results.
func (v scene) deed(step Step) string {
	target := step.Target
	if f := v.foeNamed(target); f != nil {
		target = f.Name
	}
	with := func(word, object string) string {
		if object == "" {
			return ""
		}
		return word + object
	}
	thing := cmp.Or(step.Name, target)
	var what string
	switch step.Kind {
	case "move":
		what = "going to " + thing
		if slices.Contains(adventure.Ways(), words.ID(thing)) {
			what = "going " + thing
		}
	case "choice":
		what = `trying "` + thing + `"`
	case "talk":
		what = "talking" + with(" to ", target)
	case "look":
		what = "looking" + cmp.Or(with(" at ", target), " around")
	case "give":
		what = "giving " + step.Name + with(" to ", target)
	case "spell":
		what = "casting " + step.Name + with(" on ", target)
	case "feature", "use":
		what = "using " + thing
	case "attack", "shove", "grapple", "stabilize":
		what = gerund(step.Kind) + with(" ", target)
	case "buy", "sell", "take", "drop", "equip", "unequip":
		what = gerund(step.Kind) + with(" ", thing)
	case "answer", "rest", "parley", "hide", "dodge", "flee", "surrender":
		what = gerund(step.Kind)
	default:
		what = "trying something" + with(" on ", target)
	}
	if h := v.heroCalled(step.Actor); h != nil && len(v.s.Party) > 1 {
		return h.Name + " " + what
	}
	return what
}

func gerund(verb string) string {
	switch verb {
	case "drop", "equip", "unequip":
		return verb + "ping"
	case "flee":
		return "fleeing"
	}
	return strings.TrimSuffix(verb, "e") + "ing"
}
