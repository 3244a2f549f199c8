// Package play is where a campaign is played: on a full screen, in plain lines,
// or in JSON.
package play

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/game"
	"github.com/perdure-dev/perdure/internal/game/dice"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/master"
	"github.com/perdure-dev/perdure/internal/game/words"
	"github.com/perdure-dev/perdure/team"
)

// A Sitting is one spell of play.
type Sitting struct {
	Master   *master.Master
	Campaign string
	// Opening is the start of a new campaign. Without it, play opens with a recap.
	Opening string
	// Warn gets what goes wrong with the model.
	Warn func(string)
}

// JSON prints one object for each line that is not blank.
func (s *Sitting) JSON(ctx context.Context, in *Lines, out io.Writer) error {
	refuse := func(why string) error {
		now, err := s.Master.Table(ctx, s.Campaign)
		if err != nil {
			return err
		}
		return text.WriteJSON(out, master.Report{
			Turn: now.Turn, Intent: string(intent.System), Narrative: why, State: now.State,
			Agents: map[string]team.Status{}, Rolls: []dice.Roll{}, Changes: []game.Change{},
			Ruling: master.Ruling{Rules: []string{}, Hooks: []string{}},
		})
	}
	return eachAction(ctx, in, func() {}, refuse, func(input string) error {
		r, err := s.play(ctx, input, nil)
		if err != nil {
			return err
		}
		return text.WriteJSON(out, r)
	})
}

// Plain plays in lines of text. With a person there it prompts, and otherwise it repeats each input.
func (s *Sitting) Plain(ctx context.Context, in *Lines, out io.Writer, person bool) error {
	opening, err := s.open(ctx, nil)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\n\n", opening)
	prompt := func() {
		if person {
			fmt.Fprint(out, "> ")
		}
	}
	refuse := func(why string) error {
		_, err := fmt.Fprintf(out, "%s\n\n", why)
		return err
	}
	return eachAction(ctx, in, prompt, refuse, func(input string) error {
		if name, _ := game.CommandOf(input); name == "/quit" {
			return io.EOF
		}
		r, err := s.play(ctx, input, nil)
		if err != nil {
			return err
		}
		if !person {
			fmt.Fprintf(out, "> %s\n", text.Line(input, 500))
		}
		_, err = fmt.Fprintf(out, "%s\n\n", inLines(r))
		return err
	})
}

func eachAction(ctx context.Context, in *Lines, prompt func(), refuse, act func(string) error) error {
	for {
		prompt()
		input, err := in.Next(ctx)
		if errors.Is(err, errLongLine) {
			err = refuse("Not played, as " + err.Error() + ".")
		} else if err == nil && strings.TrimSpace(input) != "" {
			err = act(input)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// open returns the first thing to show. It finishes a turn that was cut short.
func (s *Sitting) open(ctx context.Context, onEvent func(perdure.Event)) (string, error) {
	if s.Opening != "" {
		return s.Opening, nil
	}
	last, finished, err := s.Master.Finish(ctx, s.Campaign, s.events(onEvent))
	if err != nil {
		return "", err
	}
	recap, err := s.Master.Recap(ctx, s.Campaign)
	if finished {
		recap += "\n\n" + inLines(last)
	}
	return recap, err
}

// meanwhile returns what to show while open finishes a turn, or "" if there is
// none. It leaves any error for open to meet and report.
func (s *Sitting) meanwhile(ctx context.Context) string {
	if cut, _ := s.Master.CutShort(ctx, s.Campaign); !cut {
		return ""
	}
	recap, _ := s.Master.Recap(ctx, s.Campaign)
	return strings.TrimSpace(recap + "\n\nYour last turn was cut short. It is being finished now, with the same dice.")
}

// play answers an input, and writes the file that an export names.
func (s *Sitting) play(ctx context.Context, input string, onEvent func(perdure.Event)) (master.Report, error) {
	r, err := s.Master.Play(ctx, s.Campaign, input, s.events(onEvent))
	if name, file := game.CommandOf(input); err == nil && name == "/export" && file != "" {
		if err := save(file, r.Narrative); err != nil {
			r.Success, r.Narrative = false, "The story is not saved: "+text.Printable(err.Error())
		} else {
			r.Narrative = "The story is saved in " + file + "."
		}
	}
	return r, err
}

func (s *Sitting) events(onEvent func(perdure.Event)) func(perdure.Event) {
	return func(e perdure.Event) {
		if (e.Kind == perdure.EventWarning || e.Kind == perdure.EventWithheld) && s.Warn != nil {
			s.Warn(e.Text)
		}
		if onEvent != nil {
			onEvent(e)
		}
	}
}

// save overwrites nothing but an earlier export of the same adventure.
func save(path, story string) error {
	heading, _, _ := strings.Cut(story, "\n")
	if info, err := os.Stat(path); err == nil {
		var old []byte
		if info.Mode().IsRegular() {
			old, _ = os.ReadFile(path) // one that cannot be read is left alone too
		}
		if !strings.HasPrefix(string(old), heading+"\n") {
			return fmt.Errorf("%s holds something else, so name another file", path)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(story), 0o644)
}

// defaultExport names the file for a campaign's story.
func defaultExport(campaign string) string {
	if name := words.ID(campaign); name != "" {
		return name + ".md"
	}
	return "story.md"
}
