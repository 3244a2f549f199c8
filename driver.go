package perdure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
)

// maxPrevious bounds the chain of results, which a busy queue could make endless.
const maxPrevious = 16

// A driver runs the turns of a session that it holds, as [fold.Next] finds them due.
type driver struct {
	*ledger
	agent  *Agent
	parent *caller // of a subagent
	// ownKey names the turn that the caller asked for, if it asked for one.
	ownKey string
	// options are the caller's.
	options options
	// liftHold lets the next turn start although a stop holds the queue.
	liftHold bool
	// newGoal, if set, replaces the goal of the last turn, whose prompt has been given again.
	newGoal *record.Goal
}

// ask runs the turn of a prompt, after any that come before it.
func (d *driver) ask(ctx context.Context, request fold.Item, o options) (Result, error) {
	if d.Parent != "" && d.parent == nil && d.Turn.Open() {
		return Result{}, fmt.Errorf("session %q is a subagent in the middle of a turn: resume or cancel its parent, %q", d.id, d.Parent)
	}
	keyed := o.key != ""
	in := d.tidyInbox()
	d.ownKey = d.match(request, keyed, in)
	if d.ownKey == d.Turn.Key {
		if Status(d.Turn.Status) == Completed {
			return d.stored(), nil
		}
		d.newGoal = request.Payload.(*record.TurnStarted).Goal
		return d.resumeTurn(ctx), nil
	}
	if keyed {
		result, found, err := storedResult(ctx, d.store, d.id, d.ownKey)
		if err != nil {
			return storeErrorResult(ctx, d.id, err), nil
		}
		if found && result.Key == d.Turn.Key && d.Turn.Open() {
			d.ownKey = result.Key // the prompt has answered this turn's question
			return d.drain(ctx, nil)
		}
		if found {
			result.Resumed = true
			return result, nil
		}
	}
	if d.parent == nil && request.Key == record.TurnKey(d.ownKey) && !in.Waits(d.ownKey) {
		answer, answers, err := asAnswer(&d.State, in, request, o)
		if err != nil {
			return Result{}, err
		}
		if answers {
			return d.answer(ctx, answer)
		}
	}
	if turn := answeredTurn(in, d.ownKey); turn == d.Turn.Key && d.Turn.Open() {
		d.ownKey = turn
		return d.drain(ctx, nil)
	}
	if !d.Turn.Open() && in.Queued == 0 && o.home == nil {
		return d.start(ctx, request, d.agent), nil
	}
	if request.Key == record.TurnKey(d.ownKey) {
		if _, err := d.store.Post(ctx, d.id, request.Item); err != nil {
			return storeErrorResult(ctx, d.id, err), nil
		}
	}
	// A turn that waits is left so: a prompt answers nothing but a question.
	d.liftHold = true
	return d.drain(ctx, nil)
}

// answer runs the last turn on with a prompt that answers its question.
func (d *driver) answer(ctx context.Context, message journal.Item) (Result, error) {
	if _, err := d.store.Post(ctx, d.id, message); err != nil {
		return storeErrorResult(ctx, d.id, err), nil
	}
	d.ownKey = d.Turn.Key
	return d.drain(ctx, nil)
}

// match returns the key of the turn that a prompt stands for. Without a key of
// its own, that is an unfinished last turn or the last queued one with the same words.
func (d *driver) match(request fold.Item, keyed bool, in fold.Inbox) string {
	prompt := request.Payload.(*record.TurnStarted)
	if keyed {
		return prompt.Key
	}
	digest := fold.Digest(request.Text, prompt.Images)
	if n := len(in.Prompts); n > 0 {
		last := in.Prompts[n-1]
		queued := last.Payload.(*record.TurnStarted)
		if fold.Digest(last.Text, queued.Images) == digest {
			return queued.Key
		}
	}
	if d.Turn.Prompt == digest && Status(d.Turn.Status) != Completed {
		return d.Turn.Key
	}
	return prompt.Key
}

