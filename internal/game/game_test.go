package game

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
)

// table is a campaign under test, whose state is checked after every input.
type table struct {
	*testing.T
	g   *Game
	s   *State
	log []Change
}

func sit(t *testing.T, a *adventure.Adventure, setup Setup) *table {
	t.Helper()
	g := New(a, srd.Starter())
	r, err := g.Begin(setup)
	if err != nil {
		t.Fatal(err)
	}
	return &table{t, g, r.State, r.Changes}
}

func (tb *table) propose(input string, p *Proposal) Resolution {
	tb.Helper()
	r := tb.g.Resolve(tb.s, input, "", p)
	if err := tb.g.Check(r.State); err != nil || strings.Contains(r.Text, "%!") && !strings.Contains(input, "%!") {
		tb.Fatalf("after %q: %v\n%s", input, err, r.Text)
	}
	if p == nil && len(r.Rejected) > 0 && r.Intent != "system" {
		tb.Fatalf("after %q the rules broke their own rules: %v", input, r.Rejected)
	}
	tb.s, tb.log = r.State, append(tb.log, r.Changes...)
	return r
}

func (tb *table) do(inputs ...string) (last Resolution) {
	tb.Helper()
	for _, input := range inputs {
		last = tb.propose(input, nil)
	}
	return last
}

func (tb *table) expect(input, want string) {
	tb.Helper()
	if r := tb.do(input); !strings.Contains(r.Text, want) {
		tb.Errorf("%q gave %q, want %q in it", input, r.Text, want)
	}
}

func (tb *table) fightItOut() {
	tb.Helper()
	for i := 0; tb.s.Combat != nil; i++ {
		if tb.do("I attack"); i > 200 {
			tb.Fatal("the fight does not end")
		}
	}
}

func marshal(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheBestEnding(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Seed: 3, Settings: Settings{Difficulty: "story"}})
	tb.do("I ask the baker about her daughter", "go to the tavern", "buy the old man a drink", "head to the shore",
		"follow the footprints", "pay the five gold", "keep going", "enter the cottage", "kill the crab")
	tb.fightItOut()
	tb.do("look in the crock", "go to the mill", "ask the captain about her brother", "take a long rest", "go see the reeve",
		"show him the locket", "go to the churchyard", "I hum the tune", "unlock the door", "go inside", "examine the sleepers",
		"go downstairs", "attack the ghoul")
	tb.fightItOut()
	tb.do("open the chest", "go to the belfry", "give the girl the cake", "hand the roll to Crane")
	if tb.s.Ending != "he-came" || tb.s.Party[0].Level < 4 {
		t.Fatalf("ending %q at %s, level %d", tb.s.Ending, tb.s.Location, tb.s.Party[0].Level)
	}
	if r := tb.do("/roll 1d20+5"); len(r.Rolls) != 1 || r.Rolls[0].Total != r.Rolls[0].Dice[0]+5 {
		t.Errorf("/roll after the end: %+v", r.Rolls)
	}
	tb.expect("go down", "Chapel Nave")
}

func TestADarkEnding(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Seed: 1})
	tb.do("w", "ask about the reward", "go to the shore", "go west", "look at the wheel", "I don't turn the wheel", "touch the wheel")
	if tb.s.Ending != "" {
		t.Fatal("the story ended unasked")
	}
	if tb.expect("close the gates", "THE END: Deep Water"); tb.s.Ending != "deep-water" {
		t.Errorf("ending %q", tb.s.Ending)
	}
}

// Every hint must do what it says, or a player with no model is stuck.
func TestHintsAloneFinishTheAdventure(t *testing.T) {
	endings := map[string]bool{}
	for seed := range int64(4) {
		tb := sit(t, adventure.Bundled(), Setup{Seed: seed, Party: ReadyMade()[seed%4:]})
		tried := map[string]int{}
		for turn := 0; tb.s.Ending == ""; turn++ {
			hints := filter(tb.g.Hints(tb.s), func(h string) bool { return !strings.Contains(h, "for good") && h != "Flee" })
			hint := slices.MinFunc(hints, func(a, b string) int { return tried[tb.s.Location+a] - tried[tb.s.Location+b] })
			tried[tb.s.Location+hint]++
			if r := tb.do(hint); strings.Contains(r.Reasoning, "Nothing in the adventure") || turn > 1500 {
				t.Fatalf("seed %d, turn %d: %q gave %s", seed, turn, hint, r.Text)
			}
		}
		endings[tb.s.Ending] = true
	}
	if len(endings) < 2 {
		t.Errorf("reached only %v", endings)
	}
}

