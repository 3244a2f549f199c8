package app

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app/approval"
	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/internal/app/prompt"
	"github.com/perdure-dev/perdure/tool"
	"github.com/perdure-dev/perdure/tool/web"
	"github.com/perdure-dev/perdure/tool/workspace"
)

const subagentRole = "Another agent has handed you a task. Do it, and end with a report of what it needs to know."

// equip gives an agent its instructions and tools.
func (a *App) equip(ctx context.Context, cfg *config.Config, p Profile, named config.NamedAgent, agent *perdure.Agent) {
	b := prompt.Brief{Workspace: p.Workspace, Instructions: joinParagraphs(cfg.Agent.Instructions, p.setUp.Instructions) + "\n\n" + named.Instructions}
	b.Own = named.SystemPrompt
	// Skills and memory add to the prompt, so an agent with its own has them only if it lists them.
	mayAdd := b.Own == "" || named.Tools != nil
	b.Guides, b.Skills = a.guidance(cfg, p)

	// A tiny model picks badly among many tools.
	roomy := !strings.HasPrefix(p.Model, localPrefix) || named.Tools != nil
	agent.Tools = a.tools(cfg, p, roomy, named.Tools)
	agent.ToolSets = a.mcpSets(ctx, p.setUp, named.Tools)
	b.Instructions += a.mcpInstructions(ctx, p.setUp, named.Tools)
	if mayAdd && len(b.Skills) > 0 && wanted(named.Tools, "skill") {
		agent.Tools = append(agent.Tools, prompt.SkillTool(b.Skills))
	} else {
		b.Skills = nil
	}
	if roomy && wanted(named.Tools, "todo") {
		agent.Tools = append(agent.Tools, prompt.TodoTool())
	}
	agent.Situation = a.situation(p)
	agent.AroundTool = a.withGuides(p)
	if b.Own != "" {
		agent.Situation = nil
		agent.AroundTool = nil
		if a.modeNow(p) == approval.ModePlan {
			b.Own += planNotice
		}
	}
	agent.Tools = append(agent.Tools, waitTools(cfg, p, named.Tools, roomy)...)
	if roomy && cfg.Agent.Delegate && wanted(named.Tools, "delegate") {
		sub := a.blank(cfg, p)
		sub.Situation = agent.Situation
		sub.ToolSets = agent.ToolSets
		sub.Name, sub.Tools, sub.Instructions = "subagent", slices.Clone(agent.Tools), b.String()+"\n\n"+subagentRole
		agent.Tools = append(agent.Tools, perdure.Delegate("delegate",
			"Hand a self-contained task to a subagent with a fresh context and your tools. Several calls run side by side.", sub))
	}
	if cfg.Agent.Schedule {
		unwanted := func(t tool.Tool) bool { return !wanted(named.Tools, t.Spec().Name) }
		agent.Tools = append(agent.Tools, slices.DeleteFunc(a.scheduleTools(agent, p), unwanted)...)
	}
	if mayAdd && cfg.Agent.Memory && wanted(named.Tools, memoryTool) {
		var warnings []string
		b.Memory, warnings = prompt.Memory(a.memoryFolder(p.tenant))
		a.Warn(warnings...)
		if roomy {
			agent.Tools = append(agent.Tools, prompt.MemoryTool(a.memoryFolder(p.tenant)))
		}
	}
	agent.Tools = append(agent.Tools, handoffTools(cfg, named)...)
	agent.Instructions = b.String()
	a.Warn(unmatched(named.Tools, slices.Concat(agent.Tools, listSets(ctx, agent.ToolSets)), "the agent "+p.Agent)...)
}