// drain runs turns until the caller's own has run, or none can. It returns the
// result of the last that ran, or else the one that the session holds.
func (d *driver) drain(ctx context.Context, last *Result) (Result, error) {
	for last == nil || (last.Key != d.ownKey && ctx.Err() == nil && d.err() == nil) {
		in := d.tidyInbox()
		if d.withdrawn[d.ownKey] && d.err() == nil {
			result := withdrawnResult(d.id, d.ownKey)
			result.Previous = last
			return result, nil
		}
		result, ran := d.next(ctx, in)
		if !ran {
			break
		}
		d.liftHold = false
		result.Previous = last
		last = &result
		trimPrevious(last)
	}
	switch {
	case last != nil:
		return *last, nil
	case d.Turn.Number == 0:
		return Result{}, notFound(d.id)
	}
	return d.stored(), nil
}

func trimPrevious(result *Result) {
	for range maxPrevious {
		if result.Previous == nil {
			return
		}
		result = result.Previous
	}
	result.Previous = nil
}

// next runs the turn that is due, if there is one.
func (d *driver) next(ctx context.Context, in fold.Inbox) (Result, bool) {
	if err := d.err(); err != nil {
		return storeErrorResult(ctx, d.id, err), true
	}
	work := fold.Next(&d.State, in, time.Now())
	lifted := work.Held && d.liftHold
	if !work.Runs() && !lifted {
		return Result{}, false
	}
	if d.Turn.Open() {
		ctx, release := d.contextFor(ctx, d.Turn.Key)
		defer release()
		return d.resumeTurn(ctx), true
	}
	prompt := nextPrompt(in, d.Turn.Home)
	ctx, release := d.contextFor(ctx, prompt.Payload.(*record.TurnStarted).Key)
	defer release()
	return d.start(ctx, prompt, nil), true
}

// contextFor returns the context for the turn with a key. A caller that asked
// for one turn lends the others its cancellation but not its values, which may
// say who it is and what it may do.
func (d *driver) contextFor(ctx context.Context, key string) (turnCtx context.Context, release func()) {
	if d.ownKey == "" || d.ownKey == key {
		return ctx, func() {}
	}
	bare, cancel := context.WithCancelCause(context.Background())
	if ctx.Err() != nil {
		cancel(context.Cause(ctx))
	}
	stop := context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
	return bare, func() {
		stop()
		cancel(nil)
	}
}

// nextPrompt returns the first prompt or, if there is none, makes one of a steer
// that came too late for its turn.
func nextPrompt(in fold.Inbox, home record.Home) fold.Item {
	if len(in.Prompts) > 0 {
		return in.Prompts[0]
	}
	item := in.Steers[0]
	if own := item.Payload.(*record.Steer).Home; own != nil {
		home = *own
	}
	item.Payload = &record.TurnStarted{Key: record.KeyOfTurn(item.Key), Home: home}
	return item
}

// start opens a turn and runs it. With a nil agent, it restores the prompt's own.
func (d *driver) start(ctx context.Context, prompt fold.Item, agent *Agent) Result {
	started := *prompt.Payload.(*record.TurnStarted)
	if d.followHandoff(&started) {
		agent = nil
	}
	t, home, setupErr := d.prepare(d.withNextTurn(ctx, &started), started.Home, started.ClientTools, agent)
	// Whoever cancels the prompt that they stored does not want it to run later.
	cancelled := agent == nil && started.Key == d.ownKey && ctx.Err() != nil && interrupted(ctx) == Cancelled
	if err := cmp.Or(ctx.Err(), d.err()); err != nil && !cancelled {
		return storeErrorResult(ctx, d.id, err) // a prompt that is queued stays so
	}
	d.take(prompt.Key)
	t.closeCalls()
	if prompt.Kind == started.Kind() {
		// What was said before the prompt stands before it.
		for _, item := range d.inbox().Steers {
			if item.Time.Before(prompt.Time) {
				t.steer(item)
			}
		}
	}
	if d.parent != nil && d.Parent == "" {
		d.stage("", "", record.Parent{Session: d.parent.turn.id})
	}
	if setupErr == nil {
		t.stageSetupFor(ctx, home.Workspace)
		t.finishRestore()
		t.tellOfRestores()
	}
	started.Number = d.Turn.Number + 1
	started.Home = home
	d.stage(record.TurnKey(started.Key), prompt.Text, started)
	if mark, due := d.Bookmark(); due {
		d.stage(record.BookmarkKey, "", mark)
	}
	if cancelled {
		return t.end(ending{status: Cancelled})
	}
	return t.run(ctx, setupErr)
}

