package game

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// The bounds of a Plan.
const (
	maxSteps    = 8
	maxEffects  = 8   // of one result of one step
	maxStepText = 800 // runes
)

// A Plan is a model's reading of one input. It has no room for a roll or a verdict.
type Plan struct {
	Intent intent.Intent `json:"intent"`
	Steps  []Step        `json:"steps"`
}

// A Step is one thing that one hero does. Instructions says what each kind takes.
type Step struct {
	Kind   string `json:"kind"`
	Actor  string `json:"actor,omitempty"` // with none, whoever acts or is ablest
	Target string `json:"target,omitempty"`
	Name   string `json:"name,omitempty"` // of the choice, spell, feature or item
	Count  int    `json:"count,omitempty"`
	Check  string `json:"check,omitempty"` // a skill, an ability, or a save such as "wisdom-save"
	DC     int    `json:"dc,omitempty"`
	// Text and OnSuccess are what follows if the step works, and FailText and
	// OnFailure if its Check fails.
	Text      string   `json:"text,omitempty"`
	FailText  string   `json:"fail_text,omitempty"`
	OnSuccess []Effect `json:"on_success,omitempty"`
	OnFailure []Effect `json:"on_failure,omitempty"`

	number int    // its place in the plan as the model wrote it, from 1
	weapon string // of the attack that oneBlow joined to it
}

// String names the step in the model's terms. Players can see it, so it holds none of its results.
func (s Step) String() string {
	what := strings.Join(filter([]string{s.Name, s.Target}, func(part string) bool { return part != "" }), ", ")
	if what == "" {
		return s.Kind
	}
	return s.Kind + " (" + what + ")"
}

// ReadPlan reads a model's reply, and rehearses it on the state. It finds the
// JSON inside prose or fences, and ignores claimed rolls and verdicts.
//
// The error is in words meant for the model, for one repair try. The plan comes
// back beside it if there is one, and Follow then plays it as far as it is valid.
func (g *Game) ReadPlan(s *State, input, reply string) (*Plan, error) {
	object := findObject(reply)
	if object == nil {
		return nil, errors.New(`reply with one JSON object, such as {"intent":"action","steps":[{"kind":"check","text":"The mug rolls away."}]}`)
	}
	plan := &Plan{Intent: intent.Intent(words.ID(object.str("intent"))), Steps: each(object.objects("steps"), readStep)}
	// A lone step, or a bare check with its changes, needs no list around it.
	if lone := readStep(object); len(plan.Steps) == 0 && (lone.Check != "" || lone.OnSuccess != nil || object.str("kind") != "") {
		plan.Steps = []Step{lone}
	}
	if len(plan.Steps) == 0 {
		return nil, errors.New("the ruling has no steps: give at least one")
	}
	// The rehearsal has dice of its own, so that its errors tell nothing of the real ones.
	t := g.newTurn(s, input)
	t.s.Seed = 0
	t.s.Dice = 0
	t.rehearsing = true
	return plan, t.follow(plan)
}

func readStep(l loose) Step {
	const longestName = 200 // a written choice is a sentence
	s := Step{
		Kind:      cmp.Or(words.ID(l.line(state.MaxName, "kind", "type")), "check"),
		Actor:     l.line(state.MaxName, "actor"),
		Target:    l.line(2*state.MaxName, "target"),
		Name:      l.line(longestName, "name", "choice", "spell", "item", "weapon"),
		Count:     l.whole("count"),
		Text:      l.line(maxStepText, "text"),
		FailText:  l.line(maxStepText, "failtext"),
		OnSuccess: l.effects("onsuccess", "statechanges", "effects"),
		OnFailure: l.effects("onfailure"),
	}
	s.Check, s.DC = l.test()
	return s
}

// NeedsReading reports whether an input is in the player's own words, and so is
// neither a command nor a hint.
func (g *Game) NeedsReading(s *State, input string) bool {
	input = g.Expand(s, input)
	if intent.Classify(input).Intent == intent.System || bareCommand(words.Split(text.Head(input, 40))) != "" {
		return false
	}
	typed := strings.TrimRight(strings.TrimSpace(input), ".")
	return !slices.ContainsFunc(g.Hints(s), func(hint string) bool { return strings.EqualFold(hint, typed) })
}

// Follow plays a plan, which is untrusted. Each step is validated, rolled and
// applied, as far as playSteps goes. A refused step is reported in Rejected, and nothing
// is played in its place: the input's words are not read at all.
func (g *Game) Follow(s *State, input string, plan *Plan) Resolution {
	if g.Barred(s) != "" {
		return g.Resolve(s, input, "", nil)
	}
	t := g.newTurn(s, input)
	t.r.Intent = t.guess.Intent
	if slices.Contains(intent.Playable(), plan.Intent) {
		t.r.Intent = plan.Intent
	}
	t.rule(Ruled)
	t.because("The Arbiter read this as: " + words.List(each(plan.Steps[:min(len(plan.Steps), maxSteps)], Step.String), "and then") + ".")
	if err := t.follow(plan); err != nil {
		t.r.Rejected = append(t.r.Rejected, err.Error())
	}
	return t.finish()
}