func arena(t *testing.T, level int, foes string) *adventure.Adventure {
	t.Helper()
	a, err := adventure.Parse("arena.yaml", fmt.Appendf(nil, `{title: Arena, intro: Sand., level: %d,
  creatures: [{name: Pell, like: commoner, hp: 900}],
  places: [{name: Gate, text: A gate., items: greatsword, exits: {to: pit, way: north}, choices: {do: Retire, text: Done., end: out}},
    {name: Pit, text: A pit., exits: {to: gate, way: south}, fights: {id: bout, foes: [%s], ambush: true}}],
  endings: {name: Out, text: Out.}}`, level, foes), srd.Starter())
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestHitPointsOverFifteenTurnsOfCombat(t *testing.T) {
	tb := sit(t, arena(t, 5, "pell, pell, pell"), Setup{Seed: 2})
	tb.do("north")
	hero, foe := tb.s.Party[0].HP, tb.s.Foe("pell-2").HP
	want := map[string]int{"Brenna": hero, "pell-2": foe}
	for range 15 {
		r := tb.do("I swing my sword at the second pell")
		for _, c := range filter(r.Changes, func(c Change) bool { return c.Type == state.HP }) {
			var delta int
			if err := json.Unmarshal(c.Value, &delta); err != nil {
				t.Fatal(err)
			}
			want[c.Target] += delta
		}
		if r.Rolls[0].Notation != "1d20+7" || *r.Rolls[0].DC != 10 || len(want) != 2 {
			t.Fatalf("rolls %v, targets %v", r.Rolls, want)
		}
	}
	if h, f := tb.s.Party[0].HP, tb.s.Foe("pell-2").HP; h >= hero || f >= foe || h != want["Brenna"] || f != want["pell-2"] {
		t.Errorf("hero %d to %d, foe %d to %d; the changes add up to %v", hero, h, foe, f, want)
	}
}

func TestAWayOnAfterTheFall(t *testing.T) {
	for difficulty, gold := range map[string]int{"story": 15, "normal": 8, "hard": 8} {
		tb := sit(t, arena(t, 1, "owlbear, owlbear"), Setup{Seed: 5, Party: ReadyMade()[3:], Settings: Settings{Difficulty: difficulty}})
		tb.do("north")
		if tb.fightItOut(); !tb.s.Fallen() {
			t.Fatal("a wizard beat two owlbears")
		}
		replaced := difficulty == "hard" && tb.s.Party[0].Dead()
		tb.do("go on")
		if h := tb.s.Party[0]; tb.s.Location != "gate" || h.HP != h.MaxHP || tb.s.Gold != gold || replaced == (h.Name == "Quill") {
			t.Errorf("%s: %s at %s with %d gold", difficulty, marshal(t, h), tb.s.Location, tb.s.Gold)
		}
	}
}

func TestTheFallenDoNotFinishTheirSentence(t *testing.T) {
	tb := sit(t, arena(t, 1, "owlbear, owlbear, owlbear, owlbear"), Setup{Seed: 1, Party: ReadyMade()[3:]})
	if r := tb.do("go north and attack"); !tb.s.Fallen() || strings.Count(r.Text, "comes to a fight") != 1 {
		t.Error(r.Text)
	}
}

func TestSlotsAreSpentAndRestored(t *testing.T) {
	tb := sit(t, arena(t, 1, "pell"), Setup{Seed: 4, Party: ReadyMade()[3:], Settings: Settings{Difficulty: "story"}})
	tb.expect("cast magic missile", "no foe here")
	tb.do("north")
	tb.expect("I cast fireball", "knows these spells")
	if r := tb.do("magic misslie the pell"); len(filter(r.Changes, func(c Change) bool { return c.Target == "pell-1" })) != 3 {
		t.Errorf("three darts gave %s", r.Text)
	}
	tb.do("cast burning hands")
	tb.expect("cast thunderwave", "no spell slot left")
	for tb.s.Combat != nil {
		tb.do("run away")
	}
	for _, step := range []struct {
		input string
		slots int
	}{{"take a short rest", 1}, {"rest", 1}, {"we sleep until morning", 2}} {
		if tb.do(step.input); tb.s.Party[0].Slots(1) != step.slots {
			t.Errorf("%q left %d slots", step.input, tb.s.Party[0].Slots(1))
		}
	}
}

func TestGearAndTrade(t *testing.T) {
	tb := sit(t, arena(t, 1, "pell"), Setup{})
	tb.do("pick up the great sword")
	tb.expect("equip the greatsword", "Armor class is 17") // the shield is put down
	tb.do("drop the greatsword")
	tb.expect("take everything", "pick up the greatsword")
	tb.expect("take everything", "nothing like that")

	tb = sit(t, adventure.Bundled(), Setup{})
	tb.do("east")
	tb.expect("buy a healing potion", "wants 50 gold")
	tb.do("buy three ropes", "sell my shield")
	if tb.s.Gold != 15-3+5 || tb.s.Pack["rope"] != 3 || tb.s.Party[0].Shield != "" {
		t.Errorf("%d gold, %v", tb.s.Gold, tb.s.Pack)
	}
}

func TestQuestionsAreAnsweredAndChangeNothing(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	before := marshal(t, tb.s)
	for question, want := range map[string]string{
		"how many hit points do I have?": "12 of 12", "whats my AC": "19", "what does prone do": "advantage", "where am I": "Lowmere Green",
		"what's my passive perception": "13", "what can I do?": "1. Ask Maren", "do I have a torch?": "the torch", "how do death saves work": "d20",
		"what is the vigil roll?": "", "/rules vigil roll": "", "who is Annis?": "Nothing that you have learned",
	} {
		if r := tb.do(question); !strings.Contains(r.Text, want) || strings.Contains(r.Text, "vellum") || marshal(t, tb.s) != before {
			t.Errorf("%q gave %q", question, r.Text)
		}
	}
}

func TestSecretsStayOutOfTheSceneUntilFound(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	for _, input := range []string{"west", "go to the shore", "west"} {
		tb.do(input)
		if brief := tb.g.Brief(tb.s, "") + tb.g.Recap(tb.s); strings.Contains(brief, "night early") || strings.Contains(brief, "Annis") {
			t.Fatalf("a secret is out:\n%s", brief)
		}
	}
	if tb.do("read the log"); !strings.Contains(tb.g.Scene(tb.s), "night early") {
		t.Error("the narrator does not know what the party has found")
	}
}

func TestRewindCannotReplayARoll(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Seed: 7})
	earlier := tb.s
	first := tb.do("north", "/avoid spiders", "/roll 10d20")
	tb.s = Rewind(earlier, tb.s)
	if again := tb.do("/roll 10d20"); tb.s.Location != "green" || slices.Equal(first.Rolls[0].Dice, again.Rolls[0].Dice) || len(tb.s.Settings.Avoid) != 1 {
		t.Errorf("at %s, rolled %v and then %v", tb.s.Location, first.Rolls, again.Rolls)
	}
}

