package play

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/game"
	"github.com/perdure-dev/perdure/internal/game/master"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/modeltest"
	"github.com/perdure-dev/perdure/tool"
)

func sit(t *testing.T, m model.Model) *Sitting {
	t.Helper()
	s := &Sitting{Master: master.New(master.Config{Store: journal.NewMemory(), Model: m}), Campaign: "c"}
	opening, err := s.Master.Begin(t.Context(), "c", master.Setup{Setup: game.Setup{Seed: 7, Party: game.ReadyMade()}})
	if err != nil {
		t.Fatal(err)
	}
	s.Opening = opening.Narrative
	return s
}

func TestActionsReadAlikeHoweverTheyAreSaved(t *testing.T) {
	const clean = "go north\nI look around\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	var want string
	for _, actions := range []string{clean, "\uFEFFgo north\r\n\r\n \r\nI look around", wide} {
		var out bytes.Buffer
		if err := sit(t, nil).JSON(t.Context(), NewLines(strings.NewReader(actions)), &out); err != nil {
			t.Fatal(err)
		}
		if want == "" {
			want = out.String()
		}
		if first, _, _ := strings.Cut(want, "\n"); out.String() != want || strings.Count(want, "\n") != 2 || !json.Valid([]byte(first)) || strings.Contains(want, ":null") {
			t.Errorf("%q gave %s", actions, &out)
		}
	}
}

func TestALongLineIsRefusedAndPlayGoesOn(t *testing.T) {
	var out bytes.Buffer
	actions := strings.Repeat("x", 3*maxLine) + "\r\nlook around\n" + strings.Repeat("x", maxLine+1)
	if err := sit(t, nil).JSON(t.Context(), NewLines(strings.NewReader(actions)), &out); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 3 || strings.Contains(out.String(), ":null") {
		t.Fatalf("three lines gave %s", &out)
	}
	for i, line := range lines {
		var r struct {
			Turn      int
			Success   bool
			Narrative string
		}
		err := json.Unmarshal([]byte(line), &r)
		if played := i == 1; err != nil || r.Turn != min(i, 1) || r.Success != played || strings.Contains(r.Narrative, "one action a line") == played {
			t.Errorf("line %d gave %+v, %v", i, r, err)
		}
	}
}

func TestExportOverwritesOnlyItsOwnStory(t *testing.T) {
	story, notes := filepath.Join(t.TempDir(), "my story.md"), filepath.Join(t.TempDir(), "notes.md")
	if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	actions := "/export " + story + "\ngo north\n/export " + story + "\n/export " + notes + "\n/quit\ngo south\n"
	if err := sit(t, nil).Plain(t.Context(), NewLines(strings.NewReader(actions)), &out, false); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(story)
	kept, _ := os.ReadFile(notes)
	if !strings.Contains(string(saved), "> go north") || string(kept) != "mine" || !strings.Contains(out.String(), "holds something else") || strings.Contains(out.String(), "> go south") {
		t.Errorf("the files hold %q and %q after:\n%s", saved, kept, &out)
	}
}

func TestComingBackFinishesTheTurnThatWasLeft(t *testing.T) {
	ctx, leave := context.WithCancelCause(t.Context())
	s := sit(t, modeltest.Func(func(call context.Context, req *model.Request) (*model.Reply, error) {
		if ctx.Err() == nil {
			leave(tool.ErrSuspended)
			return modeltest.Hang()(call, req)
		}
		return modeltest.Say("You wait, and the heat settles.")(call, req)
	}))
	if _, err := s.play(ctx, "I wait", nil); err == nil {
		t.Fatal("the turn was not cut short")
	}
	s.Opening = ""
	opening, err := s.open(t.Context(), nil)
	history, _ := perdure.History(t.Context(), s.Master.Store, "c")
	if err != nil || !strings.Contains(opening, "Your last move: I wait") || !strings.Contains(opening, "the heat settles") || len(history) != 2 {
		t.Errorf("got %q, %v and %d messages", opening, err, len(history))
	}
}

func TestAFinishedTurnShowsItsDiceChangesAndWhispers(t *testing.T) {
	const ruling = `{"steps":[{"kind":"check","on_success":[{"change_type":"gold","value":"3"},{"change_type":"whisper","value":"One is forged."}]},
		{"kind":"check","check":"athletics","dc":10}]}`
	ctx, leave := context.WithCancelCause(t.Context())
	ruled := false
	s := sit(t, modeltest.Func(func(call context.Context, req *model.Request) (*model.Reply, error) {
		if !ruled {
			ruled = true
			return modeltest.Say(ruling)(call, req)
		}
		if ctx.Err() == nil {
			leave(tool.ErrSuspended)
			return modeltest.Hang()(call, req)
		}
		return modeltest.Say("You heave at the trough.")(call, req)
	}))
	if _, err := s.play(ctx, "I search the trough and tip it over", nil); err == nil {
		t.Fatal("the turn was not cut short")
	}
	s.Opening = ""
	opening, err := s.open(t.Context(), nil)
	for _, want := range []string{"Athletics: 1d20", "You heave at the trough.", "gains 3 gold", "knows: One is forged."} {
		if err != nil || !strings.Contains(opening, want) {
			t.Errorf("got %v, and no %q in:\n%s", err, want, opening)
		}
	}
}

