package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

// tenantsFolder holds a folder for each tenant, with its memory.
const tenantsFolder = "tenants"

const shellTool = "shell"

// memoryFolder is where the notes of a tenant are kept or, for nil, the operator's.
func (a *App) memoryFolder(t *tenant.Tenant) string {
	if t == nil {
		return a.Config.Home
	}
	return a.Path(tenantsFolder, t.Name+"-"+t.Salt)
}

// withHandoffs returns some agents, and all that they can pass a conversation to.
func withHandoffs(cfg *config.Config, agents ...string) []string {
	agents = slices.Clone(agents)
	for i := 0; i < len(agents); i++ {
		for _, next := range cfg.Agents[agents[i]].Handoffs {
			if !slices.Contains(agents, next) {
				agents = append(agents, next)
			}
		}
	}
	return agents
}

// CheckTenantAgent says why an agent may not work for a tenant, or returns nil.
func (a *App) CheckTenantAgent(t *tenant.Tenant, agent string) error {
	if !slices.Contains(withHandoffs(a.Config, t.AgentNames()...), agent) {
		return tenant.Forbid("the session's agent, %q, is none of its agents: name one of %q", agent, t.AgentNames())
	}
	if _, found := a.Config.Agents[agent]; agent != "" && !found {
		return tenant.Forbid("the server has no agent %q; the operator must have it in the settings, and then restart the server", agent)
	}
	if t.Shell {
		return nil
	}
	for _, name := range withHandoffs(a.Config, agent) {
		named := a.Config.Agents[name]
		// A team's members name their own tools, and are given no shell.
		if isTeam(cmp.Or(named.Model, a.Config.Model)) || !wanted(named.Tools, shellTool) {
			continue
		}
		who := "the built-in agent"
		if name != "" {
			who = "the agent " + name
		}
		return tenant.Forbid("%s has a shell, which can read every tenant's data; the operator must list an agent's "+
			"tools without it, or run `perdure tokens set %s --allow-shell`", who, t.Name)
	}
	return nil
}

// admitTenant says why a tenant may not start a turn now, or returns nil.
func (a *App) admitTenant(ctx context.Context, t *tenant.Tenant, agent string) error {
	if err := a.CheckTenantAgent(t, agent); err != nil {
		return err
	}
	return a.checkCap(ctx, t)
}

// settingsFor returns the settings of a tenant's agent. It checks the agent again,
// as a schedule or a stored turn may be older than the tenant's rights.
func (a *App) settingsFor(t *tenant.Tenant, cfg *config.Config, agent string) (*config.Config, error) {
	own := *cfg
	own.Agent.AddDirs = nil // all tenants would share them
	return &own, a.CheckTenantAgent(t, agent)
}
