package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/tool"
)

func authorFlag(cmd *cobra.Command, author *string) {
	cmd.Flags().StringVar(author, "author", app.User(), "the `name` that the journal has for who did this")
	cmd.Flags().Lookup("author").DefValue = "" // so that the help is the same for everybody
}

func (p *program) answerCommand() *cobra.Command {
	var f turnFlags
	var response perdure.Response
	cmd := &cobra.Command{
		Use:     "answer ID TEXT",
		Short:   "Answer a question or give a result, and continue the turn",
		Long:    "Answer the question that a turn waits on, or give the result of a call, and continue the turn.\nWith - as TEXT it is read from standard input.",
		Example: "  perdure answer ticket-42 teal\n  perdure answer ticket-42 --call KEY --error \"the printer is offline\"",
		Args:    takes("ID", "TEXT"), ValidArgsFunction: p.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			value, err := p.textOrStdin(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			response.Value = value
			return p.answerAndContinue(cmd, args[0], f, func(ctx context.Context, turns *runner.Runner, session string) (runner.Ticket, error) {
				return turns.Answer(ctx, session, response)
			})
		},
	}
	cmd.Flags().StringVar(&response.Call, "call", "", "answer the call with this `key`, if several wait")
	cmd.Flags().BoolVar(&response.IsError, "error", false, "say that the work failed, and that TEXT is why")
	authorFlag(cmd, &response.Author)
	f.register(cmd)
	return cmd
}

func (p *program) signalCommand() *cobra.Command {
	var f turnFlags
	var signal perdure.Signal
	cmd := &cobra.Command{
		Use:   "signal ID NAME [VALUE]",
		Short: "Send a signal, and continue a turn that waits for it",
		Long: "Store a signal, and continue a turn that waits for it. If nothing waits for it yet, the session\n" +
			"keeps it for the next such wait. With - as VALUE it is read from standard input.",
		Example: "  perdure signal ticket-42 paid '{\"order\": 7731}'",
		Args:    takes("ID", "NAME", "[VALUE]"), ValidArgsFunction: p.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			value, err := p.textOrStdin(cmd.Context(), strings.Join(args[2:], ""))
			if err != nil {
				return err
			}
			signal.Name = args[1]
			signal.Value = value
			return p.tell(cmd, args[0], f, "signal", func(ctx context.Context, turns *runner.Runner, session string) (runner.Ticket, error) {
				return turns.Signal(ctx, session, signal)
			})
		},
	}
	cmd.Flags().StringVar(&signal.Key, "key", "", "name the signal, so that sending this `key` again changes nothing")
	authorFlag(cmd, &signal.Author)
	f.register(cmd)
	return cmd
}

func (p *program) steerCommand() *cobra.Command {
	var f turnFlags
	var author string
	cmd := &cobra.Command{
		Use:   "steer ID TEXT",
		Short: "Send a message to a turn that any process runs",
		Long: "Store a message that the turn reads before its next step. It answers a question that the turn\n" +
			"waits on and wakes a wait for a signal or a time; the turn then goes on here.",
		Example: "  perdure steer migration \"Skip module 20\"",
		Args:    takes("ID", "TEXT"), ValidArgsFunction: p.completeSession,
		RunE: func(cmd *cobra.Command, args []string) error {
			message, err := p.textOrStdin(cmd.Context(), args[1])
			if err != nil {
				return err
			}
			return p.tell(cmd, args[0], f, "message", func(ctx context.Context, turns *runner.Runner, session string) (runner.Ticket, error) {
				return turns.SteerOpenTurn(ctx, session, message, perdure.WithAuthor(author))
			})
		},
	}
	authorFlag(cmd, &author)
	f.register(cmd)
	return cmd
}

func (p *program) textOrStdin(ctx context.Context, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	data, err := p.readStdin(ctx)
	return strings.TrimRight(text.Decode(data), "\r\n"), err
}

// notStored reports why an answer was not stored, which is the command's fault or else the store's.
func (o *printer) notStored(session string, err error) error {
	_, invalid := errors.AsType[runner.InvalidError](err)
	if invalid || errors.Is(err, perdure.ErrNothingToDo) || errors.Is(err, perdure.ErrBadAnswer) || errors.Is(err, journal.ErrNotFound) {
		return o.finish(perdure.Result{}, err)
	}
	return o.storeFailed(session, err)
}

