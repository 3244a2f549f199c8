package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/calendar"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/session/schedule"
	"github.com/perdure-dev/perdure/internal/session/tenant"
	"github.com/perdure-dev/perdure/tool"
)

// shortestAgentInterval keeps a model's slip from starting a turn every second.
const shortestAgentInterval = time.Minute

// scheduleTools let an agent set schedules, and see and remove those that agents
// have set in its workspace. Setting and removing need approval, as any change does.
type scheduleTools struct {
	app *App
	// home is that of the turns which the schedules submit.
	home perdure.Home
	// tenant is nil unless the agent works for one.
	tenant *tenant.Tenant
}

// scheduleTools returns the tools for an agent that has its name, labels and workspace.
func (a *App) scheduleTools(agent *perdure.Agent, p Profile) []tool.Tool {
	// The firings keep the turn's confinement and budgets. Consent was given for one turn, and is not passed on.
	labels := map[string]string{labelOrigin: OriginServer, labelApproval: "ask"}
	for _, key := range append([]string{"agent.sandbox"}, budgetKeys...) {
		if value, found := agent.Labels[flagPrefix+key]; found {
			labels[flagPrefix+key] = value
		}
	}
	t := scheduleTools{app: a, tenant: p.tenant, home: perdure.Home{Agent: agent.Name, Model: p.Model, Workspace: agent.Workspace, Labels: labels}}
	return []tool.Tool{
		checkedSchedule{tool.Func("schedule", "Have a prompt run later or regularly, as a new turn. Give one of cron, every and at.", t.add, tool.Idempotent())},
		tool.Func("list_schedules", "List the schedules that agents have set here, and tell the time.", t.list, tool.ReadOnly()),
		tool.Func("remove_schedule", "Remove a schedule that an agent has set.", t.remove, tool.Idempotent()),
	}
}

type scheduleArgs struct {
	Name   string `json:"name" jsonschema:"letters, digits and dashes"`
	Prompt string `json:"prompt" jsonschema:"the whole task"`
	calendar.Words
	ThisSession bool `json:"this_session,omitempty" jsonschema:"continue this conversation; by default each run starts with no history"`
}

// check returns the schedule's times, or says why it cannot be set.
func (in scheduleArgs) check() (calendar.Spec, error) {
	when, err := in.Parse(time.Now())
	if err != nil {
		return when, err
	}
	if when.Every > 0 && when.Every < shortestAgentInterval {
		return when, fmt.Errorf("the interval is too short: give %s or more", shortestAgentInterval)
	}
	if tenant.PrefixOf(in.Name) != "" {
		return when, fmt.Errorf("%q cannot name a schedule: use letters, digits and dashes", in.Name)
	}
	return when, schedule.CheckName(in.Name)
}

// checkedSchedule keeps the user from being asked to approve a schedule that cannot be set.
type checkedSchedule struct{ tool.Tool }

func (c checkedSchedule) Check(ctx context.Context, call tool.Call) error {
	dryRun := func(_ context.Context, in scheduleArgs) (string, error) {
		_, err := in.check()
		return "", err
	}
	_, err := tool.Func(c.Spec().Name, "", dryRun).Run(ctx, call)
	return err
}

// runner has no homes of its own, since the tools give theirs whole.
func (t scheduleTools) runner() *runner.Runner {
	return runner.New(runner.Config{Agent: &perdure.Agent{Store: t.app.Store}})
}

func (t scheduleTools) add(ctx context.Context, in scheduleArgs) (string, error) {
	when, err := in.check()
	if err != nil {
		return "", err
	}
	call, _ := tool.CallFrom(ctx)
	turn, _ := perdure.TurnFrom(ctx)
	s := runner.Schedule{
		Name: t.tenant.Prefix() + in.Name, When: when, SetBy: turn.Root, Call: call.Key,
		Prompt: runner.Prompt{Text: in.Prompt, Options: []perdure.Option{perdure.WithHome(t.home)}},
	}
	if in.ThisSession {
		s.Session = turn.Root
	}
	info, err := t.runner().AddSchedule(ctx, s)
	if err != nil {
		return "", err
	}
	report := "Set: " + describeSchedule(info)
	if advice := t.app.UnservedAdvice(ctx); advice != "" {
		report += "\nTell the user: " + advice + "."
	}
	return report, nil
}

// own returns the schedules that the agent may see.
func (t scheduleTools) own(ctx context.Context) ([]runner.ScheduleInfo, error) {
	all, err := t.runner().Schedules(tenant.With(ctx, t.tenant))
	return slices.DeleteFunc(all, func(s runner.ScheduleInfo) bool { return s.SetBy == "" || s.Workspace != t.home.Workspace }), err
}

func (t scheduleTools) list(ctx context.Context, _ struct{}) (string, error) {
	own, err := t.own(ctx)
	lines := []string{fmt.Sprintf("It is %s. Schedules: %d.", time.Now().Format(momentLayout), len(own))}
	for _, s := range own {
		lines = append(lines, describeSchedule(s))
	}
	return strings.Join(lines, "\n"), err
}

type scheduleName struct {
	Name string `json:"name"`
}

func (t scheduleTools) remove(ctx context.Context, in scheduleName) (string, error) {
	own, err := t.own(ctx)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(own, func(s runner.ScheduleInfo) bool { return tenant.OwnID(s.Name) == in.Name }) {
		return "", fmt.Errorf("%w among those that agents have set here: %q", schedule.ErrNotFound, in.Name)
	}
	return "Removed.", t.runner().RemoveSchedule(ctx, t.tenant.Prefix()+in.Name)
}

const momentLayout = "Mon 2006-01-02 15:04 -07:00"

func describeSchedule(s runner.ScheduleInfo) string {
	line := fmt.Sprintf("%s (%s), %s: %q", tenant.OwnID(s.Name), s.Status, s.Words, text.Line(s.Prompt, 200))
	for _, next := range s.Next {
		line += "\n  next " + next.Format(momentLayout)
	}
	return line
}