func TestGuidedCreation(t *testing.T) {
	var c Character
	for _, step := range []struct {
		reply string
		ok    bool
	}{{"warlock", false}, {"a rouge", true}, {"party", false}, {"Nim 100%", true}, {"9", false}, {"wisdom", true}, {"insight", true}, {"", true}, {"2", true}} {
		if err := c.Answer(step.reply); (err == nil) != step.ok {
			t.Fatalf("%q: %v", step.reply, err)
		}
	}
	if q, more := c.Next(); more {
		t.Fatalf("still asks %q", q.Prompt)
	}
	tb := sit(t, adventure.Bundled(), Setup{Party: []Character{c, ReadyMade()[0]}})
	if got := tb.g.View(tb.s).Party[0]; got.Attack != "Shortbow +5, 1d6+3 piercing" || got.Skills[0] != "Insight +6" {
		t.Errorf("%s", got)
	}
	tb.expect("Nim hides", "Nim 100%")
	if _, err := tb.g.Begin(Setup{Party: []Character{c, c}}); err == nil {
		t.Error("two heroes share a name")
	}
}

func TestOneReplyMayNameBothSkills(t *testing.T) {
	for reply, want := range map[string]string{
		"insight and sleight of hand": "insight sleight-of-hand",
		"3, 1":                        "investigation stealth",
		"stealth and stealth":         "stealth",
		"insight,":                    "insight",
		"insight and cooking":         "",
	} {
		c := Character{Name: "Nim", Class: "rogue", Second: "wisdom"}
		if err := c.Answer(reply); strings.Join(c.Skills, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %v and %v, want %q", reply, c.Skills, err, want)
		}
	}
}

