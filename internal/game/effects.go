package game

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// What one ruling may do, for each level of the party. The state's own rules
// say what is possible; these say what is plausible.
const (
	hpPerLevel     = 10
	goldPerLevel   = 50
	xpPerLevel     = 50
	threatPerLevel = 100 // the foes' experience, for each hero
)

// An Effect is a change that a model asks for, in its own loose terms. Instructions lists the types.
type Effect struct {
	Target      string `json:"target"`
	Type        string `json:"change_type"`
	Value       string `json:"value"`
	Description string `json:"description"`
	Like        string `json:"like,omitempty"` // the creature, item or class whose rules it has
	Count       int    `json:"count,omitempty"`
}

// The types of Effect that are not those of a Change.
const (
	foeEffect     = "foe"
	whisperEffect = "whisper"
	dismissEffect = "companion_leave"
)

func effectTypes() []string {
	return []string{
		state.HP, state.Gold, state.XP, state.ItemAdd, state.ItemRemove, state.ConditionAdd, state.ConditionRemove,
		state.PlaceAdd, state.PersonAdd, state.PersonLeave, foeEffect, state.Companion, dismissEffect,
		state.QuestAdd, state.QuestFinish, state.FactAdd, state.NoteSet, whisperEffect, state.Secret, state.End,
	}
}

var errAvoided = errors.New("the players have asked to avoid that subject")

// acts reports whether the effect changes more than what someone knows.
func (e Effect) acts() bool {
	return !slices.Contains([]string{state.FactAdd, state.NoteSet, whisperEffect}, tidy(e).Type)
}

func tidy(e Effect) Effect {
	kind := strings.ReplaceAll(words.ID(text.Head(e.Type, 40)), "-", "_")
	e.Target = text.Line(e.Target, state.MaxName)
	e.Like = text.Line(e.Like, state.MaxName)
	e.Value = text.Line(e.Value, state.MaxText)
	e.Description = text.Line(e.Description, state.MaxText)
	if kind == "damage" {
		e.Value = "-" + strings.TrimPrefix(e.Value, "-")
	}
	e.Type = cmp.Or(map[string]string{
		"damage": state.HP, "heal": state.HP, "healing": state.HP, "hit_points": state.HP, "health": state.HP, "experience": state.XP,
		"item": state.ItemAdd, "inventory": state.ItemAdd, "add_item": state.ItemAdd, "remove_item": state.ItemRemove,
		"condition": state.ConditionAdd, "add_condition": state.ConditionAdd, "remove_condition": state.ConditionRemove,
		"location": state.PlaceAdd, "npc": state.PersonAdd, "enemy": foeEffect, "quest": state.QuestAdd, "reveal": state.Secret,
	}[kind], kind)
	return e
}

// tryEffects returns what applyEffects would, and changes nothing.
func (t *turn) tryEffects(effects []Effect) error {
	if len(effects) == 0 {
		return nil
	}
	trial := &turn{scene: scene{t.World, t.s.Clone()}, seat: t.seat, paragraphs: []string{""}, granted: maps.Clone(t.granted)}
	return trial.applyEffects(effects)
}

// applyEffects applies each effect that is valid, and returns why the others are
// not. Foes attack together, after everything else.
func (t *turn) applyEffects(effects []Effect) error {
	if len(effects) > maxEffects {
		return fmt.Errorf("give at most %d changes", maxEffects)
	}
	var problems []error
	var foes []Effect
	for _, e := range each(effects, tidy) {
		var err error
		switch {
		case t.fell: // an earlier effect led into an ambush, which was lost
		case t.s.Settings.Avoids(e.Value + " " + e.Description):
			err = errAvoided
		case e.Count < 0:
			err = errors.New("the count must be a whole number above 0")
		case e.Type == foeEffect:
			foes = append(foes, e)
		default:
			err = t.applyEffect(e)
		}
		if err != nil && e.acts() && e.Type != state.Secret && e.Type != state.End {
			problems = append(problems, fmt.Errorf("%s %q: %w", e.Type, text.Line(e.Value, 40), err))
		} else if err != nil { // players can see the error, so it quotes nothing private
			problems = append(problems, fmt.Errorf("%s: %w", e.Type, err))
		}
	}
	if len(foes) > 0 && !t.fell {
		problems = append(problems, t.addFoes(foes))
	}
	return errors.Join(problems...)
}