// follow plays the steps, and returns why one of them was refused.
func (t *turn) follow(plan *Plan) error {
	onlyAsks := !slices.ContainsFunc(plan.Steps, func(s Step) bool { return s.Kind != "answer" })
	if t.s.Fallen() && !onlyAsks {
		t.recoverFromFall()
		t.aftermath()
		return nil
	}
	was := scene{t.World, t.s.Clone()}
	left, err := t.playSteps(plan.Steps, was)
	if err != nil {
		t.r.Success = false
		t.explainRefusal(was.deed(left[0]), err)
		err = fmt.Errorf("step %d, %s: %w", left[0].number, left[0], err)
		left = left[1:]
	}
	if was.s.Combat != nil && t.s.Combat == nil { // nobody misses a blow that was not needed
		left = filter(left, func(s Step) bool { return was.foeNamed(s.Target) == nil && s.Kind != "attack" })
	}
	if len(left) > 0 {
		t.prompt = strings.TrimSpace("Not done: " + words.List(each(first(left, maxSteps), was.deed), "and") + ". " + t.prompt)
	}
	if t.s.Combat == nil && t.r.Success && !onlyAsks {
		for _, h := range t.heroes() {
			t.tick(h.Name)
		}
	}
	if !onlyAsks {
		t.aftermath()
	}
	return err
}

// A tableError refuses a step for a reason that no other wording would get
// around, and that the players may know.
type tableError string

func (e tableError) Error() string { return string(e) }

// explainRefusal tells the players, and so the narrator, that a deed was not played.
func (t *turn) explainRefusal(deed string, err error) {
	if why, known := errors.AsType[tableError](err); known {
		t.say("%s.", capital(string(why)))
		t.prompt = "The rules refused " + deed + ": " + string(why) + "."
		return
	}
	if strings.Join(t.paragraphs, "") == "" {
		t.say("Nothing comes of it.")
	}
	t.prompt = "The rules refused this part of the ruling: " + deed + ". Try saying it another way."
}

// playSteps returns the steps that were not played, with a refused one first. It
// stops after one that fails, and after one that changes the scene so much that
// the player should look again. In a fight, a failure ends only that hero's part.
func (t *turn) playSteps(steps []Step, was scene) (left []Step, err error) {
	tooMany := len(steps) > maxSteps
	steps = was.arrange(first(steps, maxSteps))
	if tooMany {
		return steps, fmt.Errorf("a ruling has at most %d steps", maxSteps)
	}
	fighting := t.s.Combat != nil
	acted := words.Set{} // heroes whose turn in the fight is over
	arrival := was       // the party's place as it was before any step was played in it
	for i, planned := range steps {
		if t.s.Location != arrival.s.Location {
			arrival = scene{t.World, t.s.Clone()}
		}
		step := planned
		playable := !t.closedSince(planned, arrival)
		if fighting && playable {
			step, playable = t.overtaken(planned, was)
		}
		if !playable {
			left = append(left, planned)
			continue
		}
		h, err := t.stepActor(step)
		if err != nil {
			return slices.Concat(steps[i:], left), err
		}
		if fighting && step.Kind != "answer" && (h != t.actor() || acted[h.Name]) {
			if i == 0 {
				t.refuse("It is %s's turn, not %s's.", t.actor().Name, h.Name)
				return steps[1:], nil
			}
			left = append(left, planned)
			continue
		}
		t.r.Success = true
		t.prompt = ""
		t.paragraph()
		before := t.fightClock()
		if err := t.playStep(step, h); err != nil {
			return slices.Concat(steps[i:], left), err
		}
		acted[h.Name] = acted[h.Name] || t.fightClock() != before
		if t.s.Combat != nil {
			t.advance()
		}
		stuck := !t.r.Success && !acted[h.Name]
		if stuck || (t.s.Combat != nil) != fighting || t.s.Ending != was.s.Ending || t.s.Fallen() {
			return append(left, steps[i+1:]...), nil
		}
	}
	return left, nil
}

// fightClock differs for each turn of a fight.
func (v scene) fightClock() [2]int {
	if v.s.Combat == nil {
		return [2]int{}
	}
	return [2]int{v.s.Combat.Round, v.s.Combat.Turn}
}

// stepActor returns the hero who takes a step.
func (t *turn) stepActor(step Step) (*state.Hero, error) {
	h := t.heroCalled(step.Actor)
	if isEveryone(step.Actor) {
		h = t.actor()
		if t.s.Combat == nil {
			h = cmp.Or(t.s.Hero(t.seat), h)
		}
	}
	switch {
	case h == nil:
		return nil, errors.New("the actor must be " + words.List(each(t.heroes(), func(h *state.Hero) string { return h.Name }), "or"))
	case !t.controls(h):
		return nil, tableError(h.Name + " is another player's hero")
	case h.HP == 0 && step.Kind != "answer":
		return nil, tableError(h.Name + " is down, and cannot act")
	}
	return h, nil
}
