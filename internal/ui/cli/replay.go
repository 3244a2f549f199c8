package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
	"github.com/perdure-dev/perdure/journal"
)

// replayWidth is how much of an answer or a call is shown. The JSON has the whole.
const replayWidth = 160

func (p *program) replayCommand() *cobra.Command {
	var from perdure.ReplayOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay ID",
		Short: "Run a turn again against its recorded tool results, and show where the runs differ",
		Long: "Run a turn again with today's instructions, or with another model, and show where it differs\n" +
			"from the recorded run. No tool runs and the session is not changed: a call gets its recorded\n" +
			"result, and the replay stops at a call that has none. The model's calls are paid for.",
		Example: "  perdure replay fix-tests\n  perdure replay fix-tests --turn 2 --step 5 --model openai:gpt-5-mini",
		Args:    takes("ID"), ValidArgsFunction: p.completeSession,
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			replay, err := a.Replayer().Replay(ctx, args[0], from)
			_, stores := errors.AsType[*perdure.Error](err)
			switch {
			case stores, errors.Is(err, journal.ErrNotFound):
				return failure(err)
			case err != nil:
				return err
			case asJSON:
				err = p.printJSON(replay)
			default:
				err = failure(printReplay(p.stdout, replay))
			}
			if err == nil && replay.Result.Error != nil {
				return failure(replay.Result.Error)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.IntVar(&from.Turn, "turn", 0, "the `number` of the turn (default the last)")
	flags.IntVar(&from.Step, "step", 0, "keep the replies before the one of this `number` (default 1)")
	flags.StringVar(&from.SaveAs, "save", "", "keep the replay as a new session with this `id`")
	flags.BoolVar(&asJSON, "json", false, "print both runs as one JSON object")
	agentFlags(cmd)
	return cmd
}

// printReplay lists the steps that both runs share once, and the rest as a diff does.
func printReplay(w io.Writer, replay perdure.Replay) error {
	var out strings.Builder
	list := func(mark string, steps []perdure.ReplayStep, shared bool) {
		for _, step := range steps {
			if isShared := replay.PartedAt == 0 || step.Step < replay.PartedAt; isShared == shared {
				fmt.Fprintf(&out, "%s %3d  %s\n", mark, step.Step, describeStep(step))
			}
		}
	}
	fmt.Fprintf(&out, "turn %d: - recorded%s, + replayed%s\n", replay.Result.Turn, modelOfRun(replay.Recorded), modelOfRun(replay.Replayed))
	list(" ", replay.Recorded, true)
	list("-", replay.Recorded, false)
	list("+", replay.Replayed, false)
	switch {
	case replay.Result.Error != nil:
		out.WriteString("The replay failed before its end.\n")
	case replay.PartedAt == 0:
		out.WriteString("The runs do not diverge.\n")
	default:
		fmt.Fprintf(&out, "The runs diverge at step %d.\n", replay.PartedAt)
	}
	for _, call := range replay.Unrecorded {
		fmt.Fprintf(&out, "The replay stopped at a call with no recorded result: %s\n", termfmt.Call(call, replayWidth))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func modelOfRun(steps []perdure.ReplayStep) string {
	if len(steps) == 0 {
		return ""
	}
	return " (" + text.Line(steps[0].Model, replayWidth) + ")"
}

// describeStep shows calls with all their arguments, since any of them may be the difference.
func describeStep(step perdure.ReplayStep) string {
	if len(step.Calls) == 0 {
		return "answer: " + text.Line(step.Text, replayWidth)
	}
	var calls []string
	for _, call := range step.Calls {
		calls = append(calls, text.Line(call.Name+" "+string(call.Args), replayWidth))
	}
	return strings.Join(calls, "\n       ")
}
