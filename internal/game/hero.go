package game

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// lingering is the rounds of a condition that nothing else times.
const lingering = 10

func hasFeature(h *state.Hero, id string) bool {
	_, has := h.Feature(id)
	return has
}

// bonus is what a hero adds to a skill, an ability or a save such as "wisdom-save".
func bonus(h *state.Hero, test string) int {
	ability := abilityFor(h, test)
	mod := h.Scores.Mod(ability)
	proficiency := srd.Proficiency(h.Level)
	save := strings.HasSuffix(test, "-save")
	switch rank := slices.Index(h.Trained(), test); {
	case rank == 0 && hasFeature(h, "deft-explorer"), (rank == 0 || rank == 1) && hasFeature(h, "expertise"):
		return mod + 2*proficiency
	case rank >= 0, save && slices.Contains(h.Calling().Saves, ability):
		return mod + proficiency
	case !save && test != ability && hasFeature(h, "jack-of-all-trades"):
		return mod + proficiency/2
	}
	return mod
}

// abilityFor is the ability that a hero uses for a test.
func abilityFor(h *state.Hero, test string) string {
	primal := slices.Contains([]string{"acrobatics", "intimidation", "perception", "stealth", "survival"}, test)
	if primal && h.Has("raging") && hasFeature(h, "primal-knowledge") {
		return "strength"
	}
	return srd.AbilityOf(test)
}

// excelsAt reports whether a hero's own state gives advantage on a test.
func excelsAt(h *state.Hero, test string) bool {
	return (test == "stealth" && h.Has("invisible")) ||
		(test == "dexterity-save" && hasFeature(h, "danger-sense")) ||
		(h.Has("raging") && abilityFor(h, test) == "strength")
}

func (v scene) armorClass(h *state.Hero) int {
	dex, armor := h.Scores.Mod("dexterity"), v.item(h.Armor)
	ac := 10 + dex
	switch {
	case h.Armor != "":
		ac = armor.AC + map[int]int{0: dex, 1: dex, 2: min(dex, 2)}[armor.Weight]
		if hasFeature(h, "defense-style") {
			ac++
		}
	case hasFeature(h, "unarmored-defense") && (!h.Has("mage-armor") || h.Scores.Mod("constitution") > 3):
		ac += max(h.Scores.Mod("constitution"), 0)
	case h.Has("mage-armor"):
		ac += 3
	}
	for _, extra := range []struct {
		ac int
		on bool
	}{{2, h.Shield != ""}, {2, h.Has("warded")}, {5, h.Has("shielded")}} {
		if extra.on {
			ac += extra.ac
		}
	}
	if h.Has("bark-skinned") {
		return max(ac, 17)
	}
	return ac
}

// edge combines advantage and disadvantage, which cancel however many there are of each.
func edge(advantage, disadvantage bool) int {
	switch {
	case advantage && !disadvantage:
		return 1
	case disadvantage && !advantage:
		return -1
	}
	return 0
}

// bestAt is the hero who acts in a fight or is named, and otherwise the ablest.
func (t *turn) bestAt(test string) *state.Hero {
	if t.s.Combat != nil || t.seat != "" || t.findHero(t.said) != nil || strings.HasSuffix(test, "-save") {
		return t.actor()
	}
	h, _ := words.Best(t.standingHeroes(), func(h *state.Hero) int { return 100 + bonus(h, test) })
	return h
}

func (t *turn) toolEdge(test string, doing []string) int {
	has := func(item string) bool { return t.s.Pack[item] > 0 }
	return edge(test == "athletics" && (has("crowbar") && mentioned(doing, "force pry break") || has("rope") && mentioned(doing, "climb scale")) ||
		test == "sleight-of-hand" && has("thieves-tools") && mentioned(doing, "lock unlock"), false)
}

// check rolls an ability check or a save, with the DC moved by the difficulty.
func (t *turn) check(h *state.Hero, test string, dc, help int) bool {
	dc += map[string]int{"story": -2, "hard": 2}[t.s.Settings.Difficulty]
	save := strings.HasSuffix(test, "-save")
	e := dice.D20(bonus(h, test), edge(help > 0 || excelsAt(h, test), help < 0 || !save && h.Has("poisoned", "frightened")))
	if save && h.Has("blessed") {
		e = e.And(dice.Of(1, 4))
	}
	t.rule(map[bool]string{true: "saving throw", false: "ability check"}[save])
	r := t.roll(e, h.Name+", "+words.Title(test))
	r.Total += t.drawOnInspiration(&h.Body, dc-r.Total)
	t.because(fmt.Sprintf("%s rolled %d for %s against DC %d.", h.Name, r.Total, words.Title(test), dc))
	return t.judge(dc, r.Total >= dc)
}

// conditionText is a condition as it reads after "is".
func conditionText(condition string) string {
	switch condition {
	case "mage-armor":
		return "under Mage Armor"
	case "reacted":
		return "out of reactions"
	}
	return condition
}

