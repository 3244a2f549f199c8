package game

import (
	"slices"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// whom finds the person here who is named, or meant by a pronoun.
func (v scene) whom(said []string) (adventure.Person, bool) {
	if p, ok := v.findPerson(said); ok {
		return p, true
	}
	return v.byPronoun(said)
}

// byPronoun finds who "he" or "she" is: the one being spoken to, or else the only
// one here whom the adventure's text does not call otherwise.
func (v scene) byPronoun(said []string) (adventure.Person, bool) {
	const male, female = "he him his hes", "she her shes"
	other := male
	uses := func(said []string, list string) bool {
		set := words.NewSet(list)
		return slices.ContainsFunc(said, func(w string) bool { return set[w] })
	}
	if uses(said, male) {
		other = female
	} else if !uses(said, female) {
		return adventure.Person{}, false
	}
	fitting := filter(v.people(), func(p adventure.Person) bool {
		told := words.Split(p.Motive + " " + p.Text)
		first := slices.IndexFunc(told, func(w string) bool { return uses([]string{w}, male+" "+female) })
		return first < 0 || !uses(told[first:first+1], other)
	})
	for _, p := range fitting {
		if p.ID == v.s.Talking || len(fitting) == 1 {
			return p, true
		}
	}
	return adventure.Person{}, false
}

// peopleAt returns who is in a place now.
func (v scene) peopleAt(id string) []adventure.Person {
	there := *v.s
	there.Location = id
	return scene{v.World, &there}.people()
}

// seek deals with a clause about someone who is not here: it walks to them, or
// says that there is no such person. It reports whether the clause is over.
func (t *turn) seek(clause intent.Step) bool {
	speaking := family(t.guess.Act) == "speak" && t.guess.Act != intent.Gesture
	going := clause.Going || t.guess.Act == intent.Go || t.guess.Act == intent.Search || mentioned([]string{t.guess.Verb}, "see meet")
	if !speaking && !going {
		return false
	}
	object := words.Cursor(t.said[slices.Index(t.said, t.guess.Verb)+1:])
	object.Skip("up over back out a_word a_chat")
	directed := object.Take("to with")
	object.Take("for see meet")
	keys := words.Keys(object.String())
	if len(keys) == 0 || t.isHere(keys[0], object) {
		return false
	}
	if p, at := t.findElsewhere(object); at != "" {
		if !going && len(t.routes()[at]) > 1 {
			t.ask("Go to see " + p.Name)
			return true
		}
		t.walkTo(at)
		t.paragraph()
		if t.s.Location != at || t.s.Combat != nil {
			return true
		}
		return !speaking && !t.hasErrand(p) && t.talkTo(p)
	}
	if clause.Going && t.guess.Act == intent.Look && len(t.related()) == 0 && t.goFar() {
		return true
	}
	named := directed && mentioned([]string{t.guess.Verb}, "talk speak chat")
	if named || (t.guess.Verb == "ask" && object[0] == "the" && slices.Contains(object, "about")) {
		t.refuse("There is nobody like that here to speak to.")
		return true
	}
	return false
}

// isHere reports whether the object of a verb is a pronoun, or someone or something in this place.
func (t *turn) isHere(noun string, object words.Cursor) bool {
	if object.Take("him her them you myself someone somebody anyone everyone whoever about") {
		return true
	}
	names := t.heroNames()
	for _, f := range t.threats() {
		names = append(names, t.fightNames(f)...)
	}
	for _, d := range t.here().Details {
		names = append(names, d.Words...)
	}
	for _, c := range t.here().Choices {
		names = append(names, c.Do)
	}
	_, someone := t.takePerson(&object)
	_, misspelt := t.findPerson([]string{noun})
	return someone || misspelt || words.Score([]string{noun}, names...) > 0
}

// hasErrand reports whether the words say more than to go and see someone.
func (t *turn) hasErrand(p adventure.Person) bool {
	return !t.vague(t.said, append([]string{"go head walk back return visit see find meet", t.guess.Verb, p.Name}, p.Words...)...)
}

func (t *turn) talkTo(p adventure.Person) bool {
	t.attendTo(intent.Step{Text: "talk to " + p.Name})
	return t.talk()
}

// findElsewhere returns the person whose name the words begin with, and their
// place, which is within reach. Of several, it is the nearest.
func (t *turn) findElsewhere(said words.Cursor) (found adventure.Person, at string) {
	routes := t.routes()
	best := 0
	for _, id := range t.placeIDs() {
		if len(routes[id]) == 0 {
			continue
		}
		for _, p := range t.peopleAt(id) {
			rest := said
			name := rest.Exactly(append([]string{p.Name}, p.Words...)...)
			score := len(routes)*personScore(name, p) - len(routes[id])
			if score > best && !slices.Equal(name, []string{"old"}) && len(rest.Name(t.place(id).Name)) == 0 {
				best = score
				found = p
				at = id
			}
		}
	}
	return found, at
}
