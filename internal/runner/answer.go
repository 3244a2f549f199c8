package runner

import (
	"context"
	"fmt"

	"github.com/perdure-dev/perdure"
)

// Answer stores a response as [perdure.Answer] does, and has the turn go on in the background.
func (r *Runner) Answer(ctx context.Context, session string, response perdure.Response) (Ticket, error) {
	v, err := r.started(ctx, session)
	if err != nil {
		return Ticket{}, err
	}
	if err := perdure.Answer(ctx, r.store, session, response); err != nil {
		return Ticket{}, err
	}
	return r.wakeWithTicket(ctx, v)
}

// Signal stores a signal as [perdure.SendSignal] does, and has a turn that waits for it go on in the background.
func (r *Runner) Signal(ctx context.Context, session string, signal perdure.Signal) (Ticket, error) {
	v, err := r.lookAtRoot(ctx, session)
	if err != nil {
		return Ticket{}, err
	}
	if err := perdure.SendSignal(ctx, r.store, session, signal); err != nil {
		return Ticket{}, err
	}
	return r.wakeWithTicket(ctx, v)
}

// wakeWithTicket wakes a session, of which before is a view from before something
// was stored. The ticket has the turn's result if that does not move it.
func (r *Runner) wakeWithTicket(ctx context.Context, before view) (Ticket, error) {
	defer r.wake(ctx, before.session)
	ticket := before.ticket(before.state.Turn.Key)
	after, err := r.look(ctx, before.session)
	if err != nil {
		return Ticket{}, err
	}
	if after.work.Runs() {
		if !before.state.Turn.Open() {
			ticket.Key = "" // a queued turn comes next
		}
		return ticket, nil
	}
	s, err := perdure.Inspect(ctx, r.store, before.session)
	if err != nil {
		return Ticket{}, err
	}
	ticket.Stored = new(lastResult(s))
	ticket.Stored.Resumed = true
	return ticket, nil
}

// SteerOpenTurn is [Runner.Steer] for a turn that runs or waits, whichever front
// end began it. It fails with [perdure.ErrNothingToDo] if there is none.
func (r *Runner) SteerOpenTurn(ctx context.Context, session, message string, opts ...perdure.Option) (Ticket, error) {
	v, err := r.lookAtRoot(ctx, session)
	switch {
	case err != nil:
		return Ticket{}, err
	case !v.exists():
		return Ticket{}, notFound(session)
	case !v.state.Turn.Open() && !v.work.Runs():
		return Ticket{}, nothingToSteer{session, v.status()}
	}
	if err := r.mayRunHere(v); err != nil {
		return Ticket{}, invalid(fmt.Errorf("%w; it reads no message, so send it a signal or an answer", err))
	}
	opts = append(opts, perdure.WithHome(v.newestHome()))
	if err := r.agent.Steer(ctx, v.session, message, opts...); err != nil {
		return Ticket{}, invalid(err)
	}
	return r.wakeWithTicket(ctx, v)
}

// nothingToSteer is [perdure.ErrNothingToDo], whose own words are about answers.
type nothingToSteer struct {
	session string
	status  perdure.Status
}

func (n nothingToSteer) Error() string {
	return fmt.Sprintf("there is no turn to steer: the last one of session %q is %s; start another, or resume it", n.session, n.status)
}

func (nothingToSteer) Unwrap() error { return perdure.ErrNothingToDo }

// WokenAndFree reports whether a ticket's turn has waited, can go on now, and has no process on it.
func (r *Runner) WokenAndFree(ctx context.Context, t Ticket) (bool, error) {
	s, err := perdure.Inspect(ctx, r.store, t.Session)
	if err != nil {
		return false, err
	}
	return !s.Live && s.Status == perdure.Running && s.Last != nil && s.Last.Status == perdure.Waiting, nil
}