// guidance returns an agent's guides and skills. A tenant has only those of the home
// folder, as a repository around its folder would be the operator's.
func (a *App) guidance(cfg *config.Config, p Profile) ([]prompt.Guide, []prompt.Skill) {
	if p.tenant == nil {
		guides, warnings := prompt.Guides(cfg.Home, p.Workspace)
		a.Warn(warnings...)
		return guides, a.skills(cfg, p.Workspace)
	}
	guides, warnings := prompt.HomeGuides(cfg.Home)
	a.Warn(warnings...)
	skills, warnings := prompt.HomeSkills(cfg.Home, cfg.Skills)
	a.Warn(warnings...)
	return guides, skills
}

// skills finds a workspace's skills, for the agent and for the user's slash commands.
func (a *App) skills(cfg *config.Config, workspace string) []prompt.Skill {
	skills, warnings := prompt.Skills(cfg.Home, workspace, cfg.Skills)
	a.Warn(warnings...)
	return skills
}

func joinParagraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }

// tools returns the workspace's and the web's tools that the patterns select.
func (a *App) tools(cfg *config.Config, p Profile, roomy bool, patterns []string) []tool.Tool {
	opts := a.workspaceOptions(cfg)
	opts.Unsearchable = a.rulesOf(p).Unsearchable
	opts.OnlyLooks = approval.Policy{AddDirs: opts.AddDirs}.OnlyLooks
	mayRun := p.tenant == nil || p.tenant.Shell
	opts.Background = mayRun && roomy && wanted(patterns, "jobs")
	tools := workspace.Tools(opts)
	if !mayRun { // a team's file may ask for it
		tools = slices.DeleteFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == shellTool })
	}
	if roomy && cfg.Web.Fetch {
		tools = append(tools, web.Fetch(web.Options{AllowPrivate: cfg.Web.AllowPrivate}))
	}
	if roomy && cfg.Web.Search.Service != "" {
		tools = append(tools, a.searchTool(cfg)...)
	}
	return slices.DeleteFunc(tools, func(t tool.Tool) bool { return !wanted(patterns, t.Spec().Name) })
}

func (a *App) workspaceTools(cfg *config.Config) []tool.Tool {
	return workspace.Tools(a.workspaceOptions(cfg))
}

func (a *App) workspaceOptions(cfg *config.Config) workspace.Options {
	return workspace.Options{
		SpoolDir: a.Path(spoolFolder), HideEnv: cfg.SecretVariables(), Sandbox: cfg.Agent.Sandbox,
		AddDirs:      a.addedFolders(cfg),
		Unsearchable: a.approvals.settings.Unsearchable,
	}
}

// Jobs returns what commands have left running on this machine, and what has ended lately.
func (a *App) Jobs() []workspace.Job { return workspace.Jobs(a.Path(spoolFolder)) }

// searchTool returns web_search, or nothing and a warning if it cannot work.
func (a *App) searchTool(cfg *config.Config) []tool.Tool {
	s := cfg.Web.Search
	search, err := web.Search(web.SearchOptions{Service: s.Service, URL: s.URL, APIKey: cfg.SearchKey()})
	if err == nil {
		return []tool.Tool{search}
	}
	fix := "set web.search_url"
	if s.Variable() != "" && cfg.SearchKey() == "" {
		fix = "set $" + s.Variable()
	}
	a.Warn(fmt.Sprintf("web_search is left out, as %v: %s", err, fix))
	return nil
}

func checkSandbox(cfg *config.Config) error {
	if !cfg.Agent.Sandbox {
		return nil
	}
	return workspace.CheckSandbox()
}

// wanted reports whether a tool's name matches a pattern. A nil list wants all.
func wanted(patterns []string, name string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a bad pattern matches nothing, and is reported as such
		return matches
	})
}

// unmatched warns of the patterns that select no tool.
func unmatched(patterns []string, tools []tool.Tool, owner string) (warnings []string) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(tools, func(t tool.Tool) bool { return wanted([]string{pattern}, t.Spec().Name) }) {
			warnings = append(warnings, fmt.Sprintf("%s asks for the tool %q, and there is none", owner, pattern))
		}
	}
	return warnings
}
