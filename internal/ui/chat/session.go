package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
	"github.com/perdure-dev/perdure/journal"
)

// recapEvents is how much of a session is shown again when it is opened.
const recapEvents = 60

// gamePrefix marks the model of a campaign, whose journal a chat would spoil.
const gamePrefix = "game:"

// An opened session is how one stands, and how it came to that.
type opened struct {
	perdure.Session
	recap []perdure.Event
	// next is the agent that its next turn would have.
	next *perdure.Agent
}

// opener returns a function that opens a session, and may be called beside the screen.
func (c *chat) opener() func(ctx context.Context, id string) (opened, error) {
	turns, choice := c.runner(), c.choice
	return func(ctx context.Context, id string) (opened, error) {
		o, err := readSession(ctx, c.app.Store, id)
		if err == nil {
			o.next, err = turns.NextAgent(ctx, id, choice)
		}
		return o, err
	}
}

// readSession takes a session that does not exist for a new one.
func readSession(ctx context.Context, store journal.Store, id string) (opened, error) {
	s, err := perdure.Inspect(ctx, store, id)
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return opened{Session: perdure.Session{ID: id}}, nil
	case err != nil:
		return opened{}, err
	case strings.HasPrefix(s.Home.Model, gamePrefix):
		return opened{}, fmt.Errorf("the session is a campaign: go on with `perdure play %s`", termfmt.Word(id))
	}
	o := opened{Session: s}
	for e, err := range perdure.Events(ctx, store, id, max(s.Events-recapEvents, 0)) {
		if err != nil {
			return opened{}, err
		}
		o.recap = append(o.recap, e)
	}
	if i := slices.IndexFunc(o.recap, func(e perdure.Event) bool { return e.Kind == perdure.EventTurnStarted }); i > 0 {
		o.recap = o.recap[i:]
	}
	return o, nil
}

// enter makes a session the chat's own.
func (c *chat) enter(o opened) {
	c.dismiss(c.question())
	c.session, c.stands, c.steers = o.ID, o.Session, nil
	c.model = o.next.Model.Info()
	c.workspace = o.next.Workspace
	c.enterMode()
	where := text.Line("session "+o.ID+" in "+shortPath(c.workspace), max(c.out.inner()-8, 10))
	c.out.entry([]string{accent.Render("perdure") + " " + faint.Render(where)})
	if o.Events > recapEvents {
		c.out.say(faint, fmt.Sprintf("… `perdure sessions show %s` has what came before.", termfmt.Word(o.ID)))
	}
	c.ran = nil
	c.lastReply = ""
	c.todo = ""
	for i, e := range o.recap {
		c.remember(e)
		waits := e.Kind == perdure.EventTurnEnded && e.Result.Status == perdure.Waiting
		if waits && i < len(o.recap)-1 {
			c.transcript.settle() // the turn has gone on since, so that it waits is no longer so
			continue
		}
		c.transcript.show(e, "")
	}
	for _, call := range c.transcript.calls {
		c.out.entry([]string{caution.Render("○ ") + callLine(call.Call, c.out.inner())})
	}
	c.transcript.settle()
	if o.Turns > 0 && o.Home.Workspace != c.workspace {
		c.out.say(caution, fmt.Sprintf("This session last worked in %s. New turns work in %s.", shortPath(o.Home.Workspace), shortPath(c.workspace)))
	}
	if o.Turns > 0 && o.Home.Model != c.model.Name {
		c.out.say(faint, fmt.Sprintf("This session last used %s. New turns use %s; /model changes that.", o.Home.Model, c.model.Name))
	}
	c.offer(o.Session)
}

func shortPath(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, found := strings.CutPrefix(path, home); found && (rest == "" || rest[0] == filepath.Separator) {
			return "~" + rest
		}
	}
	return path
}

// switchTo opens a session that exists.
func (c *chat) switchTo(id string) {
	open := c.opener()
	c.start("opening the session", func(ctx context.Context) func() {
		o, err := open(ctx, id)
		if err == nil && o.Created.IsZero() {
			err = fmt.Errorf("there is no session %q: /sessions lists the sessions", id)
		}
		return c.entering(o, err)
	})
}

func (c *chat) entering(o opened, err error) func() {
	return func() {
		if c.report(err); err == nil {
			c.enter(o)
		}
	}
}
