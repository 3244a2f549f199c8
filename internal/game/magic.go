package game

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// spells returns what a hero can cast at their level.
func (v scene) spells(h *state.Hero) []srd.Spell {
	all := each(h.Calling().Spells, func(id string) srd.Spell { return v.Rules.Spells[id] })
	return filter(all, func(s srd.Spell) bool { return s.Level == 0 || h.Calling().Slots(h.Level)[s.Level-1] > 0 })
}

// namedSpell finds a spell among the given. Without the verb "cast", a name of
// one everyday word ("light", "sleep", "shield") is no spell.
func (t *turn) namedSpell(spells []srd.Spell) (srd.Spell, bool) {
	casting := t.guess.Act == intent.Cast || mentioned(t.said, "spell")
	s, score := words.Best(spells, func(s srd.Spell) int {
		switch everyday := len(words.Keys(s.Name)) == 1 && len(s.Name) < 8; {
		case words.Whole(t.said, s.Name) && (casting || !everyday):
			spelled := strings.Contains(strings.Join(t.said, ""), strings.Join(words.Split(s.Name), "")) // "fireball" is near "fire bolt"
			return map[bool]int{true: 200, false: 100}[spelled] + len(s.Name)
		case casting && len(spells) <= len(t.actor().Calling().Spells):
			return words.Score(t.said, s.Name)
		}
		return 0
	})
	return s, score > 0
}

// castSpell reports whether the input was about a spell.
func (t *turn) castSpell() bool {
	h := t.actor()
	all := each(slices.Sorted(maps.Keys(t.Rules.Spells)), func(id string) srd.Spell { return t.Rules.Spells[id] })
	exact, isSpell := t.namedSpell(all)
	for _, caster := range append([]*state.Hero{h}, filter(t.standingHeroes(), t.controls)...) {
		if s, ok := t.namedSpell(t.spells(caster)); ok && (!isSpell || s.Name == exact.Name) && (caster == h || t.s.Combat == nil) {
			t.cast(caster, s)
			return true
		}
	}
	known := each(t.spells(h), func(s srd.Spell) string { return s.Name })
	switch {
	case t.guess.Act != intent.Cast && (!isSpell || t.r.Intent != intent.Combat && t.s.Combat == nil), !isSpell && mentioned(t.said, "line net rope hook glance eye"):
		return false
	case len(known) == 0:
		t.refuse("%s is a %s, and knows no spells.", h.Name, h.Class)
	default:
		t.refuse("%s knows these spells: %s.", h.Name, words.List(known, "and"))
	}
	return true
}

// slotFor returns the slot to spend: the level asked for if there is one, or else the lowest. 0 is none.
func (t *turn) slotFor(h *state.Hero, s srd.Spell) int {
	least := max(s.Level, 1)
	if mentioned(t.said, "level slot upcast") {
		for level, names := range map[int]string{2: "2 2nd second", 3: "3 3rd third"} {
			if mentioned(t.said, names) && h.Slots(level) > 0 {
				least = max(least, level)
			}
		}
	}
	for level := least; level <= len(h.SlotsUsed); level++ {
		if h.Slots(level) > 0 {
			return level
		}
	}
	return 0
}

func (t *turn) cast(h *state.Hero, s srd.Spell) {
	if s.Heal != "" {
		t.r.Intent = intent.Combat // wounds are a part of fighting, whenever they are closed
	}
	if !t.affords(h, s) {
		t.refuse("%s has no spell slot left for %s. A long rest restores them.", h.Name, s.Name)
		return
	}
	if !t.readyToCast(h, s) {
		return
	}
	switch {
	case s.OnHit:
		t.attackWith(h, assault{spell: s})
		return
	case s.Marks:
		t.huntersMark(h, s)
		return
	}
	slot := t.payFor(h, s)
	t.tell(h, "{you} cast{s} %s.", s.Name)
	if s.Hostile() {
		t.harm(h, s, slot)
	} else {
		t.help(h, s, slot)
	}
	if s.Bonus {
		t.spendBonus()
	} else {
		t.spendAction()
	}
}

