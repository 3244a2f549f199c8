package game

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// travel moves the party and tells what it finds.
func (t *turn) travel(to string) {
	first := !t.s.Known[to]
	if t.stopFight(); !t.step(to) {
		return
	}
	t.paragraph()
	t.say("%s. %s", t.here().Name, t.describe(first || t.here().Changed))
	for _, f := range t.threats() {
		if f.Ambush && !t.s.Fallen() {
			t.startWritten(f)
			return
		}
	}
	t.paragraph()
	t.say("%s", t.waysOut())
	ideas := each(t.people(), func(p adventure.Person) string { return "Talk to " + p.Name })
	ideas = append(ideas, each(filter(t.offers(), func(o offer) bool { return o.who.ID == "" }), func(o offer) string { return o.Do })...)
	if first && len(ideas) > 0 {
		t.prompt = couldDo(ideas)
	}
}

func (t *turn) step(to string) bool {
	first := !t.s.Known[to] && t.s.Location != ""
	if !t.do(state.Party, state.Location, to, "The party goes to "+t.placeName(to)) {
		return false
	}
	t.prompt = "" // it spoke of the place that was left
	if first {
		t.milestone("You reached " + t.placeName(to) + ".")
	}
	for _, h := range t.heroes() {
		t.cure(h.Name, "hidden")
	}
	return true
}

func (t *turn) placeScore(id string) int {
	p := t.place(id)
	said := filter(t.said, func(w string) bool { return w != "old" })
	return words.Score(said, p.Name) + words.Score(said, append([]string{p.Name}, p.Words...)...)
}

func (t *turn) exitScore(e adventure.Exit) int {
	score := t.placeScore(e.To) + words.Score(t.said, e.Words...)
	also := map[string]string{"up": "upstairs ascend climb u", "down": "downstairs descend d", "north": "n", "south": "s", "east": "e", "west": "w"}
	if e.Way != "" && mentioned(t.said, e.Way+" "+e.Way+"ward "+also[e.Way]) {
		if len(e.Way) > 2 && e.Way != "down" {
			return score + 5
		}
		// "Walk up to Maren" names no direction.
		if _, someone := t.findPerson(t.said); !someone {
			return score + 2
		}
	}
	return score
}

// goThrough takes the exit that the words point to. Unless strict, "back",
// "leave" and "onward" point to one too.
func (t *turn) goThrough(strict bool) bool {
	exits := t.exits(t.here())
	e, score := words.Best(exits, t.exitScore)
	if t.guess.Act == intent.Go && t.askWhichWay() {
		return true
	}
	if far, n := t.farPlace(); t.guess.Act == intent.Go && n > score && far != e.To {
		return t.goFar()
	}
	unnamed := score == 0
	if unnamed && !strict {
		e, score = words.Best(exits, t.looseExitScore)
	}
	switch {
	case score == 0:
		return false
	case unnamed && t.guess.Act == intent.Flee && len(t.threats()) == 0 && t.foesWaitAt(e.To):
		t.refuse("Nothing is after you here, and the way back leads to the foes. %s", t.waysOut())
	case !t.passable(e):
		t.refuse("%s", e.Locked)
	default:
		t.rule("movement")
		t.travel(e.To)
	}
	return true
}

func (v scene) foesWaitAt(id string) bool {
	there := *v.s
	there.Location = id
	return len(scene{v.World, &there}.threats()) > 0
}

// askWhichWay asks when "go on to" names a place that lies behind the party, and
// reports whether it did. They may well mean the one ahead, which has no name yet.
func (t *turn) askWhichWay() bool {
	to, _ := t.farPlace()
	route := t.routes()[to]
	ahead := filter(t.exits(t.here()), func(e adventure.Exit) bool { return !t.s.Known[e.To] })
	onward := mentioned(t.said, "continue onward ahead") || strings.Contains(strings.Join(t.said, " "), " on to ")
	if !onward || mentioned(t.said, "back") || len(ahead) == 0 || len(route) == 0 || route[0] != t.s.Previous || !t.s.Known[to] {
		return false
	}
	t.ask(append(each(ahead, func(e adventure.Exit) string { return "Go " + t.exitName(e) }), "Go back to "+t.placeName(to))...)
	return true
}

// looseExitScore reads "back" and "onward", when the words name nowhere else.
func (t *turn) looseExitScore(e adventure.Exit) int {
	const backward = "back return leave exit out outside retreat flee away retrace"
	const forward = "on onward forward ahead going continue proceed deeper further inside in enter"
	if !t.vague(t.said, t.guess.Verb, backward, forward, "go head walk step turn keep way came door steps building") {
		return 0
	}
	back := mentioned(t.said, backward)
	switch {
	case back && e.To == t.s.Previous:
		return 2
	case back && t.s.Known[e.To]:
		return 1
	case !back && t.guess.Act == intent.Go && mentioned(t.said, forward) && !t.s.Known[e.To]:
		return 1
	}
	return 0
}

// farPlace is the place within reach, other than this one, that the words best name.
func (t *turn) farPlace() (string, int) {
	routes := t.routes()
	return words.Best(t.placeIDs(), func(id string) int {
		if len(routes[id]) == 0 {
			return 0
		}
		return t.placeScore(id)
	})
}

