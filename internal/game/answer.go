package game

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// chatter is the words of a question that say nothing of what it is about.
const chatter = `whats wheres whos whose hows much many look like see tell know remind describe again exactly right now still
	ok okay wait actually ooc dm gm kind sort doing going say around`

// covers reports whether a text speaks of most of what a question does. One that
// shares a single word with it is the answer to some other question.
func covers(text string, said []string) bool {
	keys := words.Leftover(said, chatter)
	return text != "" && 3*len(words.Leftover(keys, text)) <= len(keys)
}

// Answer answers a question from the state, what has been discovered and the
// rules. It returns "" when they hold no answer.
func (g *Game) Answer(s *State, question string) string {
	return scene{g.world, s}.answer(intent.Classify(question).Words, g.seat)
}

// question takes no time. Put to someone who is being spoken to, it is conversation.
func (t *turn) question() {
	_, named := t.findPerson(t.said[:min(1, len(t.said))])
	if t.s.Combat == nil && !t.s.Fallen() && (t.s.Talking != "" || named) && !mentioned(t.said, "i my me we our ooc") && t.aboutWares(t.said) == "" {
		t.guess.Act, t.guess.Verb = intent.Talk, ""
		topics := filter(t.offers(), func(o offer) bool {
			return o.who.ID != "" && !o.weighty() && intent.Classify(o.Do).Verb == "ask"
		})
		if mentioned(t.said, "lying hiding honest trust") {
			t.guess.Act, topics = intent.Look, filter(t.offers(), func(o offer) bool { return o.Check == "insight" && !o.weighty() })
		}
		if o, score := words.Best(topics, t.fit); score > 0 {
			t.choose(o)
			t.aftermath()
			return
		}
	}
	t.because("A question changes nothing.")
	if answer := t.answer(t.said, t.seat); answer != "" {
		t.paragraphs = []string{answer}
		return
	}
	t.say("Nothing that you have learned so far answers that.")
	if unknown := t.unknownWords(chatter); len(unknown) > 0 {
		t.say("The game did not understand %s.", quoted(unknown[:min(len(unknown), 3)]))
	}
	t.nudge()
}

func (v scene) answer(said []string, seat string) string {
	if price := v.aboutWares(said); price != "" {
		return price
	}
	entries := v.lookup(strings.Join(said, " "))
	rule := ""
	if len(entries) > 0 {
		rule = entries[0].Name + ": " + entries[0].Text
	}
	mine := mentioned(said, "my our left am") || mentioned(said, "i we") && mentioned(said, "have got carrying know")
	if rule != "" && !mine && !mentioned(said, "where") && (entries[0].Named || mentioned(said, "work rule happens mean explain")) && v.sight(said) == "" {
		return rule
	}
	if len(entries) > 0 && (mentioned(said, "where") || (!entries[0].Named && !covers(rule, said))) {
		rule = ""
	}
	where := v.whereIs(words.Leftover(said), said)
	return cmp.Or(v.aboutParty(said, seat), v.aboutPeople(said), where, v.aboutScene(said), v.aboutSight(said), v.discoveries(said), rule, v.aboutHaving(said))
}

func (v scene) aboutWares(said []string) string {
	for _, p := range v.sellers() {
		named := v.findItem(said, slices.Concat(p.Sells, v.packIDs())) != ""
		weighing := mentioned(said, "damage heal weigh have left")
		if mentioned(said, "sale sell wares prices") || (named && !weighing && mentioned(said, "buy cost much worth")) {
			return v.prices(p, said)
		}
	}
	return ""
}

// aboutSight describes something in view, if the question asks no more than that.
func (v scene) aboutSight(said []string) string {
	seen := v.sight(said)
	unseen := filter(words.Leftover(said, chatter, seen), func(w string) bool { return v.sight([]string{w}) != seen })
	// Someone whom the party has not seen is not the way to their house.
	if len(unseen) > 0 || (strings.HasPrefix(seen, wayLeads) && mentioned(said, "who look like")) {
		return ""
	}
	return seen
}