// resumeTurn continues the last turn.
func (d *driver) resumeTurn(ctx context.Context) Result {
	in := d.tidyInbox()
	if fold.Next(&d.State, in, time.Now()).Cancel {
		return d.abandon(ctx)
	}
	t, home, setupErr := d.prepare(d.withLastTurn(ctx), in.HomeOf(&d.Turn), d.Turn.ClientTools, nil)
	if ctx.Err() != nil && interrupted(ctx) == Cancelled && d.Turn.Open() {
		return d.abandon(ctx)
	}
	if err := cmp.Or(ctx.Err(), d.err()); err != nil {
		return storeErrorResult(ctx, d.id, err)
	}
	unequipped := endedUnequipped(&d.Turn)
	resumed := record.TurnResumed{Goal: d.newGoal}
	if !sameHome(home, d.Turn.Home) {
		resumed.Home = &home
	}
	t.finishRestore()
	d.takeAll(in.Resumes)
	d.stage(record.TurnKey(d.Turn.Key), "", resumed)
	if setupErr == nil && unequipped {
		t.stageSituatedSetup(ctx, home.Workspace)
	}
	t.Window.ShareTools(t.tools.offered)
	t.resumed = true
	return t.run(ctx, setupErr)
}

// endedUnequipped reports whether a turn may have ended before it had
// instructions and tools. Any other turn keeps its own when it is resumed.
func endedUnequipped(turn *fold.Turn) bool {
	if Status(turn.Status) == Cancelled {
		return turn.Steps == 0
	}
	return turn.Ending != nil && turn.Ending.Error != nil && ErrorKind(turn.Ending.Error.Kind) == Setup
}

// abandon closes the open turn. It needs the tools and no model, so the agent
// itself serves if the turn's own cannot be had.
func (d *driver) abandon(ctx context.Context) Result {
	box, _ := d.agent.equip()
	t := newTurn(d, d.agent, box)
	if t.lacksTools() {
		if own, _, err := d.prepare(d.withLastTurn(ctx), d.Turn.Home, d.Turn.ClientTools, nil); err == nil {
			t = own
		}
	}
	ended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cancel()
	t.resumed = true
	if Status(d.Turn.Status) == Running && !d.Turn.Suspended {
		t.crashed = d.At
	}
	return t.run(ended, nil)
}

// prepare returns a turn for a home, and the home that it will have. With an
// error the turn has no tools, and is good only for failing.
func (d *driver) prepare(ctx context.Context, home record.Home, clientTools []model.Tool, agent *Agent) (*turn, record.Home, error) {
	var box toolbox
	var err error
	own := home
	if agent == nil {
		agent, own, err = d.agent.restored(ctx, d.id, home)
	}
	if err == nil {
		box, err = agent.equip()
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == Storage {
		d.fail(err) // which is no fault of the turn's
	}
	if err != nil {
		return newTurn(d, &Agent{}, toolbox{}), home, err
	}
	t := newTurn(d, agent, box)
	if err := t.addClientTools(clientTools); err != nil {
		return newTurn(d, &Agent{}, toolbox{}), home, err
	}
	return t, own, nil
}

// stored returns the result of a last turn that has an ending.
func (d *driver) stored() Result {
	result := resultOf(d.id, d.Turn.Ending, d.Turn.Text)
	result.Resumed = true
	result.Queued = d.inbox().Queued
	return result
}