func TestTheMapShowsOnlyWhatWasFound(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	if got := tb.do("/map").Text; !strings.Contains(got, "(Reeve's Hall)------*Lowmere Green*-------(Dry Heron)") || strings.Contains(got, "Crypt") {
		t.Errorf("\n%s", got)
	}
}

func Example() {
	g := New(adventure.Bundled(), srd.Starter())
	opening, _ := g.Begin(Setup{Seed: 7})
	r := g.Resolve(opening.State, "I walk over to the tavern", "", nil)
	fmt.Println(r.Intent, g.View(r.State).Location)
	// Output: exploration The Dry Heron
}

func TestSmallTalkIsNotMistaken(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{})
	if r := tb.do("I climb onto the roof of a house to see the lake"); !strings.Contains(marshal(t, r.Rolls), "Athletics") {
		t.Errorf("a climb gave %s", r.Text)
	}
	tb.do("ask Maren about her daughter")
	tb.expect(`"I promise I will bring Wren home," I tell her`, "Maren nods")
	tb.expect("ask Maren about Wren", "already")
	if r := tb.do("go east", "I order a drink"); strings.Contains(marshal(t, r.Rolls), "Intimidation") {
		t.Errorf("ordering a drink rolled %v", r.Rolls)
	}
	if r := tb.do("west", "north", "north", `"Let us by, or you will regret it," I growl`); !strings.Contains(marshal(t, r.Rolls), "Intimidation") {
		t.Errorf("a threat rolled %v", r.Rolls)
	}
}

func TestRunningOnDoesNotLeadBackToTheFoes(t *testing.T) {
	tb := sit(t, arena(t, 1, "pell"), Setup{Seed: 4, Party: []Character{{Class: "cleric"}}, Settings: Settings{Difficulty: "story"}})
	tb.do("north")
	for tb.s.Combat != nil {
		tb.do("run away")
	}
	if r := tb.do("run away"); tb.s.Location != "gate" {
		t.Errorf("got %s", r.Text)
	}
	tb.expect("talk to the old woman", "nobody like that")
	if sheet := tb.do("/sheet").Text; strings.Contains(sheet, "Features") {
		t.Errorf("a cleric with no features has the sheet\n%s", sheet)
	}
}

func TestPlainAnswersFitWhatWasAsked(t *testing.T) {
	tb := sit(t, adventure.Bundled(), Setup{Seed: 1})
	tb.expect("take the shoes", "not yours to take")
	tb.expect("take the harpsichord", "nothing like that here")
	tb.expect("quit", "type /quit")
	tb.do("go to the tavern")
	tb.expect("order a beer", "Oda serves you")
	tb.expect("buy a horse from Oda", "Oda sells")
	var told string
	for range 20 {
		told += tb.do("search the room").Text
	}
	if strings.Contains(told, "of the kind") || !strings.Contains(told, "nothing more here") {
		t.Errorf("searching for nothing in particular gave %q", told)
	}
}