// whereIs tells the way to the place or person that all of the keys name.
func (v scene) whereIs(keys, said []string) string {
	const asking = "way far find directions go reach lead nearest located near nearby buy"
	keys = words.Leftover(keys, chatter, asking)
	if len(keys) == 0 || !mentioned(said, "where wheres way far directions get around near nearby") {
		return ""
	}
	routes := v.routes()
	to, _ := words.Best(v.placeIDs(), func(id string) int {
		names := append([]string{v.place(id).Name}, v.place(id).Words...)
		if _, reached := routes[id]; !reached {
			return 0
		}
		if len(words.Leftover(keys, names...)) == 0 {
			return 2 + words.Score(keys, names[0])
		}
		_, someone := words.Best(v.peopleAt(id), func(p adventure.Person) int {
			wares := each(p.Sells, v.itemName)
			if !v.s.Known[id] {
				wares = nil
			}
			return personScore(keys, p) + words.Score(keys, wares...)
		})
		return min(someone, 1)
	})
	if to == "" {
		return ""
	}
	if to == v.s.Location {
		return "Right here, at " + v.placeName(to) + "."
	}
	var legs []string
	from := v.s.Location
	for _, id := range routes[to] {
		i := slices.IndexFunc(v.place(from).Exits, func(e adventure.Exit) bool { return e.To == id })
		legs = append(legs, v.exitName(v.place(from).Exits[i]))
		from = id
	}
	return "The way is " + words.List(legs, "and then") + "."
}

// aboutParty answers for the hero who is named, else for a seated player's own
// if the question says "I", and else for all.
func (v scene) aboutParty(said []string, seat string) string {
	heroes := v.heroes()
	if h := v.findHero(said); h != nil {
		heroes = []*state.Hero{h}
	} else if own := v.s.Hero(seat); own != nil && mentioned(said, "i my") && !mentioned(said, "party friend companion") {
		heroes = []*state.Hero{own}
	} else if _, other := v.whom(said); other && v.s.Combat == nil && !mentioned(said, "i my we our") {
		return ""
	}
	all := func(f func(h *state.Hero) string) string { return strings.Join(each(heroes, f), " ") }
	const spellWords = "spell slot cantrip left prepared cast got available use level first second third"
	test := testName(strings.Join(filter(said, func(w string) bool { return w != "no" }), " "))
	switch has := func(list string) bool { return mentioned(said, list) }; {
	case v.s.Combat != nil && !has("my i am") && has("hurt health hp wounded enemy enemies foe many"):
		return v.foeReport()
	case has("hp health hurt wounded injured condition poisoned") || has("hit") && has("points"):
		return all(func(h *state.Hero) string {
			return fmt.Sprintf("%s has %s.", h.Name, words.List(append([]string{fmt.Sprintf("%d of %d hit points", h.HP, h.MaxHP)}, each(conditions(&h.Body), func(c string) string { return "is " + c })...), "and"))
		})
	case has("ac") || has("armor armour") && has("class"):
		return all(func(h *state.Hero) string { return fmt.Sprintf("%s has armor class %d.", h.Name, v.armorClass(h)) })
	case srd.AbilityOf(test) != "":
		return all(func(h *state.Hero) string {
			return fmt.Sprintf("%s has %+d in %s, which is %d passively.", h.Name, bonus(h, test), words.Title(test), 10+bonus(h, test))
		})
	case has("spell slot cantrip") && has("my i we our left") && len(words.Leftover(said, chatter, spellWords)) == 0:
		return all(func(h *state.Hero) string { return h.Name + ": " + cmp.Or(v.sheet(h).magic(), "no spells") + "." })
	case has("gold money coin gp afford") && has("my i we our"):
		return "You have " + count(v.s.Gold, "gold piece", "gold pieces") + v.pursesText() + "."
	case has("level xp experience") && has("my i we our"):
		return fmt.Sprintf("You are level %d, with %s.", heroes[0].Level, v.progress())
	case has("inventory carrying pack backpack bag equipment gear") || len(words.Keys(strings.Join(said, " "))) == 0 && has("have"):
		return v.inventoryText()
	case has("stats sheet abilities class skills") || has("who") && has("am") || has("my") && has("name"):
		return v.sheetText(heroes)
	}
	if id := v.findItem(said, v.packIDs()); id != "" && mentioned(said, "have got many left my") {
		return fmt.Sprintf("You have %s. %s", v.stack(id, v.s.Pack[id]), v.item(id).Describe())
	}
	return ""
}

