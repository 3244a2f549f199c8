package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app/approval"
	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/internal/base/suggest"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

// OriginServer marks the turns that a server has accepted, and may resume unasked.
const OriginServer = "server"

// The labels that a turn journals, so that it can go on as it began.
const (
	labelOrigin   = "origin"
	labelApproval = "approval"
	// flagPrefix and a setting's key label the value that a flag gave it.
	flagPrefix = "flag."
)

// budgetKeys are the settings that cap a turn.
var budgetKeys = []string{"agent.max_steps", "agent.max_tokens", "agent.max_cost", "agent.max_time"}

// A Profile is what a front end chooses for an agent. The settings give the rest.
type Profile struct {
	// Origin names the front end. It is empty for one that starts no turns.
	Origin string
	// Agent is one of the settings' named agents, or empty for the built-in one.
	Agent string
	// Model defaults to the named agent's, and then to [App.ModelName].
	Model string
	// Workspace defaults to the current folder.
	Workspace string
	// Mode is one that the user has chosen. Without it [App.DefaultMode] decides.
	Mode approval.Mode
	// Yes chooses the mode yes, unless Mode or a flag names another.
	Yes bool
	// Attended says that a person is there to be asked, whatever the front end.
	Attended bool
	// Crashes is [perdure.Limits.Crashes].
	Crashes int

	// session is empty for an agent that is not built for one.
	session string
	setUp   setUp
	// tenant is nil unless the session is a tenant's.
	tenant *tenant.Tenant
}

// Origin returns the front end that a turn belongs to.
func Origin(home perdure.Home) string { return home.Labels[labelOrigin] }

// Agent builds the agent of a profile, and starts what its model and tools need.
func (a *App) Agent(ctx context.Context, p Profile) (*perdure.Agent, error) {
	return a.build(ctx, a.Config, a.opts.Flags, p)
}

func storedFlags(home perdure.Home) map[string]config.Flag {
	flags := map[string]config.Flag{}
	for label, value := range home.Labels {
		if key, found := strings.CutPrefix(label, flagPrefix); found && journaled(key) {
			flags[key] = config.Flag{Name: "the flag that the turn began with", Value: value}
		}
	}
	return flags
}

// noteKeptCaps tells of the caps that a turn goes on under although nobody has given them now.
func (a *App) noteKeptCaps(stored map[string]config.Flag) {
	var kept []string
	for _, key := range budgetKeys {
		_, given := a.opts.Flags[key]
		if flag, found := stored[key]; found && !given {
			kept = append(kept, "--"+strings.ReplaceAll(strings.TrimPrefix(key, "agent."), "_", "-")+" "+flag.Value)
		}
	}
	if kept != nil {
		a.Warn("the turn keeps the " + strings.Join(kept, " and ") + " stored with it; give the flag again to change that")
	}
}

// journaled reports whether a flag belongs to the turn, rather than to the process.
func journaled(key string) bool { return strings.HasPrefix(key, "agent.") && key != "agent.on_stop" }

func labels(cfg *config.Config, flags map[string]config.Flag, p Profile) map[string]string {
	labels := map[string]string{labelOrigin: p.Origin, labelApproval: string(p.Mode)}
	if p.Attended {
		labels[runner.LabelAttended] = "true"
	}
	for key, flag := range flags {
		if journaled(key) {
			labels[flagPrefix+key] = flag.Value
		}
	}
	if len(cfg.Agent.AddDirs) > 0 {
		labels[labelAddDirs] = config.JoinFolders(cfg.Agent.AddDirs)
	}
	if cfg.Agent.Sandbox {
		labels[flagPrefix+"agent.sandbox"] = "true" // whatever the settings say later
	}
	return labels
}

func (a *App) build(ctx context.Context, cfg *config.Config, flags map[string]config.Flag, p Profile) (*perdure.Agent, error) {
	var err error
	if p.Workspace, err = folder(p.Workspace); err != nil {
		return nil, err
	}
	if err := checkSandbox(cfg); err != nil {
		return nil, err
	}
	p.tenant, err = tenant.Of(ctx, a.Store, p.session)
	if errors.Is(err, tenant.ErrNotFound) {
		return nil, err
	}
	if err != nil {
		return nil, &perdure.Error{Kind: perdure.Storage, Message: err.Error()}
	}
	if p.tenant == nil {
		p.setUp, err = a.setUpOf(p.Workspace)
	} else {
		// A tenant writes what its folder holds, so a project's set-up there is not read.
		cfg, err = a.settingsFor(p.tenant, cfg, p.Agent)
	}
	if err != nil {
		return nil, err
	}
	named, err := namedAgent(cfg, p.Agent)
	if err != nil {
		return nil, err
	}
	a.warnOf(p.setUp)
	p.Mode = a.modeIn(p)
	if p.Model, err = a.ModelName(ctx, cmp.Or(p.Model, named.Model, a.projectModel(p.setUp))); err != nil {
		return nil, err
	}
	agent := a.blank(cfg, p)
	agent.Name = p.Agent
	agent.AroundModel = a.withinCap(p)
	agent.ResultDir = a.Path(resultsFolder)
	agent.CheckpointDir = a.checkpointDir(cfg)
	agent.Labels = labels(cfg, flags, p)
	if agent.Model, err = a.turnModel(ctx, cfg, p); err != nil {
		return nil, err
	}
	if !isTeam(p.Model) {
		a.equip(ctx, cfg, p, named, agent)
	}
	agent.Verifiers = a.verifiers(cfg, agent.Tools)
	return agent, nil
}

// blank returns an agent with the settings' limits and approvals, and no model or tools.
func (a *App) blank(cfg *config.Config, p Profile) *perdure.Agent {
	s := cfg.Agent
	return &perdure.Agent{
		Store: a.Store, Workspace: p.Workspace, Options: s.Options(), KeepTrying: s.KeepTrying, ToolTimeout: s.ToolTimeout,
		KeepResults: !s.ClearResults,
		Limits: perdure.Limits{
			Steps: s.MaxSteps, Tokens: s.MaxTokens, Cost: s.MaxCost, Time: s.MaxTime, Repeats: cmp.Or(s.MaxRepeats, -1), Crashes: p.Crashes,
		},
		Check: a.checker(cfg, p), Approve: a.approver(cfg, p), QuickApprove: true,
	}
}

// namedAgent looks an agent up. Its error names the settings' file and every agent,
// so for a tenant [App.CheckTenantAgent] comes first.
func namedAgent(cfg *config.Config, name string) (config.NamedAgent, error) {
	named, found := cfg.Agents[name]
	if name != "" && !found {
		return named, fmt.Errorf("there is no agent %q under agents in %s; it has %s", name, cfg.File, suggest.Choices(cfg.Agents))
	}
	return named, nil
}

// folder returns the absolute path of a workspace that exists.
func folder(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", fmt.Errorf("finding the workspace: %w", err)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the workspace %s is not a folder here: bring it back, or start a new turn in another", path)
	}
	return path, nil
}