// freeCasting returns the feature that can pay for a spell in place of a slot, or "".
func (v scene) freeCasting(h *state.Hero, s srd.Spell) string {
	for _, f := range v.features(h) {
		if f.Spell == words.ID(s.Name) && h.Used[f.ID] < f.Uses {
			return f.ID
		}
	}
	return ""
}

// affords reports whether a hero has what casting a spell spends.
func (v scene) affords(h *state.Hero, s srd.Spell) bool {
	slots := h.Slots(s.Level) + h.Slots(s.Level+1) + h.Slots(s.Level+2)
	return s.Level == 0 || slots > 0 || v.freeCasting(h, s) != "" || (s.Marks && h.Has("hunting"))
}

// payFor spends what a spell costs, and returns the level at which it is cast.
func (t *turn) payFor(h *state.Hero, s srd.Spell) int {
	t.rule("spellcasting")
	if s.Level == 0 {
		return 0
	}
	slot := t.slotFor(h, s)
	upcast := slot > s.Level && h.Slots(s.Level) > 0
	if feature := t.freeCasting(h, s); feature != "" && !upcast {
		t.spendUse(h, feature)
		return s.Level
	}
	t.do(h.Name, state.Slot, slot, fmt.Sprintf("%s spends a level %d slot on %s", h.Name, slot, s.Name))
	return slot
}

const reviveCost = 300

// readyToCast refuses a spell that would be wasted, and starts the fight that a hostile one needs.
func (t *turn) readyToCast(h *state.Hero, s srd.Spell) bool {
	switch {
	case s.Hostile() && t.s.Combat == nil:
		if !t.provoke() && t.r.Success {
			t.open = true
			t.refuse("There is no foe here to cast %s at.", s.Name)
		}
		return t.s.Combat != nil && t.actor() == h
	case s.Heal != "" && s.Targets == 0 && t.patient().HP == t.patient().MaxHP:
		t.refuse("There is no wound for %s to close.", s.Name)
	case s.Revives && t.guessing && !t.plainCasting(s):
		t.ask("Cast " + s.Name)
	case s.Cures != nil && t.sufferer(s.Cures...) == nil:
		t.refuse("Nobody is %s.", words.List(s.Cures, "or"))
	case s.Revives && (t.s.Gold < reviveCost || !slices.ContainsFunc(t.heroes(), (*state.Hero).Dead)):
		t.refuse("%s needs a dead companion, and %d gold in diamonds.", s.Name, reviveCost)
	default:
		return true
	}
	return false
}

// potency is a spell's dice at the caster's level, from the given slot.
func potency(h *state.Hero, s srd.Spell, base string, slot int) dice.Expr {
	e := expr(base)
	if s.Level == 0 && h.Level >= 5 {
		return e.Times(2)
	}
	if s.Upcast != "" && slot > s.Level {
		return e.And(expr(s.Upcast).Times(slot - s.Level))
	}
	return e
}

func castingBonus(h *state.Hero) int {
	return h.Scores.Mod(h.Calling().Casting) + srd.Proficiency(h.Level)
}

func (t *turn) harm(h *state.Hero, s srd.Spell, slot int) {
	damage, before := potency(h, s, s.Damage, slot), len(t.r.Changes)
	if s.Save == "" {
		bolts := 1
		if s.Bolts > 0 {
			bolts = s.Bolts + slot - s.Level
		}
		for ; bolts > 0 && len(t.foes()) > 0; bolts-- {
			t.bolt(h, s, damage)
		}
	} else {
		t.burst(h, s, damage)
	}
	t.r.Success = len(t.r.Changes) > before
	t.cure(h.Name, "hidden", "invisible")
}

func (t *turn) bolt(h *state.Hero, s srd.Spell, damage dice.Expr) {
	f, hit, critical := t.target(), true, false
	if s.Attack {
		hit, critical = t.attackRoll(&h.Body, &f.Body, castingBonus(h), t.Rules.Creatures[f.Creature].AC, 20, attackEdge(&h.Body, &f.Body, false))
		t.cure(f.ID, "exposed")
	}
	if !hit {
		t.say("It goes wide of %s.", f.Name)
		return
	}
	if critical {
		t.say("A critical hit!")
	}
	t.say("%s strikes %s", map[bool]string{true: "A bolt", false: "It"}[s.Bolts > 0], f.Name)
	if t.hurtFoe(f, t.damageRoll(damage, critical, s.Name+" damage"), s.Type); s.Condition != "" {
		t.afflict(f.ID, s.Condition, s.Rounds)
	}
}