func (t *turn) afflict(target, condition string, rounds int) {
	if b := t.s.Body(target); b.HP > 0 {
		t.do(target, state.ConditionAdd, state.Condition{Name: condition, Rounds: rounds}, b.Name+" is "+conditionText(condition))
	}
}

func (t *turn) cure(target string, conditions ...string) {
	for _, c := range conditions {
		if b := t.s.Body(target); b.Has(c) {
			t.do(target, state.ConditionRemove, c, b.Name+" is no longer "+conditionText(c))
		}
	}
}

func (t *turn) tick(target string) {
	for _, rounds := range t.s.Body(target).Conditions {
		if rounds > 0 {
			t.do(target, state.Tick, 1, "A round passes")
			return
		}
	}
}

func (t *turn) restore(h *state.Hero, amount int) {
	if amount = min(max(amount, 1), h.MaxHP-h.HP); amount > 0 && !h.Dead() {
		t.do(h.Name, state.HP, amount, h.Name+" regains "+count(amount, "hit point", "hit points"))
		t.tell(h, "{you} regain{s} %s (%d/%d).", count(amount, "hit point", "hit points"), h.HP, h.MaxHP)
	}
}

func (t *turn) hurtHero(h *state.Hero, damage int) {
	lost := min(damage, h.HP)
	if lost < 1 {
		return
	}
	t.do(h.Name, state.HP, -lost, fmt.Sprintf("%s takes %d damage", h.Name, damage))
	switch {
	case h.HP > 0:
		t.cure(h.Name, "asleep")
	case t.s.Settings.Gentle:
		t.do(h.Name, state.DeathSave, "stable", h.Name+" is knocked out")
		t.tell(h, "{you} {are} knocked out.")
	case damage-lost >= h.MaxHP:
		t.rule("massive damage")
		t.do(h.Name, state.DeathSave, "dead", h.Name+" is killed outright")
		t.tell(h, "{you} {are} killed outright.")
	default:
		t.tell(h, "{you} go{es} down.")
	}
}

func (t *turn) deathSave(h *state.Hero) {
	const dc = 10
	t.rule("death saves")
	r := t.roll(dice.D20(0, 0), h.Name+", death save")
	switch t.judge(dc, r.Total >= dc); {
	case r.Total == 20:
		t.do(h.Name, state.HP, 1, h.Name+" rallies")
		t.tell(h, "Against all sense, {you} get{s} back up, with 1 hit point.")
	case r.Total >= dc:
		t.do(h.Name, state.DeathSave, "success", h.Name+" passes a death save")
	default:
		t.do(h.Name, state.DeathSave, "failure", h.Name+" fails a death save")
		if r.Total == 1 && h.Dying() {
			t.do(h.Name, state.DeathSave, "failure", "A natural 1 counts twice")
		}
	}
	switch {
	case h.Dead():
		t.tell(h, "{your} breathing stops.")
		t.milestone(h.Name + " died at " + t.placeName(t.s.Location) + ".")
	case h.HP == 0 && !h.Dying():
		t.tell(h, "{your} breathing steadies.")
	case h.HP == 0 && !t.s.Fallen():
		t.say("%s is dying (%d saved, %d failed).", h.Name, h.Successes, h.Failures)
	}
}

// award gives every hero experience, and the levels that come with it.
func (t *turn) award(xp int) {
	if xp = min(xp, state.MaxXP-t.s.XP); xp < 1 {
		return
	}
	t.do(state.Party, state.XP, xp, fmt.Sprintf("The party gains %d experience", xp))
	t.say("(+%d XP)", xp)
	for _, h := range t.heroes() {
		before, known := h.Level, t.talents(h)
		if t.levelUp(h); h.Level == before {
			continue
		}
		t.rule("levels")
		t.tell(h, "{you} reach{es} level %d, with %d hit points.", h.Level, h.MaxHP)
		if gained := filter(t.talents(h), func(s string) bool { return !slices.Contains(known, s) }); len(gained) > 0 {
			t.say("New: %s.", words.List(gained, "and"))
		}
		t.milestone(fmt.Sprintf("%s reached level %d.", h.Name, h.Level))
	}
}

func (t *turn) levelUp(h *state.Hero) {
	for h.Level < srd.MaxLevel && t.s.XP >= srd.XPFor(h.Level+1) {
		if !t.do(h.Name, state.Level, h.Level+1, fmt.Sprintf("%s reaches level %d", h.Name, h.Level+1)) {
			return
		}
	}
}

func (v scene) features(h *state.Hero) []srd.Feature {
	gained := filter(h.Calling().Features, func(f srd.Feature) bool { return f.Level <= h.Level })
	return each(gained, func(f srd.Feature) srd.Feature { return f.For(h.Level, h.Scores) })
}

// talents names a hero's features and spells.
func (v scene) talents(h *state.Hero) []string {
	names := each(v.features(h), func(f srd.Feature) string { return v.Rules.Topics[f.ID].Name })
	return append(names, each(v.spells(h), func(s srd.Spell) string { return s.Name })...)
}