func TestTheScreenRecapsWhileItFinishesATurn(t *testing.T) {
	ctx, leave := context.WithCancelCause(t.Context())
	s := sit(t, modeltest.Func(func(call context.Context, req *model.Request) (*model.Reply, error) {
		if ctx.Err() == nil {
			leave(tool.ErrSuspended)
			return modeltest.Hang()(call, req)
		}
		return modeltest.Say("You wait, and the heat settles.")(call, req)
	}))
	if _, err := s.play(ctx, "I wait", nil); err == nil {
		t.Fatal("the turn was not cut short")
	}
	s.Opening = ""
	p := newPlayer(t, s)
	p.Update(tea.WindowSizeMsg{Width: 70, Height: 60})
	p.Update(<-p.inbox)
	if shown := p.View().Content; !strings.Contains(shown, "cut short") || !strings.Contains(shown, "Stop the bell") {
		t.Errorf("meanwhile the screen is:\n%s", shown)
	}
	if shown := p.enter(); strings.Contains(shown, "cut short") || !strings.Contains(shown, "the heat settles") {
		t.Errorf("afterwards the screen is:\n%s", shown)
	}
}

// A player works a screen as Bubble Tea would, with no terminal.
type player struct {
	*screen
	inbox chan tea.Msg
}

func newPlayer(t *testing.T, s *Sitting) player {
	standing, err := s.Master.Table(t.Context(), s.Campaign)
	if err != nil {
		t.Fatal(err)
	}
	p := player{newScreen(t.Context(), s, standing), make(chan tea.Msg)}
	p.send = func(msg tea.Msg) { p.inbox <- msg }
	p.Init()
	return p
}

func (p player) enter(inputs ...string) string {
	for _, input := range inputs {
		p.Update(tea.PasteMsg{Content: input})
		p.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	for p.doing != "" {
		p.Update(<-p.inbox)
	}
	return ansi.Strip(p.View().Content)
}

func TestTheScreenShowsTheTableAtAnySize(t *testing.T) {
	p := newPlayer(t, sit(t, nil))
	p.Update(tea.WindowSizeMsg{Width: 100, Height: 40})
	shown := p.enter("go north", "north", "attack the looters") // typed ahead, while the campaign opens
	for _, want := range []string{"turn 3", "◆ Brenna, initiative: 1d20", "Quill, wizard 1", "Round 1", "First looter", "The Causeway", "@", "south The Old Shore"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, shown)
		}
	}
	for _, input := range []string{"/map", "/sheet", "我 \x1b[2J " + strings.Repeat("长", 300)} {
		p.enter(input)
		for _, size := range [][2]int{{80, 24}, {72, 10}, {40, 12}, {20, 6}, {200, 60}} {
			p.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			lines := strings.Split(p.View().Content, "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] || len(lines) != size[1] || strings.Contains(line, "\x1b[2J") {
					t.Fatalf("at %v after %q there are %d lines, among them %q", size, input, len(lines), line)
				}
			}
		}
	}
}

func TestKeys(t *testing.T) {
	p := newPlayer(t, sit(t, nil))
	p.enter("go east")
	for _, c := range []struct {
		key  rune
		want string
	}{{tea.KeyTab, p.table.Hints[0]}, {tea.KeyTab, p.table.Hints[1]}, {tea.KeyUp, "go east"}, {tea.KeyDown, ""}} {
		if p.Update(tea.KeyPressMsg{Code: c.key}); p.input.Value() != c.want {
			t.Errorf("the input is %q, want %q", p.input.Value(), c.want)
		}
	}
	if p.Update(tea.KeyPressMsg{Code: tea.KeyPgUp}); !strings.Contains(p.enter(), "Forty years ago") {
		t.Errorf("a page up shows:\n%s", p.enter())
	}
}

func TestDiceChangesAndWhispersStandBesideATelling(t *testing.T) {
	const ruling = `{"intent":"action","steps":[{"kind":"look","on_success":[
		{"change_type":"whisper","target":"Fitch","value":"She lies."},{"change_type":"gold","value":2}]}]}`
	s := sit(t, modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		if req.Instructions == game.Instructions {
			return modeltest.Say(ruling)(ctx, req)
		}
		return modeltest.Say("The dust settles.")(ctx, req)
	}))
	var out strings.Builder
	inputs := "I study the trough\nGo north to the Old Shore\nGo north to the Causeway\nAttack the looter\n"
	if err := s.Plain(t.Context(), NewLines(strings.NewReader(inputs)), &out, false); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"The dust settles.\n[The party gains 2 gold]\n\nOnly Fitch knows: She lies.\n", "[Brenna, initiative", "'s turn"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("there is no %q in:\n%s", want, &out)
		}
	}
}
