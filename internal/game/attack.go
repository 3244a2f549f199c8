package game

import (
	"fmt"
	"slices"

	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

func (t *turn) namedFoe() *state.Foe {
	f, _ := words.Best(t.foes(), func(f *state.Foe) int {
		if score := words.Score(t.said, f.Name, f.ID); score > 0 {
			return 10000*score + f.MaxHP - f.HP
		}
		return 0
	})
	return f
}

// target is the foe named, or else the one nearest to falling.
func (t *turn) target() *state.Foe {
	if f := t.namedFoe(); f != nil {
		return f
	}
	return slices.MinFunc(t.foes(), func(a, b *state.Foe) int { return a.HP - b.HP })
}

// attackRoll rolls to hit. A natural 1 misses, and a natural of crit or more is critical.
func (t *turn) attackRoll(from, to *state.Body, toHit, ac, crit, lean int) (hit, critical bool) {
	e := dice.D20(toHit, lean)
	if from.Has("blessed") {
		e = e.And(dice.Of(1, 4))
	}
	t.rule("attack roll")
	r := t.roll(e, from.Name+" attacks "+to.Name)
	if r.Natural > 1 && r.Natural < crit {
		r.Total += t.drawOnInspiration(from, ac-r.Total)
		r.Total -= t.cuttingWords(from, r.Total-ac)
	}
	hit = t.judge(ac, r.Natural >= crit || r.Natural > 1 && r.Total >= ac)
	t.because(capital(fmt.Sprintf("%s rolled %d against armor class %d.", from.Name, r.Total, ac)))
	if critical = hit && (r.Natural >= crit || to.Has("paralyzed", "asleep")); critical {
		t.rule("critical hit")
	}
	return hit, critical
}

func attackEdge(from, to *state.Body, aimed bool) int {
	return edge(
		aimed || from.Has("hidden", "invisible") || to.Has("prone", "blinded", "restrained", "grappled", "exposed", "paralyzed", "stunned", "asleep", "outlined", "reckless"),
		from.Has("mocked", "poisoned", "frightened", "blinded", "restrained") || to.Has("dodging", "hidden", "invisible"))
}

func (t *turn) damageRoll(e dice.Expr, critical bool, label string) int {
	if critical {
		e = e.Times(2)
	}
	return max(t.roll(e, label).Total, 1)
}

// halve halves the damage that was just rolled, in the roll too, so that the
// dice on show add up to the wound.
func (t *turn) halve(damage int, cause string) int {
	damage = max(damage/2, 1)
	// Fixed damage leaves no roll, and the last one is then the attack's.
	if last := &t.r.Rolls[len(t.r.Rolls)-1]; last.DC == nil {
		last.Notation = expr(last.Notation).Halved().String()
		last.Label += ", halved by " + cause
		last.Total = damage
	}
	return damage
}

// weaponOf returns a hero's attack with an item, or with bare hands.
func (v scene) weaponOf(h *state.Hero, id string) (it srd.Item, toHit int, damage dice.Expr) {
	if it = v.item(id); it.Kind != srd.Weapon {
		it = srd.Item{Name: "bare hands", Damage: "1", Type: "bludgeoning"}
	}
	mod := h.Scores.Mod(attackAbility(h, it))
	toHit = mod + it.Magic
	damage = expr(it.Damage).Plus(mod + it.Magic)
	if !it.Martial || h.Calling().Martial || (h.Class == "rogue" && it.Finesse) {
		toHit += srd.Proficiency(h.Level)
	}
	if it.Ranged && hasFeature(h, "archery-style") {
		toHit += 2
	}
	if !it.Ranged && h.Has("consecrated") {
		toHit += max(h.Scores.Mod("charisma"), 1)
	}
	if h.Has("raging") && attackAbility(h, it) == "strength" {
		damage = damage.Plus(rageDamage)
	}
	return it, toHit, damage
}

func attackAbility(h *state.Hero, weapon srd.Item) string {
	if weapon.Ranged || (weapon.Finesse && h.Scores.Mod("dexterity") > h.Scores.Mod("strength")) {
		return "dexterity"
	}
	return "strength"
}

// arm picks the weapon that the words name, drawing it if need be.
func (t *turn) arm(h *state.Hero) string {
	weapons := filter(t.packIDs(), func(id string) bool {
		return t.item(id).Kind == srd.Weapon && id != h.Weapon && t.s.Pack[id] > t.s.InUse(id)
	})
	id := t.findItem(t.said, append(filter([]string{h.Weapon}, func(id string) bool { return id != "" }), weapons...))
	switch {
	case id == "" && mentioned(t.said, "punch kick fist headbutt unarmed slap"):
		return ""
	case id == "":
		return h.Weapon
	case id != h.Weapon && !mentioned(t.said, "throw hurl toss fling"):
		t.do(h.Name, state.Equip, id, h.Name+" draws the "+t.itemName(id))
	}
	return id
}

// hurtFoe deals damage, and finishes the sentence that told of the blow.
func (t *turn) hurtFoe(f *state.Foe, damage int, kind string) {
	c, remark := t.Rules.Creatures[f.Creature], ""
	switch {
	case slices.Contains(c.Immune, kind):
		damage, remark = 0, ": "+kind+" cannot harm it"
	case slices.Contains(c.Resists, kind):
		damage, remark = damage/2, ", less than it should be"
	case slices.Contains(c.Vulnerable, kind):
		damage, remark = damage*2, ", far more than expected"
	}
	t.paragraphs[len(t.paragraphs)-1] += fmt.Sprintf(" for %d damage%s.", damage, remark)
	if damage < 1 {
		return
	}
	t.do(f.ID, state.HP, -min(damage, f.HP), fmt.Sprintf("%s takes %d damage", f.Name, damage))
	switch t.cure(f.ID, "asleep", "cowering", "charmed"); {
	case f.HP > 0:
	case t.s.Settings.Gentle:
		t.say("%s has had enough, and is out of the fight.", f.Name)
	default:
		t.say(t.vary("%s falls.", "%s drops, and does not get up.", "That is the end of %s."), f.Name)
	}
}

// resists rolls a foe's saving throw.
func (t *turn) resists(f *state.Foe, ability string, dc int) bool {
	t.rule("saving throw")
	r := t.roll(dice.D20(t.Rules.Creatures[f.Creature].Scores.Mod(ability), 0), f.Name+", "+words.Title(ability)+" save")
	return t.judge(dc, r.Total >= dc)
}

func (t *turn) shove(h *state.Hero) {
	f, condition := t.target(), "prone"
	if mentioned(t.said, "grapple grab wrestle pin restrain") {
		condition = "grappled"
	}
	t.rule("shove")
	if t.r.Success = !t.resists(f, "strength", 8+h.Scores.Mod("strength")+srd.Proficiency(h.Level)); t.r.Success {
		t.afflict(f.ID, condition, 2)
		t.tell(h, "{you} close{s} in, and %s is %s.", f.Name, condition)
	} else {
		t.tell(h, "%s throws {you} off.", f.Name)
	}
	t.spendAction()
}

func (t *turn) foeTurn(f *state.Foe) {
	if f.HP == 0 {
		return
	}
	if helpless(&f.Body) || f.Has("charmed") {
		t.say("%s does nothing.", f.Name)
		return
	}
	t.rule("enemies' turns")
	for _, a := range t.Rules.Creatures[f.Creature].Attacks {
		heroes := t.standingHeroes()
		if len(heroes) == 0 {
			return
		}
		// Foes spread their blows by a fixed rota, which needs no die.
		h := heroes[(t.s.Combat.Round+t.s.Combat.Turn)%len(heroes)]
		t.foeAttack(f, h, a)
	}
}

func (t *turn) foeAttack(f *state.Foe, h *state.Hero, a srd.Attack) {
	if t.s.Settings.Difficulty == "hard" {
		a.Bonus += 2
	}
	hit, critical := t.attackRoll(&f.Body, &h.Body, a.Bonus, t.armorClass(h), 20, attackEdge(&f.Body, &h.Body, false))
	t.cure(f.ID, "mocked")
	if !hit {
		t.tell(h, t.vary("{you} duck{s} %s's %s.", "{you} turn{s} aside %s's %s.", "%s misses {you} with the %s."), f.Name, a.Name)
		return
	}
	damage := t.damageRoll(expr(a.Damage), critical, a.Name+" damage")
	if hasFeature(h, "uncanny-dodge") && !h.Has("reacted") && !helpless(&h.Body) {
		t.rule("uncanny dodge")
		t.afflict(h.Name, "reacted", 1)
		damage = t.halve(damage, "Uncanny Dodge")
	}
	if h.Has("raging") && slices.Contains([]string{"bludgeoning", "piercing", "slashing"}, a.Type) {
		damage = t.halve(damage, "Rage")
	}
	if t.s.Settings.Difficulty == "story" {
		damage = t.halve(damage, "story difficulty")
	}
	if critical {
		t.say("A critical hit!")
	}
	t.tell(h, t.vary("%s hits {you} with the %s for %d damage.", "%s catches {you} with the %s for %d damage."), f.Name, a.Name, damage)
	if t.hurtHero(h, damage); h.HP > 0 && srd.IsCondition(a.Inflicts) {
		t.afflict(h.Name, a.Inflicts, 1)
		t.tell(h, "{you} {are} %s.", a.Inflicts)
	}
}