func (t *turn) applyEffect(e Effect) error {
	switch e.Type {
	case state.HP, state.ConditionAdd, state.ConditionRemove:
		return t.bodyEffect(e)
	case state.Gold, state.XP:
		return t.purseEffect(e)
	case state.ItemAdd:
		return t.addItem(e)
	case state.ItemRemove:
		return t.removeItem(e)
	case state.FactAdd, state.NoteSet, whisperEffect:
		return t.knowledgeEffect(e)
	case state.QuestAdd, state.QuestFinish, state.Secret, state.End:
		return t.storyEffect(e)
	case state.PlaceAdd, state.PersonAdd, state.PersonLeave, state.Companion, dismissEffect:
		return t.worldEffect(e)
	}
	return errors.New("change_type must be " + words.List(effectTypes(), "or"))
}

// try applies a change that a model asks for, and tells of it or returns the state's objection.
func (t *turn) try(target, kind string, value any, description, told string) error {
	if !t.do(target, kind, value, cmp.Or(description, told)) {
		last := len(t.r.Rejected) - 1
		err := errors.New(t.r.Rejected[last])
		t.r.Rejected = t.r.Rejected[:last]
		return err
	}
	if told != "" {
		t.say("%s", told)
	}
	return nil
}

// grant counts an amount against a limit that holds for the whole ruling, however many steps it has.
func (t *turn) grant(what string, amount, limit int) error {
	if amount > limit-t.granted[what] {
		return fmt.Errorf("one ruling can give at most %d %s", limit, what)
	}
	if t.granted == nil {
		t.granted = map[string]int{}
	}
	t.granted[what] += amount
	return nil
}

// amount reads an effect's number, which must lie between two bounds.
func (e Effect) amount(least, most int) (int, error) {
	n, err := strconv.Atoi(append(strings.Fields(e.Value), "")[0])
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("the value must be a whole number from %d to %d", least, most)
	}
	return n, nil
}

// bodyNamed returns the hero's name or foe's id that an effect's target means.
func (t *turn) bodyNamed(target string) (string, error) {
	if h := t.heroCalled(target); h != nil {
		return h.Name, nil
	}
	if f := t.foeNamed(target); f != nil && f.HP > 0 {
		return f.ID, nil
	}
	names := slices.Concat(each(t.heroes(), func(h *state.Hero) string { return h.Name }), each(t.foes(), func(f *state.Foe) string { return f.ID }))
	return "", errors.New("the target must be " + words.List(names, "or"))
}

func (t *turn) bodyEffect(e Effect) error {
	const rounds = 2
	target, err := t.bodyNamed(e.Target)
	if err != nil {
		return err
	}
	name := t.s.Body(target).Name
	condition := words.ID(e.Value)
	switch {
	case e.Type == state.HP:
		return t.hpEffect(target, e)
	case e.Type == state.ConditionRemove:
		return t.try(target, e.Type, condition, "", name+" is no longer "+conditionText(condition)+".")
	case !slices.Contains(append(srd.Afflictions(), "hidden"), condition):
		return errors.New("the condition must be " + words.List(srd.Afflictions(), "or"))
	}
	return t.try(target, e.Type, state.Condition{Name: condition, Rounds: rounds}, "", name+" is "+condition+".")
}

func (t *turn) hpEffect(target string, e Effect) error {
	b := t.s.Body(target)
	limit := t.actor().Level * hpPerLevel
	n, err := e.amount(-limit, limit)
	if err != nil {
		return err
	}
	if err := t.grant("hit points, up or down, to "+b.Name, max(n, -n), limit); err != nil {
		return err
	}
	n = min(max(n, -b.HP), b.MaxHP-b.HP)
	if n == 0 {
		return nil
	}
	verb := map[bool]string{true: "regains", false: "loses"}[n > 0]
	if err := t.try(target, e.Type, n, "", fmt.Sprintf("%s %s %s.", b.Name, verb, count(max(n, -n), "hit point", "hit points"))); err != nil {
		return err
	}
	if b.HP == 0 && t.s.Hero(target) != nil && t.s.Settings.Gentle {
		t.do(target, state.DeathSave, "stable", target+" is knocked out")
	}
	return nil
}

