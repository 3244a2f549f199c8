package game

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// View is what players may see of a state, as data for a screen or for JSON.
// The same things as text come from Resolve with /sheet, /inventory and /quests.
type View struct {
	Title     string      `json:"title"`
	Location  string      `json:"location"` // the place's name
	Time      string      `json:"time"`
	Party     []Sheet     `json:"party"`
	Acting    string      `json:"acting"` // the hero whose turn it is, or who leads
	XP        int         `json:"xp"`
	Gold      int         `json:"gold"`
	Inventory []Stack     `json:"inventory"`
	Quests    []QuestView `json:"quests"`
	Foes      []FoeView   `json:"foes,omitempty"` // present during a fight
	Round     int         `json:"round,omitempty"`
	Fallen    bool        `json:"fallen,omitempty"`
	Ending    string      `json:"ending,omitempty"` // its name, once reached
}

// Sheet is a character sheet.
type Sheet struct {
	Name       string     `json:"name"`
	Class      string     `json:"class"`
	Level      int        `json:"level"`
	HP         int        `json:"hp"`
	MaxHP      int        `json:"max_hp"`
	AC         int        `json:"ac"`
	Status     string     `json:"status"` // up, dying, stable or dead
	Scores     srd.Scores `json:"scores"` // in the order of srd.Abilities
	Attack     string     `json:"attack"`
	Skills     []string   `json:"skills"`
	Features   []string   `json:"features"`
	Conditions []string   `json:"conditions,omitempty"`
	Spells     []string   `json:"spells,omitempty"`
	Gold       int        `json:"gold"` // the hero's part of the party's
	Companion  bool       `json:"companion,omitempty"`
	Slots      []Slots    `json:"slots,omitempty"`
}

// Slots are the spell slots of one level.
type Slots struct {
	Level int `json:"level"`
	Left  int `json:"left"`
	Max   int `json:"max"`
}

// Stack is one kind of item in the pack.
type Stack struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	InUse int    `json:"in_use,omitempty"`
}

// QuestView is a quest that the party knows of.
type QuestView struct {
	Name string `json:"name"`
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// FoeView is a foe in the present fight.
type FoeView struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	HP         int      `json:"hp"`
	MaxHP      int      `json:"max_hp"`
	Conditions []string `json:"conditions,omitempty"`
}

// View returns what players may see of s.
func (g *Game) View(s *State) View {
	v := scene{g.world, s}
	view := View{
		Title: v.Adventure.Title, Location: v.here().Name, Time: v.clock(), Party: each(v.heroes(), v.sheet), Acting: v.actor().Name,
		XP: s.XP, Gold: s.Gold, Inventory: v.stacks(), Quests: v.quests(), Fallen: s.Fallen(), Ending: v.endingName(),
	}
	if c := s.Combat; c != nil {
		view.Round = c.Round
		view.Foes = each(c.Foes, func(f state.Foe) FoeView {
			return FoeView{f.ID, capital(strings.TrimPrefix(f.Name, "the ")), f.HP, f.MaxHP, conditions(&f.Body)}
		})
	}
	return view
}

func conditions(b *state.Body) []string { return slices.Sorted(maps.Keys(b.Conditions)) }

func (v scene) endingName() string {
	e, _ := v.ending(v.s.Ending)
	return e.Name
}

// clock tells the time. A campaign starts in mid-morning, and only rests move it on.
func (v scene) clock() string {
	hours := v.s.Hours + 10
	return fmt.Sprintf("%s on day %d", []string{"night", "morning", "afternoon", "evening"}[hours%24/6], hours/24+1)
}

func (v scene) sheet(h *state.Hero) Sheet {
	weapon, toHit, damage := v.weaponOf(h, h.Weapon)
	s := Sheet{
		Name: h.Name, Class: h.Class, Level: h.Level, HP: h.HP, MaxHP: h.MaxHP, AC: v.armorClass(h), Status: "up", Scores: h.Scores,
		Attack: fmt.Sprintf("%s %+d, %s %s", weapon.Name, toHit, damage, weapon.Type), Conditions: conditions(&h.Body),
		Skills: each(h.Trained(), func(skill string) string { return fmt.Sprintf("%s %+d", words.Title(skill), bonus(h, skill)) }),
		Spells: each(v.spells(h), func(s srd.Spell) string { return s.Name }),
		Features: each(v.features(h), func(f srd.Feature) string {
			if f.Uses == 0 {
				return v.Rules.Topics[f.ID].Name
			}
			return fmt.Sprintf("%s %d/%d", v.Rules.Topics[f.ID].Name, f.Uses-h.Used[f.ID], f.Uses)
		}),
	}
	s.Gold = v.s.Purse(h.Name)
	s.Companion = h.Companion
	switch {
	case h.Dead():
		s.Status = "dead"
	case h.Dying():
		s.Status = "dying"
	case h.HP == 0:
		s.Status = "stable"
	}
	for i, n := range h.Calling().Slots(h.Level) {
		if n > 0 {
			s.Slots = append(s.Slots, Slots{i + 1, h.Slots(i + 1), n})
		}
	}
	return s
}

