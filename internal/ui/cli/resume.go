package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
)

// turnFlags belong to every command that runs a turn.
type turnFlags struct {
	outputFlags
	yes bool
}

func (f *turnFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "approve every tool call that no rule denies")
	f.outputFlags.register(cmd)
	agentFlags(cmd)
}

// attendant shows a turn, and asks about its calls if a person is there.
func (p *program) attendant(out *printer) runner.Attendant {
	// A reader that leaves the pipe must not kill the turn, only fail its writes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	at := runner.Attendant{Show: out.show, Waits: out.staying, Author: app.User()}
	if isTerminal(p.stdin) && isTerminal(p.stderr) {
		person := &asker{program: p, out: out}
		at.Ask = person.ask
		at.Question = person.question
	}
	return at
}

func (p *program) resumeCommand() *cobra.Command {
	var f turnFlags
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Continue a turn where it crashed, failed, waited or was cancelled",
		Long: "Continue a session's last turn where it crashed, failed, waited or was cancelled, in its own\n" +
			"workspace and with its own model and flags, unless flags here say otherwise. Then run the\n" +
			"prompts that are queued. On a completed turn, print its result again.",
		Args: takes("ID"), ValidArgsFunction: p.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.withRunner(cmd, args[0], f, func(ctx context.Context, turns *runner.Runner, out *printer) error {
				return out.finish(turns.Resume(ctx, args[0], p.attendant(out)))
			})
		},
	}
	f.register(cmd)
	return cmd
}

func (p *program) decideCommand(allow bool) *cobra.Command {
	var f turnFlags
	var changed string
	decision := perdure.Decision{Allow: allow}
	cmd := &cobra.Command{
		Use: "approve ID", Short: "Allow the calls that wait, and continue the turn",
		Args: takes("ID"), ValidArgsFunction: p.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("args") {
				decision.Args = append(json.RawMessage{}, changed...)
			}
			return p.answerAndContinue(cmd, args[0], f, func(ctx context.Context, turns *runner.Runner, session string) (runner.Ticket, error) {
				return turns.Decide(ctx, session, decision)
			})
		},
	}
	if !allow {
		cmd.Use, cmd.Short = "deny ID", "Refuse the calls that wait, and continue the turn"
		cmd.Flags().StringVar(&decision.Reason, "reason", "", "tell the model why, in this `text`")
	} else {
		cmd.Flags().StringVar(&changed, "args", "", "run the one call with this `JSON` object as its arguments")
	}
	authorFlag(cmd, &decision.Author)
	cmd.Flags().StringArrayVar(&decision.Calls, "call", nil, "answer only the call with this `key` (repeatable)")
	f.register(cmd)
	return cmd
}

// withRunner opens the settings and the store, and calls do with a runner and a printer for the session.
func (p *program) withRunner(cmd *cobra.Command, session string, f turnFlags, do func(context.Context, *runner.Runner, *printer) error) error {
	ctx := cmd.Context()
	a, err := p.load(cmd)
	if err != nil {
		return err
	}
	out := p.newPrinter(f.outputFlags)
	out.session = session
	if err := a.Open(ctx); err != nil {
		return out.storeFailed(session, err)
	}
	return do(ctx, a.Runner(app.Profile{Yes: f.yes}), out)
}

// An answer stores something that a turn waits for.
type answer func(ctx context.Context, turns *runner.Runner, session string) (runner.Ticket, error)

// answerAndContinue stores an answer, and continues the session's turn.
func (p *program) answerAndContinue(cmd *cobra.Command, session string, f turnFlags, store answer) error {
	return p.withRunner(cmd, session, f, func(ctx context.Context, turns *runner.Runner, out *printer) error {
		ticket, err := store(ctx, turns, session)
		if errors.Is(err, perdure.ErrNothingToDo) && p.isInterrupted(ctx, session) {
			err = fmt.Errorf("%w. %s", err, interruptedAdvice(session))
		}
		if err != nil {
			return out.notStored(session, err)
		}
		if ticket.Stored != nil { // the answer was a repeat
			return out.finish(*ticket.Stored, nil)
		}
		return p.carryOn(ctx, turns, ticket, out, "answer")
	})
}

// isInterrupted reports whether a session's turn is stored as running while no process is on it.
// A workflow's run does not count, since no command can resume it.
func (p *program) isInterrupted(ctx context.Context, session string) bool {
	s, err := perdure.Inspect(ctx, p.app.Store, session)
	return err == nil && s.Status == perdure.Running && !s.Live && !strings.HasPrefix(s.Home.Model, "workflow:")
}

func interruptedAdvice(session string) string {
	return "No process is on the turn: `perdure resume " + termfmt.Word(session) + "` goes on with it."
}

func (p *program) cancelCommand() *cobra.Command {
	var hold bool
	cmd := &cobra.Command{
		Use: "cancel ID", Short: "Stop a running, crashed or waiting turn",
		Args: takes("ID"), ValidArgsFunction: p.completeSession,
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error { return p.cancel(ctx, a, args[0], hold) }),
	}
	cmd.Flags().BoolVar(&hold, "hold", false, "keep queued messages back, so that this turn can be resumed")
	return cmd
}

func (p *program) cancel(ctx context.Context, a *app.App, session string, hold bool) error {
	turn, err := a.Runner(app.Profile{}).CancelNow(ctx, session, hold)
	if errors.Is(err, perdure.ErrNothingToDo) {
		s, err := perdure.Inspect(ctx, a.Store, session)
		if err == nil && s.Last != nil {
			fmt.Fprintf(p.stderr, "Session %s has no turn to stop: its last one is %s.\n", session, s.Last.Status)
		}
		return failure(err)
	}
	if err != nil {
		return failure(err)
	}
	fmt.Fprintf(p.stderr, "Turn %d of session %s has stopped.\n", turn, session)
	return nil
}
