package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/span"
	"github.com/perdure-dev/perdure/internal/session/step"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/tool"
)

const (
	// grace is how long a step gets to return after its context has ended.
	grace = 10 * time.Second
	// yieldEvery is a number of quick steps that fits in a time slice.
	yieldEvery = 8
)

var errExited = fmt.Errorf("it ended its goroutine, so %w", ErrUnknownOutcome)

// An attempt is one call of a step's function. Its context carries it.
type attempt struct {
	run  *run
	name string
}

type attemptKey struct{}

// make calls fn, and completes work with the outcome.
func (a attempt) make(ctx context.Context, work step.Work, o stepOptions, fn stepFunc) step.Work {
	callerCtx := ctx
	// The step is stored as a whole, and keys of journal.Once would collide between steps.
	ctx = journal.WithScope(withBranch(ctx, nil), nil)
	ctx = context.WithValue(ctx, attemptKey{}, a)
	timeout := cmp.Or(o.timeout, tool.DefaultTimeout)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	// Goroutines that hand over to each other share one time slice. Without a new one
	// now and then, the runtime takes a run of quick steps for a hog, preempts it every
	// 10 ms, and then polls all through its syncs, which costs a tenth of a step's CPU.
	if a.run.attempts.Add(1)%yieldEvery == 0 {
		runtime.Gosched()
	}
	began := time.Now()
	value, err := a.traced(ctx, fn)
	work.Millis = time.Since(began).Milliseconds()
	if err == nil {
		work.State = step.Done
		work.Value = value
		return work
	}
	if errors.Is(err, perdure.ErrWaiting) && a.run.log.Halts(err) {
		err = Permanent(errors.New("a step cannot wait: call perdure.Await outside it, and agents with Ask"))
	}
	if ctx.Err() != nil && callerCtx.Err() == nil {
		err = fmt.Errorf("it did not finish within %s: %w", timeout, err)
	}
	_, permanent := errors.AsType[permanentError](err)
	failed := work.Attempts - work.Earlier
	switch {
	case !o.idempotent && (ctx.Err() != nil || errors.Is(err, ErrUnknownOutcome)):
		work.State = step.Unknown
	case permanent, failed > o.retries, callerCtx.Err() != nil:
		work.State = step.Failed
	default:
		work.State = step.Retrying
		work.Retry = o.retryTime(failed)
	}
	work.Error = storedMessage(err)
	return work
}

func storedMessage(err error) string { return text.Valid(text.Clip(err.Error(), maxErrorBytes)) }

func (a attempt) traced(ctx context.Context, fn stepFunc) (json.RawMessage, error) {
	if !span.On(ctx) {
		return supervise(ctx, fn)
	}
	ctx, finish := span.Begin(ctx, span.Start{Kind: span.Step, Name: a.name, Key: Key(ctx)})
	value, err := supervise(ctx, fn)
	finish(span.End{Failure: span.FailureOf(err, "step_error")})
	return value, err
}

// supervise runs fn in a goroutine of its own, so that neither a panic nor a
// function that ignores its context can take the run with it.
func supervise(ctx context.Context, fn stepFunc) (json.RawMessage, error) {
	type outcome struct {
		value json.RawMessage
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		out := outcome{err: errExited}
		defer func() {
			if cause := recover(); cause != nil {
				out.err = fmt.Errorf("it panicked (%v), so %w", cause, ErrUnknownOutcome)
			}
			done <- out
		}()
		out.value, out.err = fn(ctx)
	}()
	select {
	case out := <-done:
		return out.value, out.err
	case <-ctx.Done():
	}
	select {
	case out := <-done:
		return out.value, out.err
	case <-time.After(grace):
		return nil, errors.New("it did not stop, and may still be running")
	}
}