func (s Sheet) magic() string {
	if len(s.Spells) == 0 {
		return ""
	}
	slots := each(s.Slots, func(x Slots) string { return fmt.Sprintf("%d/%d of level %d", x.Left, x.Max, x.Level) })
	return strings.Join(s.Spells, ", ") + "; slots " + strings.Join(slots, ", ")
}

func (s Sheet) summary() string {
	line := fmt.Sprintf("%s, level %d %s: %d/%d hit points, armor class %d", s.Name, s.Level, s.Class, s.HP, s.MaxHP, s.AC)
	return strings.Join(append([]string{line}, filter(append([]string{s.Status}, s.Conditions...), func(c string) bool { return c != "up" })...), ", ")
}

// String is the sheet as text.
func (s Sheet) String() string {
	scores := each(srd.Abilities(), func(a string) string {
		return fmt.Sprintf("%s %d (%+d)", strings.ToUpper(a[:3]), s.Scores[slices.Index(srd.Abilities(), a)], s.Scores.Mod(a))
	})
	out := fmt.Sprintf("%s\n  %s\n  Attack: %s\n  Skills: %s", s.summary(), strings.Join(scores, "  "), s.Attack, strings.Join(s.Skills, ", "))
	if len(s.Features) > 0 {
		out += "\n  Features: " + strings.Join(s.Features, ", ")
	}
	if magic := s.magic(); magic != "" {
		out += "\n  Spells: " + magic
	}
	return out
}

func (v scene) progress() string {
	if level := v.s.Party[0].Level; level < srd.MaxLevel {
		return fmt.Sprintf("%d of the %d experience for level %d", v.s.XP, srd.XPFor(level+1), level+1)
	}
	return fmt.Sprintf("%d experience", v.s.XP)
}

func (v scene) sheetText(heroes []*state.Hero) string {
	return strings.Join(each(heroes, func(h *state.Hero) string { return v.sheet(h).String() }), "\n\n") + "\n\n" + v.progress() + "."
}

func (v scene) stacks() []Stack {
	return each(v.packIDs(), func(id string) Stack { return Stack{v.item(id).Name, v.s.Pack[id], v.s.InUse(id)} })
}

func (v scene) inventoryText() string {
	out := "You carry " + count(v.s.Gold, "gold piece", "gold pieces") + v.pursesText()
	if len(v.s.Pack) == 0 {
		return out + ", and nothing else."
	}
	out += ", and:"
	for _, s := range v.stacks() {
		if out += "\n  " + s.Name; s.Count > 1 {
			out += fmt.Sprintf(" × %d", s.Count)
		}
		if s.InUse > 0 {
			out += " (in use)"
		}
	}
	return out
}

func (v scene) quests() []QuestView {
	quests := []QuestView{}
	for _, q := range v.Adventure.Quests {
		if v.s.Known[q.ID] || v.s.Known[state.Mark("quest", q.ID)] {
			quests = append(quests, QuestView{q.Name, q.Text, v.s.Known[q.ID]})
		}
	}
	for _, q := range v.s.Quests {
		quests = append(quests, QuestView{q.Name, q.Text, q.Done})
	}
	return quests
}

// known returns the secrets that the party has found, and the facts made up in play.
func (v scene) known() []string {
	var facts []string
	for _, s := range v.Adventure.Secrets {
		if v.s.Known[s.ID] {
			facts = append(facts, s.Text)
		}
	}
	return append(facts, v.s.Facts...)
}

func (v scene) questsText() string {
	lines := each(v.quests(), func(q QuestView) string {
		return fmt.Sprintf("[%s] %s: %s", map[bool]string{true: "x", false: " "}[q.Done], q.Name, q.Text)
	})
	if len(lines) == 0 {
		lines = []string{"You have no quests yet."}
	}
	if known := v.known(); len(known) > 0 {
		lines = append(lines, "", "You have learned:\n  "+strings.Join(known, "\n  "))
	}
	return strings.Join(lines, "\n")
}

// Recap tells the story so far, for a player who comes back to it.
func (g *Game) Recap(s *State) string { return scene{g.world, s}.recap() }

func (v scene) recap() string {
	const recent = 6
	story := strings.Join(v.s.Log[max(0, len(v.s.Log)-recent):], " ")
	if story == "" {
		story = v.Adventure.Intro
	}
	now := fmt.Sprintf("You are at %s. %s", v.placeName(v.s.Location), v.describe(true))
	if v.s.Combat != nil {
		now = fmt.Sprintf("You are in a fight at %s. %s", v.placeName(v.s.Location), v.standing())
	}
	party := strings.Join(each(v.heroes(), func(h *state.Hero) string { return v.sheet(h).summary() + "." }), "\n")
	return strings.Join([]string{v.Adventure.Title, story, v.questsText(), party, now}, "\n\n")
}