// tell stores something that a turn may be waiting for. It continues the turn
// only if that has woken it and no other process is on it.
func (p *program) tell(cmd *cobra.Command, session string, f turnFlags, what string, store answer) error {
	return p.withRunner(cmd, session, f, func(ctx context.Context, turns *runner.Runner, out *printer) error {
		ticket, err := store(ctx, turns, session)
		if err != nil {
			return out.notStored(session, err)
		}
		woken, err := turns.WokenAndFree(ctx, ticket)
		if err != nil {
			return out.storeFailed(session, err)
		}
		if woken {
			return p.carryOn(ctx, turns, ticket, out, what)
		}
		if err := p.stored(ticket, out, what); err != nil {
			return err
		}
		if p.isInterrupted(ctx, ticket.Session) {
			out.progress(text.Printable(interruptedAdvice(ticket.Session)))
		}
		return nil
	})
}

// carryOn continues the turn for which something has been stored, unless that is a workflow's.
func (p *program) carryOn(ctx context.Context, turns *runner.Runner, ticket runner.Ticket, out *printer, what string) error {
	result, err := turns.CarryOn(ctx, ticket, p.attendant(out))
	if errors.Is(err, runner.ErrWorkflow) {
		out.progress(text.Printable(err.Error()))
		return p.stored(ticket, out, what)
	}
	return out.finish(result, err)
}

// stored says that something is stored for a turn that this process does not continue.
func (p *program) stored(ticket runner.Ticket, out *printer, what string) error {
	result := perdure.Result{Session: ticket.Session, Key: ticket.Key, Status: perdure.Running, Pending: []tool.Call{}}
	if ticket.Stored != nil {
		result = *ticket.Stored
	}
	switch {
	case out.flags.json:
		return p.printJSON(result)
	case out.flags.events:
		return p.printJSON(perdure.Event{Kind: perdure.EventResult, Session: result.Session, Result: &result})
	}
	out.progress(fmt.Sprintf("The %s is stored for session %s, whose turn is %s.", what, termfmt.Word(result.Session), result.Status))
	for _, call := range result.Pending {
		out.progress("It still waits " + termfmt.Awaited(call) + ".") // which shows a misspelt name
	}
	return nil
}

// describePending says what a call waits for, and shows what a person needs to answer it.
func describePending(a *app.App, call tool.Call) string {
	who := text.Printable(call.Name)
	if who == "wait" {
		who = "The agent" // not "wait waits"
	}
	heading := fmt.Sprintf("%s waits %s (call %s)", who, termfmt.Awaited(call), text.Printable(call.Key))
	switch call.Kind {
	case tool.Timer, tool.Signal:
		return heading + "."
	case tool.Question:
		return heading + ":\n" + indent(plainQuestion(call))
	}
	return heading + ":\n" + indent(a.Preview(call))
}

// plainQuestion gives the choices no numbers, since `perdure answer` takes a number as it is.
func plainQuestion(call tool.Call) string {
	choices := call.Choices
	call.Choices = nil
	lines := []string{termfmt.Question(call)}
	for _, choice := range choices {
		lines = append(lines, "  - "+text.Line(choice, 200))
	}
	return strings.Join(lines, "\n")
}

// howToAnswer names the commands that end the waits of a session, whose id is given as a shell's word.
func howToAnswer(id string, pending []tool.Call) string {
	answerable := 0
	for _, call := range pending {
		if call.Kind == tool.Question || call.Kind == tool.Outcome {
			answerable++
		}
	}
	which := ""
	if answerable > 1 {
		which = " --call KEY"
	}
	var lines []string
	for _, call := range pending {
		var line string
		switch call.Kind {
		case tool.Approval:
			line = fmt.Sprintf("Answer with `perdure approve %s` or `perdure deny %[1]s`. With --yes, calls do not wait.", id)
		case tool.Signal:
			line = fmt.Sprintf("Send it with `perdure signal %s %s [VALUE]`.", id, termfmt.Word(text.Printable(call.Signal)))
		case tool.Timer:
			line = fmt.Sprintf("`perdure resume %s` goes on at that time, as does a server with its own turns.", id)
		default:
			line = fmt.Sprintf("Answer with `perdure answer %s%s TEXT`.", id, which)
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// staying tells of the timers for which the process stays.
func (o *printer) staying(pending []tool.Call) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.asked = true
	if o.flags.events {
		return
	}
	for _, call := range pending {
		o.progress(fmt.Sprintf("  waits %s; `perdure steer %s TEXT` wakes it", termfmt.Awaited(call), termfmt.Word(o.session)))
	}
}
