package game

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// Character describes a hero to make. Only Class is required.
//
// For guided creation, start from the zero value and pass the player's reply to
// Answer for as long as Next has a question.
type Character struct {
	Name   string   `json:"name"`
	Class  string   `json:"class"`            // one of srd.ClassNames
	Second string   `json:"second,omitempty"` // the ability that takes the second-best score
	Skills []string `json:"skills,omitempty"` // the class's usual ones make up the number
	Kit    int      `json:"kit,omitempty"`    // which starting equipment, from 1

	// A hero from a file may also have these.
	XP     int         `json:"xp,omitempty"`     // a new campaign starts with the most that any hero has
	Scores *srd.Scores `json:"scores,omitempty"` // as they stand at the level of XP
	Gear   *Gear       `json:"gear,omitempty"`   // in place of Kit
}

// ReadyMade returns a party of four that covers every need.
func ReadyMade() []Character {
	return []Character{{Name: "Brenna", Class: "fighter"}, {Name: "Fitch", Class: "rogue"}, {Name: "Ysolde", Class: "cleric"}, {Name: "Quill", Class: "wizard"}}
}

// ReadyName is the name of a class's ready-made hero.
func ReadyName(class string) string {
	for _, c := range ReadyMade() {
		if c.Class == class {
			return c.Name
		}
	}
	return map[string]string{"barbarian": "Korga", "ranger": "Sorrel", "paladin": "Gawen", "bard": "Linnet"}[class]
}

// Question is one step of guided creation. With no Options, any text answers it.
type Question struct {
	Prompt  string
	Options []Option // the first is the default
}

// Option is a possible answer.
type Option struct{ Label, Detail string }

const chosenSkills = 2

// Next returns the next question, or false when the character is complete.
func (c *Character) Next() (Question, bool) {
	class, ok := srd.ClassOf(c.Class)
	plain := func(id string) Option { return Option{Label: words.Title(id)} }
	switch {
	case !ok:
		return Question{"What is your hero's calling?", each(srd.Classes(), func(c srd.Class) Option { return Option{words.Title(c.Name), c.Text} })}, true
	case c.Name == "":
		return Question{Prompt: "What is your " + c.Class + "'s name?"}, true
	case c.Second == "":
		others := filter(srd.Abilities(), func(a string) bool { return a != class.Primary })
		slices.SortStableFunc(others, func(a, b string) int { return class.Scores.Mod(b) - class.Scores.Mod(a) })
		return Question{fmt.Sprintf("%s is %s's best ability. What comes next?", words.Title(class.Primary), c.Name), each(others, plain)}, true
	case len(c.Skills) < chosenSkills:
		left := filter(class.Skills, func(s string) bool { return !slices.Contains(c.Skills, s) })
		return Question{[]string{"What is " + c.Name + " best at?", "And what else?"}[len(c.Skills)], each(left, func(s string) Option {
			return Option{words.Title(s), "uses " + srd.AbilityOf(s)}
		})}, true
	case c.Kit == 0:
		return Question{"What does " + c.Name + " carry?", each(class.Kits, func(kit []string) Option {
			return Option{words.Title(kit[0]), "with " + strings.ReplaceAll(words.List(kit[1:], "and"), "-", " ")}
		})}, true
	}
	return Question{}, false
}

// Answer takes the reply to Next's question: an option's label or number, or
// nothing for the default. On an error, ask the same question again.
func (c *Character) Answer(reply string) error {
	q, more := c.Next()
	if !more {
		return errors.New("the character is complete")
	}
	if q.Options == nil {
		name := cmp.Or(strings.TrimSpace(reply), ReadyName(c.Class))
		if err := checkName(name); err != nil {
			return err
		}
		c.Name = name
		return nil
	}
	both := filter(strings.Split(strings.ReplaceAll(reply, " and ", ","), ","), func(part string) bool { return strings.TrimSpace(part) != "" })
	if c.Second != "" && len(c.Skills) == 0 && len(both) == chosenSkills {
		return c.answerSkills(q, both)
	}
	return c.pick(q, reply)
}

// answerSkills takes both skills from one reply, as in "insight and persuasion", or neither.
func (c *Character) answerSkills(q Question, replies []string) error {
	chosen := *c
	for _, reply := range replies {
		if err := chosen.pick(q, reply); err != nil {
			return err
		}
	}
	c.Skills = slices.Compact(chosen.Skills)
	return nil
}

// pick takes the option that a reply names.
func (c *Character) pick(q Question, reply string) error {
	n, err := strconv.Atoi(cmp.Or(strings.TrimSpace(reply), "1"))
	if err != nil {
		best, _ := words.Best(q.Options, func(o Option) int { return words.Score(words.Split(text.Head(reply, 200)), o.Label) })
		n = slices.Index(q.Options, best) + 1
	}
	if n < 1 || n > len(q.Options) {
		return errors.New("choose " + words.List(each(q.Options, func(o Option) string { return o.Label }), "or"))
	}
	_, hasClass := srd.ClassOf(c.Class)
	switch id := words.ID(q.Options[n-1].Label); {
	case !hasClass:
		c.Class = id
	case c.Second == "":
		c.Second = id
	case len(c.Skills) < chosenSkills:
		c.Skills = append(c.Skills, id)
	default:
		c.Kit = n
	}
	return nil
}

func checkName(name string) error {
	const longest = 30
	if id := words.ID(name); id == "" || id == state.Party || id == state.Campaign || text.Line(name, longest) != name {
		return fmt.Errorf("a name needs a letter, and at most %d characters on one line", longest)
	}
	return nil
}

func (c Character) hero() (state.Hero, error) {
	class, ok := srd.ClassOf(words.ID(c.Class))
	if !ok {
		return state.Hero{}, errors.New("the class must be " + words.List(srd.ClassNames(), "or"))
	}
	second := slices.Index(srd.Abilities(), c.Second)
	if c.Kit < 0 || c.Kit > len(class.Kits) || c.Second != "" && (second < 0 || c.Second == class.Primary) {
		return state.Hero{}, fmt.Errorf("the kit runs from 1 to %d, and the second ability is any but %s", len(class.Kits), class.Primary)
	}
	h := state.Hero{Body: state.Body{Name: c.Name}, Class: class.Name, Level: 1, Scores: class.Scores}
	if runnerUp := slices.Sorted(slices.Values(h.Scores[:]))[4]; second >= 0 {
		i := slices.Index(h.Scores[:], runnerUp)
		h.Scores[i], h.Scores[second] = h.Scores[second], runnerUp
	}
	if c.Scores != nil {
		h.Scores = *c.Scores
		// A hero joins at level 1 and gains the party's levels, this rise among them.
		if srd.LevelFor(c.XP) >= srd.AbilityLevel {
			h.Scores[slices.Index(srd.Abilities(), class.Primary)] -= srd.AbilityGain
		}
	}
	for _, skill := range slices.Concat(c.Skills, class.Skills) {
		if len(h.Skills) < class.SkillCount && !slices.Contains(h.Skills, skill) {
			h.Skills = append(h.Skills, skill)
		}
	}
	h.MaxHP = class.MaxHP(1, h.Scores)
	h.HP = h.MaxHP
	return h, checkName(c.Name)
}

func (t *turn) introduceParty() string {
	return "You are " + words.List(each(t.heroes(), func(h *state.Hero) string { return h.Name + " the " + h.Class }), "and") + "."
}