func (v scene) placeIDs() []string {
	ids := each(v.Adventure.Places, func(p adventure.Place) string { return p.ID })
	return append(ids, each(v.s.Places, func(a state.Added) string { return a.ID })...)
}

func (v scene) visited() []string {
	return filter(v.placeIDs(), func(id string) bool { return v.s.Known[id] })
}

// routes returns, without its start, the shortest open way to each place that
// can be reached through visited ones.
func (v scene) routes() map[string][]string {
	routes := map[string][]string{v.s.Location: {}}
	for queue := []string{v.s.Location}; len(queue) > 0; queue = queue[1:] {
		for _, e := range v.place(queue[0]).Exits {
			if _, seen := routes[e.To]; !seen && v.passable(e) && v.s.Known[queue[0]] {
				routes[e.To] = append(slices.Clone(routes[queue[0]]), e.To)
				queue = append(queue, e.To)
			}
		}
	}
	return routes
}

// goFar walks to a place on the party's map.
func (t *turn) goFar() bool {
	to, _ := t.farPlace()
	if to != "" {
		t.walkTo(to)
	}
	return to != ""
}

// walkTo follows the shortest open way, as far as the first ambush.
func (t *turn) walkTo(to string) {
	route := t.routes()[to]
	t.rule("movement")
	if len(route) > 1 {
		t.say("You make your way there.")
	}
	for i, id := range route {
		ambush := slices.ContainsFunc(t.place(id).Fights, func(f adventure.Fight) bool { return f.Ambush && !t.s.Known[f.ID] && f.When.Holds(t.s.Is) })
		if ambush || i == len(route)-1 {
			t.travel(id)
			break
		}
		t.step(id)
	}
}

// approach handles walking up to someone or something in this place.
func (t *turn) approach() bool {
	if p, ok := t.whom(t.said); ok {
		return t.talkTo(p)
	}
	return t.lookAt()
}

func (t *turn) look() bool {
	t.open = true
	if t.lookAt() {
		return true
	}
	if !t.vague(t.said, t.guess.Verb) || t.guess.Act == intent.Search && !mentioned(t.said, "explore scout") {
		return false
	}
	t.say("%s. %s", t.here().Name, t.describe(true))
	t.paragraph()
	t.say("%s", t.waysOut())
	t.suggest(t.offers())
	return true
}

// lookAt tells of the one thing that the words best name.
func (t *turn) lookAt() bool {
	seen := t.sight(filter(t.said, func(w string) bool { return w != t.guess.Verb }))
	if seen != "" {
		t.say("%s", seen)
		t.suggest(t.offers())
	}
	return seen != ""
}

const wayLeads = "The way leads "

func (v scene) sight(said []string) string {
	type thing struct {
		score int
		text  string
	}
	var things []thing
	for _, d := range v.here().Details {
		things = append(things, thing{2 * words.Score(said, d.Words...), d.Text})
	}
	for _, p := range v.people() {
		things = append(things, thing{personScore(said, p), p.Text})
	}
	for _, f := range v.threats() {
		things = append(things, thing{words.Score(said, v.fightNames(f)...), v.withExtras(f.Text, f) + " " + v.Rules.Creatures[f.Foes[0]].Text})
	}
	if id := v.findItem(said, append(v.packIDs(), v.ground()...)); id != "" {
		things = append(things, thing{1 + words.Score(said, v.item(id).Name), v.item(id).Name + ". " + v.item(id).Describe()})
	}
	for _, e := range v.exits(v.here()) {
		text := wayLeads + v.exitName(e) + "."
		if !v.passable(e) {
			text += " " + e.Locked
		}
		things = append(things, thing{min(1, words.Score(said, append([]string{v.place(e.To).Name, e.Way}, e.Words...)...)), text})
	}
	best, _ := words.Best(things, func(x thing) int { return x.score })
	return cmp.Or(strings.TrimSpace(best.text), v.glimpse(said))
}

// glimpse is the description of whoever "she" is, or of whoever has the thing that is named.
func (v scene) glimpse(said []string) string {
	keys := words.Leftover(said, chatter)
	if p, ok := v.byPronoun(said); ok && len(keys) == 0 {
		return p.Text
	}
	if len(keys) == 0 && len(v.threats()) > 0 && mentioned(said, "they them it") {
		return v.threatText(v.threats()[0])
	}
	texts := slices.Concat(each(v.people(), func(p adventure.Person) string { return p.Text }), each(v.threats(), v.threatText))
	text, _ := words.Best(texts, func(text string) int { return words.Score(keys, text) })
	return text
}

func (t *turn) hide() bool {
	h := t.actor()
	t.rule("hiding")
	if t.r.Success = t.check(h, "stealth", 13, 0); t.r.Success {
		t.afflict(h.Name, "hidden", lingering)
		t.tell(h, "{you} slip{s} out of sight. The next blow from hiding will have advantage.")
	} else {
		t.tell(h, "{you} find{s} nothing big enough to hide behind.")
	}
	return true
}