func (v scene) aboutHaving(said []string) string {
	if mentioned(said, "i we") && mentioned(said, "have got") {
		return "Not that you can find. " + v.inventoryText()
	}
	return ""
}

func (v scene) aboutPeople(said []string) string {
	keys := words.Leftover(said, chatter)
	if !mentioned(said, "who where wheres look describe") && !slices.Contains(said, "whos") {
		return ""
	}
	for _, id := range v.visited() {
		for _, p := range v.place(id).People {
			only := len(keys) > 0 && len(words.Leftover(keys, append([]string{p.Name}, p.Words...)...)) == 0
			if only && id == v.s.Location && p.When.Holds(v.s.Is) {
				return p.Text
			}
			if only && (p.When.Holds(v.s.Is) || id != v.s.Location && len(p.When) == 0) {
				return fmt.Sprintf("You saw %s at %s. %s", p.Name, v.placeName(id), p.Text)
			}
		}
	}
	return ""
}

func (v scene) aboutScene(said []string) string {
	has := func(list string) bool { return mentioned(said, list) }
	// Each stock answer is for a question with no other words than its own.
	asks := func(list, besides string) bool {
		return has(list) && len(words.Leftover(said, chatter, list, besides)) == 0
	}
	switch {
	case asks("quest goal mission objective task supposed", "current main active be") || (asks("why", "came come") && has("here")):
		return v.questsText()
	case asks("options choices stuck hint", "give") || (asks("can should now next", "") && has("what") && !has("see")):
		return numbered(v.hints())
	case asks("recap far", "happened story learned done give"):
		return v.recap()
	case asks("turn initiative", "order next") && has("whose who my order"):
		if v.s.Combat == nil {
			return "There is no fight, so anyone may act."
		}
		return "The order is " + words.List(each(v.s.Combat.Order, func(id string) string { return v.s.Body(id).Name }), "and then") + "."
	case asks("time day hour", "") && has("what whats"):
		return "It is " + v.clock() + "."
	case asks("exit way ways go", "other lead next") && has("exit way ways where"):
		return v.waysOut()
	case asks("where", "") && has("am we"), asks("here see place around room thing", "anyone anything else nearby interesting"):
		return v.here().Name + ". " + v.describe(true) + " " + v.waysOut()
	}
	return ""
}

// discoveries returns what the party has learned that shares words with the question.
func (v scene) discoveries(said []string) string {
	known := v.known()
	for _, q := range v.quests() {
		known = append(known, q.Name+": "+q.Text)
	}
	keys := words.Leftover(said, chatter, "learned found happened")
	known = filter(known, func(fact string) bool { return len(keys) > 0 && covers(fact, keys) })
	slices.SortStableFunc(known, func(a, b string) int { return words.Score(keys, b) - words.Score(keys, a) })
	if len(known) == 0 {
		return ""
	}
	return "This much you know. " + strings.Join(known[:min(len(known), 2)], " ")
}

// lookup leaves out the adventure's own entries, which the party may have yet to find.
func (v scene) lookup(question string) []srd.Entry {
	return filter(v.Rules.Lookup(question, 2), func(e srd.Entry) bool { return !v.ownEntry(e.Name) })
}

func (v scene) ownEntry(name string) bool {
	for _, it := range v.Adventure.Items {
		if it.Name == name {
			return true
		}
	}
	for _, c := range v.Adventure.Creatures {
		if c.Name == name {
			return !slices.ContainsFunc(v.foes(), func(f *state.Foe) bool { return f.Creature == c.ID })
		}
	}
	return false
}