func (t *turn) burst(h *state.Hero, s srd.Spell, damage dice.Expr) {
	first := t.target()
	targets := append([]*state.Foe{first}, filter(t.foes(), func(f *state.Foe) bool { return f != first })...)
	total := t.roll(damage, s.Name+" damage").Total
	for _, f := range targets[:min(len(targets), max(s.Targets, 1))] {
		kind := t.Rules.Creatures[f.Creature].Type
		if s.Only != "" && kind != s.Only || s.Condition == "asleep" && (kind == "undead" || kind == "construct") {
			t.say("It has no hold on %s.", f.Name)
			continue
		}
		switch saved := t.resists(f, s.Save, 8+castingBonus(h)); {
		case saved && s.Half:
			t.say("It grazes %s", f.Name)
			t.hurtFoe(f, total/2, s.Type)
		case saved:
			t.say("%s escapes it.", f.Name)
		case s.Damage != "":
			t.say("It takes %s squarely", f.Name)
			t.hurtFoe(f, total, s.Type)
			if s.Condition != "" {
				t.afflict(f.ID, s.Condition, s.Rounds)
			}
		default:
			t.afflict(f.ID, s.Condition, s.Rounds)
			t.say("%s is %s.", f.Name, s.Condition)
		}
	}
}

func (t *turn) help(h *state.Hero, s srd.Spell, slot int) {
	targets := filter(t.heroes(), func(h *state.Hero) bool { return !h.Dead() })
	targets = targets[:min(len(targets), s.Targets)]
	switch {
	case s.Revives:
		dead := filter(t.heroes(), (*state.Hero).Dead)[0]
		t.do(state.Party, state.Gold, -reviveCost, "The diamonds are used up")
		t.do(dead.Name, state.Revive, true, dead.Name+" returns to life")
		t.say("%s draws a breath.", dead.Name)
	case s.Heal != "":
		e := potency(h, s, s.Heal, slot)
		if words.ID(s.Name) != "prayer-of-healing" { // the one that heals by its dice alone
			e = e.Plus(h.Scores.Mod(h.Calling().Casting))
		}
		if hasFeature(h, "disciple-of-life") {
			e = e.Plus(2 + slot)
		}
		if s.Targets == 0 {
			targets = append(targets, t.patient())
		}
		amount := t.roll(e, s.Name).Total
		for _, patient := range targets {
			t.restore(patient, amount)
		}
	case s.Cures != nil:
		patient := t.sufferer(s.Cures...)
		ailment := filter(s.Cures, func(c string) bool { return patient.Has(c) })[0]
		t.cure(patient.Name, ailment)
		t.tell(patient, "{you} {are} no longer %s.", ailment)
	case s.Condition != "":
		if other := t.findHero(t.said[slices.Index(t.said, t.guess.Verb)+1:]); s.Targets == 0 && other != nil && !s.Self {
			targets = append(targets, other)
		} else if s.Targets == 0 {
			targets = append(targets, h)
		}
		for _, target := range targets {
			t.afflict(target.Name, s.Condition, s.Rounds)
		}
		t.say("%s", s.Text)
	default:
		if p := t.patient(); p.Dying() && words.ID(s.Name) == "spare-the-dying" {
			t.do(p.Name, state.DeathSave, "stable", p.Name+" is stable")
		}
		t.open = true
		if t.vague(t.said, t.guess.Verb, s.Name, "spell") {
			t.say("%s", s.Text)
		} else {
			t.tell(h, "It does as {you} wish{es}, as far as it can, and nothing lasting comes of it.")
		}
	}
}

// sufferer is the hero with one of the conditions, the one named first, or nil.
func (t *turn) sufferer(conditions ...string) *state.Hero {
	ailing := filter(t.heroes(), func(h *state.Hero) bool { return h.Has(conditions...) })
	h, _ := words.Best(ailing, func(h *state.Hero) int { return 1 + words.Score(t.said, h.Name) })
	return h
}
