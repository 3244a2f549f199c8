package runner

import (
	"context"
	"errors"
	"maps"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/session/schedule"
)

// Homes stands between a turn's stored home and the settings.
type Homes interface {
	// KeepsModel reports whether a session's next turn has the model of its last,
	// given the one that was named for it, which may be empty.
	KeepsModel(last, named string) bool
	// Complete fills in a new turn's labels and, if it is empty, its model. Its
	// error says what is wrong with the choice. It starts nothing.
	Complete(ctx context.Context, home perdure.Home) (perdure.Home, error)
	// Agent builds the agent of a turn. With asked false, the turn only stands
	// before the one that the caller came for, and gets none of the caller's consent.
	Agent(ctx context.Context, session string, home perdure.Home, asked bool) (*perdure.Agent, error)
}

// A Choice is what a caller names for a new turn. What it leaves out, the
// session keeps or the settings give.
type Choice struct {
	// Agent, if not nil, names an agent. The empty name is the built-in one.
	Agent     *string
	Model     string
	Workspace string
	// Attended says that a person is there to be asked. The home then has [LabelAttended].
	Attended bool
	// MayName, if not nil, says why the caller may not name a model that the session does not have.
	MayName func(model string) error
}

// LabelAttended marks the home of a turn whose sender is there to answer questions.
const LabelAttended = "attended"

// NextHome returns the home that a session's next turn would have. The session need not exist.
func (r *Runner) NextHome(ctx context.Context, session string, c Choice) (perdure.Home, error) {
	v, err := r.look(ctx, session)
	if err != nil {
		return perdure.Home{}, err
	}
	return r.nextHome(ctx, v, c)
}

// nextHome is the one answer to "which agent runs next?".
func (r *Runner) nextHome(ctx context.Context, v view, c Choice) (perdure.Home, error) {
	last := v.newestHome()
	c, err := confineChoice(ctx, v, c)
	if err != nil {
		return perdure.Home{}, err
	}
	if c.MayName != nil && c.Model != "" && c.Model != last.Model {
		if err := c.MayName(c.Model); err != nil {
			return perdure.Home{}, invalid(err)
		}
	}
	home := perdure.Home{Agent: last.Agent, Model: c.Model}
	if c.Agent != nil {
		home.Agent = *c.Agent
	}
	if home.Agent == last.Agent && last.Model != "" && r.cfg.Homes.KeepsModel(last.Model, c.Model) {
		home.Model = last.Model
	}
	home.Workspace = r.cfg.Folders.forNewTurn(v.session, c.Workspace, last.Workspace)
	home, err = r.cfg.Homes.Complete(ctx, home)
	if err != nil {
		return home, invalid(err)
	}
	if c.Attended {
		labels := map[string]string{LabelAttended: "true"}
		maps.Copy(labels, home.Labels)
		home.Labels = labels
	}
	if c.Workspace == "" {
		r.cfg.Folders.noteFallback(&home)
	}
	return home, nil
}

// restore is the Restore of the runner's agent.
func (r *Runner) restore(ctx context.Context, session string, home perdure.Home) (*perdure.Agent, error) {
	u := r.runOf(ctx)
	turn, _ := perdure.TurnFrom(ctx)
	// Nobody is there to see where a firing works, and its consent was given for its own folder.
	_, isFiring := schedule.NameOf(turn.Key)
	workspace, err := r.cfg.Folders.open(session, home, turn.Number > 0 || isFiring)
	if err != nil {
		return nil, err
	}
	home.Workspace = workspace
	for _, o := range u.observations {
		if o.Home != nil {
			o.Home(home)
		}
	}
	var own *perdure.Agent
	if r.cfg.Homes != nil {
		own, err = r.cfg.Homes.Agent(ctx, session, home, u.asked == nil || u.asked(turn))
	} else {
		own, err = r.cfg.Agent.Restore(ctx, session, home)
	}
	switch {
	case err != nil:
		return nil, err
	case own == nil:
		return nil, errors.New("the Restore function returned no agent")
	}
	return r.withSlots(own), nil
}
