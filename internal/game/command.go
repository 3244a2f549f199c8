package game

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/srd"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// Command is a slash command.
type Command struct{ Name, Args, Help string }

// Commands lists the slash commands, for /help and for completion. Resolve
// carries out all but the last four, which need more than a State: a front
// end must take those before it calls Resolve.
func Commands() []Command {
	return []Command{
		{"/hint", "", "what can be done here; type a hint's number to do it"},
		{"/sheet", "[NAME|all]", "the numbers of your heroes, or of one, or of all"},
		{"/inventory", "", "what the party carries"},
		{"/quests", "", "goals and discoveries"},
		{"/map", "", "the places found"},
		{"/recap", "", "the story so far"},
		{"/roll", "[1d20+5]", "roll dice"},
		{"/rules", "TOPIC", "look up a rule, spell, item or creature"},
		{"/recruit", "CLASS [NAME]", "add a hero to the party"},
		{"/difficulty", "[LEVEL]", "story, normal or hard"},
		{"/gentle", "[on|off]", "nobody is killed, and bystanders are safe"},
		{"/avoid", "[A, B|none]", "subjects that a model must keep out"},
		{"/help", "", "this list"},
		{"/dismiss", "NAME", "send a hero away"},
		{"/hero", "[NAME]", "a hero as YAML, to keep or to /recruit elsewhere"},
		{"/style", "[STYLE]", "descriptive, terse, dramatic or mysterious"},
		{"/undo", "", "take back the last turn"},
		{"/export", "[FILE]", "save the story as Markdown"},
		{"/quit", "", "leave; every turn is saved"},
	}
}

// bareCommand knows the one-word habits of text adventures.
func bareCommand(said []string) string {
	switch strings.Join(said, " ") {
	case "q", "quit", "i quit", "quit game", "quit the game", "exit game", "exit the game", "stop playing":
		return "/quit"
	}
	if len(said) != 1 {
		return ""
	}
	return map[string]string{
		"i": "/inventory", "inv": "/inventory", "inventory": "/inventory", "map": "/map", "hint": "/hint", "hints": "/hint",
		"help": "/help", "sheet": "/sheet", "stats": "/sheet", "quests": "/quests", "recap": "/recap",
	}[said[0]]
}

// CommandOf splits a slash command into its name and its argument. A slip or an
// abbreviation gives the name of the command meant. For any other input both are empty.
func CommandOf(input string) (name, arg string) {
	const maxLine = 500
	name, arg, _ = strings.Cut(text.Line(input, maxLine), " ")
	if name = strings.ToLower(name); !strings.HasPrefix(name, "/") {
		return "", ""
	}
	if c, n := words.Best(Commands(), func(c Command) int {
		return words.Like(name[1:], c.Name[1:]) + map[bool]int{true: 1}[len(name) > 1 && strings.HasPrefix(c.Name, name)]
	}); n > 0 {
		name = c.Name
	}
	return cmp.Or(map[string]string{"/exit": "/quit"}[name], name), arg
}

func (t *turn) command() {
	name, arg := CommandOf(t.input)
	views := map[string]func() string{
		"/hint": func() string { return numbered(t.numberedHints()) }, "/inventory": t.inventoryText,
		"/quests": t.questsText, "/recap": t.recap, "/map": func() string { return t.chart().String() }, "/help": help,
	}
	switch name {
	case "/sheet":
		t.sheetCommand(arg)
	case "/roll":
		t.rollCommand(arg)
	case "/rules":
		t.paragraphs = append(each(t.lookup(arg), func(e srd.Entry) string { return e.Name + ": " + e.Text }), "")
		if len(t.paragraphs) == 1 {
			t.paragraphs = []string{"Name a rule, spell, item or creature, as in /rules death saves.", srd.Notice}
		}
	case "/quit":
		t.say("To leave, type /quit in a terminal, close the page, or end a script's input. Every turn is saved.")
	case "/recruit":
		t.recruitCommand(arg)
	case "/dismiss":
		t.dismissCommand(arg)
	case "/hero":
		t.heroCommand(arg)
	case "/difficulty", "/gentle", "/avoid":
		t.configure(name, arg)
	default:
		if view := views[name]; view != nil {
			t.paragraphs = []string{view()}
			return
		}
		t.r.Success = false
		t.say("There is no %s command here. /help lists the commands.", text.Line(name, 30))
	}
}

func help() string {
	lines := each(Commands(), func(c Command) string { return fmt.Sprintf("  %-23s %s", c.Name+" "+c.Args, c.Help) })
	return "Say what you do, in your own words: \"search the desk\", \"ask her about the bell\".\n" +
		"Questions are free, and take no time in the story.\n\n" + strings.Join(lines, "\n")
}

// sheetCommand shows the named hero. With no name it shows the player's own: one
// at a seat, and otherwise the whole party.
func (t *turn) sheetCommand(name string) {
	if strings.EqualFold(name, "all") || (name == "" && t.seat == "") {
		t.paragraphs = []string{t.sheetText(t.heroes())}
		return
	}
	name = cmp.Or(name, t.seat)
	hero := cmp.Or(t.s.Hero(name), t.findHero(words.Split(name)))
	if hero == nil {
		t.r.Success = false
		t.say("%s is not in the party. /sheet all shows who is.", text.Line(name, 30))
		return
	}
	t.paragraphs = []string{t.sheetText([]*state.Hero{hero})}
}

func (t *turn) rollCommand(arg string) {
	e, err := dice.Parse(cmp.Or(arg, "1d20"))
	label := ""
	if test := testName(arg); err != nil && srd.AbilityOf(test) != "" {
		e, err, label = dice.D20(bonus(t.actor(), test), 0), nil, words.Title(test)
	}
	if err != nil {
		t.r.Success = false
		t.say("Cannot roll that: %v.", err)
		return
	}
	t.rule("dice")
	t.say("%s", t.roll(e, label))
}

func (t *turn) configure(name, arg string) {
	to, lower := t.s.Settings, strings.ToLower(arg)
	switch {
	case arg == "":
	case name == "/difficulty":
		to.Difficulty = strings.Replace(lower, "easy", "story", 1)
	case name == "/gentle" && (lower == "on" || lower == "off"):
		to.Gentle = lower == "on"
	case name == "/gentle":
		t.r.Success = false
		t.say("Say /gentle on or /gentle off.")
		return
	case lower == "none":
		to.Avoid = nil
	default:
		subjects := filter(each(strings.Split(lower, ","), strings.TrimSpace), func(s string) bool { return s != "" })
		to.Avoid = slices.Compact(slices.Sorted(slices.Values(slices.Concat(to.Avoid, subjects))))
	}
	if arg != "" && !t.do(state.Campaign, state.Configure, to, "The settings change") {
		_, why, _ := strings.Cut(t.r.Rejected[0], ": ")
		t.r.Success = false
		t.say("%s.", why)
	}
	now := t.s.Settings
	t.say("Difficulty: %s. Gentle: %s. Avoiding: %s.", now.Difficulty, map[bool]string{true: "on", false: "off"}[now.Gentle], cmp.Or(strings.Join(now.Avoid, ", "), "nothing"))
}
