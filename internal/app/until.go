package app

import (
	"slices"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/tool"
)

// longestCheck is the most that the shell allows a command.
const longestCheck = 24 * time.Hour

// verifiers returns what [App.Until] needs beyond an agent's own tools.
func (a *App) verifiers(cfg *config.Config, own []tool.Tool) []tool.Tool {
	if slices.ContainsFunc(own, func(t tool.Tool) bool { return t.Spec().Name == shellTool }) {
		return nil
	}
	return a.workspaceTools(cfg)
}

// Until keeps a turn going until a command exits 0. The command runs with no
// approval, so it must come from the person at this machine, and never from a
// request or a model.
func (a *App) Until(command string) perdure.Option {
	timeout := a.Config.Agent.ToolTimeout
	if timeout < 0 || timeout > longestCheck {
		timeout = longestCheck
	}
	return perdure.WithUntil(shellTool, struct {
		Command string  `json:"command"`
		Timeout float64 `json:"timeout_seconds"`
	}{command, timeout.Seconds()})
}
