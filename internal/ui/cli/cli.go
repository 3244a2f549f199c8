// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/tool"
)

// The exit codes.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitWaiting   = 3
	exitCancelled = 130
	exitSuspended = 143
)

// An exit ends the program with a code, and with a message if err is not nil.
// Any other error from a command is bad usage or a bad setting.
type exit struct {
	code int
	err  error
}

func (e exit) Error() string { return fmt.Sprint(e.err) }

// failure marks an error as no fault of the command's user.
func failure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, journal.ErrNotFound):
		return fmt.Errorf("%w; `perdure sessions list` shows the sessions", err)
	case errors.Is(err, journal.ErrExists):
		return err
	}
	return exit{exitFailed, err}
}

// A program is one run of the command line.
type program struct {
	// editorOpen is set while the user's editor has the terminal, and Ctrl-C is meant for that.
	editorOpen atomic.Bool

	stdin, stdout, stderr *os.File
	// app is nil until a command loads it, and is closed when the command ends.
	app *app.App
	// onWarning, if set, shows warnings in place of standard error.
	onWarning func(string)
}

// Main runs a command, and returns its exit code.
func Main(args []string) int {
	p := &program{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	ctx, stop := watchSignals(&p.editorOpen)
	defer stop()
	root := p.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if p.app != nil {
		if err := p.app.Close(); err != nil {
			p.warn(err.Error())
		}
	}
	return p.exitCode(ctx, err)
}

func (p *program) exitCode(ctx context.Context, err error) int {
	end, known := errors.AsType[exit](err)
	switch {
	case err == nil:
		return 0
	case known && end.err == nil:
		return end.code
	case errors.Is(context.Cause(ctx), tool.ErrSuspended):
		return exitSuspended
	case ctx.Err() != nil:
		return exitCancelled
	case !known:
		end = exit{exitUsage, err}
	}
	fmt.Fprintln(p.stderr, "perdure:", text.Printable(end.err.Error()))
	return end.code
}

// watchSignals returns a context that Ctrl-C cancels, and that SIGTERM and a
// closed terminal suspend. A second signal ends the process at once, which the
// journal can take.
func watchSignals(editorOpen *atomic.Bool) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		code := 0
		for s := range signals {
			switch {
			case s == os.Interrupt && editorOpen.Load():
			case code != 0:
				os.Exit(code)
			case s == os.Interrupt:
				code = exitCancelled
				cancel(context.Canceled)
			default:
				code = exitSuspended
				cancel(tool.ErrSuspended)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "perdure",
		Short: "A durable runtime for LLM agents",
		Long: "Perdure runs LLM agents that finish: every step is journaled, so a turn survives a crash,\n" +
			"and every stream is supervised, so none can hang.",
		Example:       "  perdure run \"Summarise README.md\"\n  perdure resume SESSION",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", plainFlagError(err), cmd.CommandPath())
	})
	root.AddCommand(
		p.runCommand(), p.resumeCommand(), p.decideCommand(true), p.decideCommand(false), p.cancelCommand(), p.watchCommand(),
		p.replayCommand(), p.jobsCommand(), p.answerCommand(), p.signalCommand(), p.steerCommand(), p.queueCommand(), p.withdrawCommand(),
		p.sessionsCommand(), p.modelsCommand(), p.configCommand(), p.doctorCommand(), p.versionCommand(),
		p.mcpCommand(), p.moaCommand(), p.evalCommand(), p.playCommand(), p.rulesCommand(), p.heroCommand(),
		p.diffCommand(), p.undoCommand(), p.redoCommand(),
		p.scheduleCommand(), p.serveCommand(), p.workerCommand(), p.backupCommand(), p.trustCommand(),
		p.reportCommand(), p.usageCommand(), p.tokensCommand(),
	)
	root.AddCommand(p.channelsCommand())
	root.AddCommand(p.acpCommand())
	p.addChat(root)
	return root
}

// load reads the settings, with those of the command's flags.
func (p *program) load(cmd *cobra.Command) (*app.App, error) {
	var err error
	p.app, err = app.Load(app.Options{Flags: givenSettings(cmd), Warn: p.warn, Log: p.stderr, Terminal: isTerminal(p.stderr)})
	return p.app, err
}

// open is load with the store.
func (p *program) open(cmd *cobra.Command) (*app.App, error) {
	a, err := p.load(cmd)
	if err != nil {
		return nil, err
	}
	return a, failure(a.Open(cmd.Context()))
}

func (p *program) warn(message string) {
	if p.onWarning != nil {
		p.onWarning(message)
		return
	}
	fmt.Fprintln(p.stderr, "warning:", text.Printable(message))
}

func (p *program) printJSON(value any) error { return failure(text.WriteJSON(p.stdout, value)) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// takes checks a command's arguments against their names. Those in brackets may be left out.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return fmt.Errorf("%q is one argument too many; usage: %s", args[len(names)], cmd.UseLine())
		}
		if len(args) < len(names) && names[len(args)][0] != '[' {
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		}
		return nil
	}
}

// group returns a command that only holds others, and refuses a name that is none of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return fmt.Errorf("there is no command %q; see `%s --help`", args[0], cmd.CommandPath())
	}}
	cmd.AddCommand(commands...)
	return cmd
}