func (t *turn) purseEffect(e Effect) error {
	least := 0
	limit := t.actor().Level * xpPerLevel
	if e.Type == state.Gold {
		least = -t.funds()
		limit = t.actor().Level * goldPerLevel
	}
	if !isEveryone(e.Target) && t.heroCalled(e.Target) == nil {
		return errors.New("the target must be party")
	}
	if n, _ := e.amount(-state.MaxGold, limit); e.Type == state.Gold && n < least {
		return tableError(fmt.Sprintf("that takes more gold than the %d at hand", t.funds()))
	}
	n, err := e.amount(least, limit)
	if err != nil || n == 0 {
		return err
	}
	if err := t.grant(e.Type, max(n, 0), limit); err != nil {
		return err
	}
	switch {
	case e.Type == state.XP:
		t.award(n)
	case n > 0:
		t.earn(n)
	default:
		if !isEveryone(e.Target) {
			t.spender = t.heroCalled(e.Target).Name
		}
		t.pay(-n, "pays")
		t.say("You part with %d gold.", -n)
	}
	return nil
}

var errStoryItem = errors.New("only the adventure gives or takes that item")

// addItem gives an item of the rules, or a made-up one that works like one of them.
func (t *turn) addItem(e Effect) error {
	const most = 20
	id, known := keyOf(t.Rules.Items, e.Value)
	if !known {
		id = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(words.ID(e.Value), "the-"), "an-"), "a-")
		_, known = t.s.Pack[id]
	}
	like, hasRules := keyOf(t.Rules.Items, e.Like)
	it := t.item(id)
	if !known && hasRules {
		it = t.item(like)
	}
	switch {
	case t.storyItem(id) || t.storyItem(like) || (t.unlocks(id) && t.item(id).Cost == 0):
		return errStoryItem
	case !known && !hasRules && e.Like != "":
		return errors.New("like must be empty, or an item of the rules, such as dagger, shortbow, leather armor, shield or potion of healing")
	case e.Count > most:
		return fmt.Errorf("the count is at most %d", most)
	case it.Magic > 0 || t.grant("gold's worth of items", it.Cost*max(e.Count, 1), goldPerLevel*t.actor().Level) != nil:
		return errors.New("that is too valuable to come by so easily")
	}
	if !known && !slices.ContainsFunc(t.s.Dropped, func(d state.Dropped) bool { return d.Item == id }) {
		made := state.Item{ID: id, Name: madeName(e.Value), Like: like, Text: e.Description}
		if err := t.try(state.Campaign, state.ItemDefine, made, "A new kind of item", ""); err != nil {
			return err
		}
	}
	for range max(e.Count, 1) {
		if err := t.try(state.Party, e.Type, id, "The party gains: "+t.itemName(id), ""); err != nil {
			return err
		}
	}
	t.say("You now have %s.", t.stack(id, max(e.Count, 1)))
	t.offerToEquip(id)
	return nil
}

// madeName is a name as a sheet lists it, with no article.
func madeName(name string) string {
	first, rest, _ := strings.Cut(name, " ")
	if rest != "" && slices.Contains([]string{"the", "a", "an"}, strings.ToLower(first)) {
		name = rest
	}
	return capital(text.Line(name, state.MaxName))
}

func (t *turn) removeItem(e Effect) error {
	id, _ := t.itemNamed(e.Value, t.packIDs())
	n := max(e.Count, 1)
	switch {
	case t.s.Pack[id] < n:
		return errors.New("the party does not carry that, or not so many")
	case t.storyItem(id):
		return errStoryItem
	}
	t.remove(lot{id, n}, "The party gives up the ")
	t.say("You no longer have %s.", t.stack(id, n))
	return nil
}

// unlocks reports whether any condition of the adventure tests a name. An item
// made up under that name would open doors that the story keeps shut.
func (v scene) unlocks(name string) bool {
	return slices.Contains(v.Adventure.Tested(), name)
}
