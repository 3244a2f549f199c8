package guard

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/perdure-dev/perdure/internal/base/awake"
	"github.com/perdure-dev/perdure/internal/base/stack"
	"github.com/perdure-dev/perdure/model"
)

const (
	// grace is how long a model gets to let go of its connection and of the
	// request. One that ignores its context is left behind after that.
	grace = 250 * time.Millisecond
	// backlog lets a model run a little ahead, which saves a switch of
	// goroutines for each token.
	backlog = 8
	never   = time.Duration(math.MaxInt64)
)

// limits are the two timers of a stream. One that is not positive is off.
type limits struct{ stall, lifetime time.Duration }

// left returns how long a stream of this age and silence may still go on, and
// the kind of kill that it is heading for.
func (l limits) left(age, silence time.Duration) (time.Duration, model.ErrorKind) {
	left, kind := never, model.Lifetime
	if l.lifetime > 0 {
		left = l.lifetime - age
	}
	// On a tie the stream is stalled, which unlike the cap allows a retry.
	if l.stall > 0 && l.stall-silence <= left {
		left, kind = l.stall-silence, model.Stalled
	}
	return left, kind
}

func (l limits) kill(name string, kind model.ErrorKind) *model.Error {
	message := fmt.Sprintf("nothing arrived for %s, so the connection was closed (stream_stale_timeout)", l.stall)
	if kind == model.Lifetime {
		message = fmt.Sprintf("the reply was not finished after %s, so the connection was closed (stream_max_lifetime)", l.lifetime)
	}
	return &model.Error{Kind: kind, Model: name, Message: message}
}

// An item is an event, or else the end of a stream.
type item struct {
	event   model.Event
	reply   *model.Reply
	failure *model.Error
}

// watch is [drain] under timers. The model runs in a goroutine of its own, so
// that nothing it does can hold up the caller. Both results are nil if ctx ended
// or send returned false.
func watch(ctx context.Context, m model.Model, name string, req *model.Request, l limits, send func(model.Event) bool) (*model.Reply, *model.Error) {
	inner, cancel := context.WithCancel(ctx)
	items, done := make(chan item, backlog), make(chan struct{})
	go pump(inner, m, name, req, items, done)

	clock := awake.Start(l.stall, l.lifetime)
	var heard time.Duration // the age at the last event
	first, _ := l.left(0, 0)
	timer := time.NewTimer(clock.Nap(first))
	defer func() {
		cancel()
		timer.Reset(grace)
		select {
		case <-done:
		case <-timer.C:
		}
		timer.Stop()
	}()
	for {
		select {
		case it := <-items:
			if it.reply != nil || it.failure != nil {
				return it.reply, it.failure
			}
			heard = clock.Age()
			if !send(it.event) {
				return nil, nil
			}
			clock.Skip() // a slow consumer is not the model's fault
		case <-timer.C:
			// Events only move the deadlines later, so the timer is set again
			// when it fires and not for each event.
			age := clock.Age()
			if len(items) > 0 {
				heard = age
			}
			left, kind := l.left(age, age-heard)
			if left <= 0 {
				return nil, l.kill(name, kind)
			}
			timer.Reset(clock.Nap(left))
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func pump(ctx context.Context, m model.Model, name string, req *model.Request, items chan<- item, done chan<- struct{}) {
	stack.GrowSmall()
	put := func(it item) bool {
		select {
		case items <- it:
			return true
		case <-ctx.Done():
			return false
		}
	}
	// Deferred, so that even runtime.Goexit ends the stream.
	last := item{failure: noReply(name)}
	defer func() {
		put(last)
		close(done)
	}()
	last.reply, last.failure = drain(ctx, m, name, req, func(event model.Event) bool { return put(item{event: event}) })
}

// drain runs one stream, sends on all events but the reply, and returns either
// the reply or a typed error that the caller may change.
func drain(ctx context.Context, m model.Model, name string, req *model.Request, send func(model.Event) bool) (reply *model.Reply, failure *model.Error) {
	sending := false
	defer func() {
		if sending {
			return // the consumer's panic is its own
		}
		if cause := recover(); cause != nil {
			reply, failure = nil, &model.Error{Kind: model.Invalid, Model: name, Message: fmt.Sprintf("the model panicked: %v", cause)}
		}
	}()
	for event, err := range m.Generate(ctx, req) {
		if err != nil {
			return nil, typed(name, err)
		}
		if event.Kind == model.EventReply {
			if event.Reply == nil {
				break
			}
			return event.Reply, nil
		}
		sending = true
		more := send(event)
		sending = false
		if !more {
			break
		}
	}
	return nil, noReply(name)
}

func noReply(name string) *model.Error {
	return &model.Error{Kind: model.Network, Model: name, Message: "the stream ended without a reply"}
}

func typed(name string, err error) *model.Error {
	known, ok := errors.AsType[*model.Error](err)
	if !ok {
		return &model.Error{Kind: model.Invalid, Model: name, Message: err.Error(), Err: err}
	}
	own := *known
	if own.Model == "" {
		own.Model = name
	}
	return &own
}
