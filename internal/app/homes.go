package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app/config"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

// homes is the settings' side of [runner.Homes], for one front end.
type homes struct {
	app     *App
	profile Profile
}

func (h homes) serves() bool { return h.profile.Origin == OriginServer }

// KeepsModel keeps a campaign's game master, since any other model would spoil
// it. A team stays until another model is named. So does any model on a server,
// whose clients do not see its settings change.
func (h homes) KeepsModel(last, named string) bool {
	if strings.HasPrefix(last, gamePrefix) {
		return !strings.HasPrefix(named, gamePrefix)
	}
	return named == "" && (h.serves() || isTeam(last))
}

func (h homes) Complete(ctx context.Context, home perdure.Home) (perdure.Home, error) {
	a := h.app
	var err error
	p := h.profile
	caller := tenant.From(ctx)
	if caller == nil {
		p.setUp, err = a.setUpOf(cmp.Or(home.Workspace, "."))
	} else {
		err = a.admitTenant(ctx, caller, home.Agent)
	}
	if err != nil {
		return home, err
	}
	named, err := namedAgent(a.Config, home.Agent)
	if err != nil && h.serves() {
		return home, fmt.Errorf("%w, as of the server's start", err)
	}
	if err != nil {
		return home, err
	}
	p.Mode = a.modeIn(p)
	if home.Model, err = a.ModelName(ctx, cmp.Or(home.Model, named.Model, a.projectModel(p.setUp))); err != nil {
		return home, err
	}
	if home.Model, err = absoluteTeam(home.Model); err != nil {
		return home, err
	}
	home.Labels = labels(a.Config, a.opts.Flags, p)
	if caller != nil {
		delete(home.Labels, labelAddDirs)
	}
	if h.serves() {
		return home, nil // the key and the folder may be on a worker alone
	}
	if home.Workspace, err = folder(home.Workspace); err != nil {
		return home, err
	}
	if err := checkSandbox(a.Config); err != nil {
		return home, err
	}
	return home, a.checkModel(ctx, home.Model)
}

// absoluteTeam names a team by its file's whole path, which holds in any folder.
func absoluteTeam(name string) (string, error) {
	file, found := strings.CutPrefix(name, teamPrefix)
	switch {
	case !found:
		return name, nil
	case file == "":
		return "", errors.New("team: needs a file, as in team:triage.yaml")
	}
	file, err := filepath.Abs(file)
	return teamPrefix + file, err
}

// Agent rebuilds a turn's agent from its home. The App's flags beat the turn's own.
func (h homes) Agent(ctx context.Context, session string, home perdure.Home, asked bool) (*perdure.Agent, error) {
	a := h.app
	failure, err := a.failureOf(ctx, session)
	if err != nil {
		return nil, &perdure.Error{Kind: perdure.Storage, Message: err.Error()}
	}
	if home.Model == "" && home.Agent != "" {
		home.Model, err = a.modelAfterHandoff(ctx, session, home.Agent)
		if err != nil {
			return nil, err
		}
	}
	p := h.profile
	p.Agent = home.Agent
	p.Model = h.modelOf(home, failure != "")
	p.Workspace = home.Workspace
	p.Attended = home.Labels[runner.LabelAttended] != ""
	p.Mode = h.modeFor(home, asked)
	p.session = session
	if !h.serves() {
		p.Origin = Origin(home)
	}
	flags := storedFlags(home)
	if turn, _ := perdure.TurnFrom(ctx); turn.Number > 0 {
		a.noteKeptCaps(flags)
	}
	cfg := a.Config
	hasOwnFlags := len(flags) > 0
	maps.Copy(flags, a.opts.Flags)
	if hasOwnFlags {
		if cfg, err = config.Load(config.Input{Getenv: a.opts.Getenv, Flags: flags}); err != nil {
			return nil, err
		}
	}
	agent, err := a.build(ctx, cfg, flags, p)
	if err == nil && h.serves() {
		agent.KeepTrying = cmp.Or(agent.KeepTrying, a.Config.Agent.KeepTrying)
	}
	return agent, err
}

// modelOf returns the model that a stored turn goes on with, or "" for the one in
// force. A turn that has failed and is asked for again gets the model that a new
// turn would, since changing it is the usual fix.
func (h homes) modelOf(home perdure.Home, failed bool) string {
	_, flagged := h.app.opts.Flags["model"]
	switch {
	case h.serves(), strings.HasPrefix(home.Model, gamePrefix):
		return home.Model
	case flagged:
		return h.app.Config.Model
	case failed && h.profile.Origin != "" && !h.KeepsModel(home.Model, h.profile.Model):
		return h.profile.Model
	}
	return home.Model
}

// failureOf says why the turn that is being restored has failed, if it has.
func (a *App) failureOf(ctx context.Context, session string) (perdure.ErrorKind, error) {
	turn, _ := perdure.TurnFrom(ctx)
	if turn.Number == 0 {
		return "", nil
	}
	result, err := perdure.Lookup(ctx, a.Store, session, turn.Key)
	if err != nil || result.Error == nil {
		return "", err
	}
	return result.Error.Kind, nil
}
