package cli

import (
	"context"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // Windows and small containers have no time zones of their own

	"github.com/spf13/cobra"

	"github.com/perdure-dev/perdure/internal/app"
	"github.com/perdure-dev/perdure/internal/base/calendar"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/session/schedule"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
	"github.com/perdure-dev/perdure/journal"
)

func (p *program) scheduleCommand() *cobra.Command {
	return group("schedule", "Have a server run a prompt at set times",
		p.scheduleAddCommand(), p.scheduleListCommand(), p.schedulePauseCommand(true), p.schedulePauseCommand(false),
		p.scheduleRunCommand(), p.scheduleRemoveCommand())
}

// scheduleFailure is [failure] for the errors of schedules.
func scheduleFailure(err error) error {
	if errors.Is(err, schedule.ErrNotFound) {
		return fmt.Errorf("%w; `perdure schedule list` shows the schedules", err)
	}
	if _, invalid := errors.AsType[runner.InvalidError](err); invalid || errors.Is(err, runner.ErrSubagent) {
		return err
	}
	return failure(err)
}

type scheduleFlags struct {
	runFlags
	when    calendar.Words
	replace bool
}

func (p *program) scheduleAddCommand() *cobra.Command {
	var f scheduleFlags
	cmd := &cobra.Command{
		Use:   "add NAME (--cron EXPR | --every DURATION | --at TIME) [PROMPT]",
		Short: "Add a schedule",
		Long: "Add a schedule. `perdure serve` or a worker fires it, in the current folder and with the model and\n" +
			"flags that it has now. Without PROMPT it is read from standard input.",
		Example: "  perdure schedule add digest --cron \"30 8 * * mon-fri\" --tz Europe/Berlin \"Summarise the new issues\"\n" +
			"  perdure schedule add watch --every 15m --yes --max-cost 0.50 \"Check the build, and fix it if it is red\"",
		RunE: func(cmd *cobra.Command, args []string) error { return p.addSchedule(cmd, args, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.when.Cron, "cron", "", "a cron `expression`: minute, hour, day of month, month, day of week")
	flags.StringVar(&f.when.Every, "every", "", "an `interval`, such as 15m or 7d")
	flags.StringVar(&f.when.At, "at", "", "one `time`, such as \"2030-01-31 09:00\", 17:30 or +2h")
	flags.StringVar(&f.when.Zone, "tz", "", "the time `zone` of --cron and --at (default this machine's)")
	flags.BoolVar(&f.replace, "replace", false, "take the place of a schedule with this name")
	flags.StringVarP(&f.session, "session", "s", "", "send every firing to the session with this `id` (default a new one each time)")
	flags.BoolVarP(&f.latest, "continue", "c", false, "send every firing to the last session of this folder")
	f.registerPrompt(cmd)
	f.register(cmd)
	_ = flags.MarkHidden("events") // the flag exists, and there are none to print
	flags.Lookup("json").Usage = "print the schedule as a JSON object"
	cmd.MarkFlagsMutuallyExclusive("session", "continue")
	return cmd
}

func (p *program) addSchedule(cmd *cobra.Command, args []string, f scheduleFlags) error {
	ctx := cmd.Context()
	if len(args) == 0 {
		return fmt.Errorf("NAME is missing; usage: %s", cmd.UseLine())
	}
	when, err := f.when.Parse(time.Now())
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("session") {
		if err := journal.CheckID(f.session); err != nil {
			return err
		}
	}
	a, err := p.open(cmd)
	if err != nil {
		return err
	}
	s := runner.Schedule{Name: args[0], When: when, Session: f.session, Replace: f.replace}
	s.Prompt, err = p.readPrompt(ctx, args[1:], f.runFlags)
	if err != nil {
		return err
	}
	defer p.watchUnreadInput()()
	if err := f.setGoal(cmd, a, &s.Prompt); err != nil {
		return err
	}
	if f.latest {
		s.Session, err = chooseSession(ctx, a, "", true)
		if err != nil {
			return err
		}
	}
	s.Prompt.Choice = choice(cmd, f.agent)
	info, err := a.AddSchedule(ctx, s, f.yes)
	if errors.Is(err, journal.ErrExists) {
		return fmt.Errorf("there is a schedule %q already: add --replace to change it, or choose another name", s.Name)
	}
	if err != nil {
		return scheduleFailure(err)
	}
	return p.announceSchedule(ctx, a, info, f.json)
}

// announceSchedule tells a cluster and the user when a schedule fires, and whether anything will fire it.
func (p *program) announceSchedule(ctx context.Context, a *app.App, info runner.ScheduleInfo, asJSON bool) error {
	if len(info.Next) > 0 {
		a.TellCluster(ctx, info.Name)
		if advice := a.UnservedAdvice(ctx); advice != "" {
			p.warn(advice)
		}
	}
	if asJSON {
		return p.printJSON(info)
	}
	_, err := fmt.Fprintln(p.stdout, termfmt.NextFirings(info))
	return failure(err)
}

func (p *program) scheduleListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the schedules, with their next and last firings", Args: takes(),
		RunE: p.withStore(func(ctx context.Context, a *app.App, _ []string) error {
			all, err := a.Runner(app.Profile{}).Schedules(ctx)
			switch {
			case err != nil:
				return failure(err)
			case asJSON:
				return p.printJSON(all)
			case len(all) == 0:
				fmt.Fprintln(p.stderr, `There is no schedule yet. Add one with: perdure schedule add NAME --every 1h "PROMPT"`)
				return nil
			}
			rows := [][]string{{"NAME", "STATUS", "WHEN", "NEXT", "LAST", "PROMPT"}}
			for _, s := range all {
				rows = append(rows, termfmt.ScheduleRow(s))
			}
			return p.table(rows)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON list")
	return cmd
}

func (p *program) schedulePauseCommand(paused bool) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "resume NAME", Short: "Let a paused schedule fire again", Args: takes("NAME"),
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			info, err := a.Runner(app.Profile{}).PauseSchedule(ctx, args[0], paused)
			if err != nil {
				return scheduleFailure(err)
			}
			return p.announceSchedule(ctx, a, info, asJSON)
		}),
	}
	if paused {
		cmd.Use = "pause NAME"
		cmd.Short = "Stop a schedule from firing"
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the schedule as a JSON object")
	return cmd
}

func (p *program) scheduleRunCommand() *cobra.Command {
	var f turnFlags
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Fire a schedule now, and run its turn here", Args: takes("NAME"),
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			turns := a.Runner(app.Profile{Yes: f.yes})
			ticket, err := turns.RunSchedule(ctx, args[0])
			if err != nil {
				return scheduleFailure(err)
			}
			out := p.newPrinter(f.outputFlags)
			out.session = ticket.Session
			return out.finish(turns.RunStored(ctx, ticket, p.attendant(out)))
		}),
	}
	f.register(cmd)
	return cmd
}

func (p *program) scheduleRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove NAME", Aliases: []string{"rm", "delete"}, Short: "Remove a schedule; its sessions stay", Args: takes("NAME"),
		RunE: p.withStore(func(ctx context.Context, a *app.App, args []string) error {
			return scheduleFailure(a.Runner(app.Profile{}).RemoveSchedule(ctx, args[0]))
		}),
	}
}
