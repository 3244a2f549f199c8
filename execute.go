package perdure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/perdure-dev/perdure/internal/base/stack"
	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

const (
	// maxResultBytes caps the text of any tool's result; head and tail are kept.
	maxResultBytes = 128 << 10
	// toolGrace is how long a tool gets to return after its context has ended.
	toolGrace = 10 * time.Second
)

var errTimedOut = errors.New("the call timed out")

// execute runs one call and stores its result. It leaves the call open if the
// turn can do better when it goes on, and then returns a subagent's ending, if any.
func (t *turn) execute(ctx context.Context, j job) ending {
	callCtx, from := t.enter(ctx, j.call.Key)
	from.job = &j
	began := time.Now()
	state := &callState{turn: t, call: j.call}
	result, err := t.supervise(tool.WithCall(state.into(callCtx), j.call), j, t.invoke)
	notes := state.close()
	if !j.spec.ReadOnly {
		var release func()
		notes, release = t.afterCall(ctx, j, state, err)
		defer release()
	}
	if wait, defers := asDeferral(err); defers {
		wait, err = beginWait(wait)
		if err == nil {
			from.leave(false)
			t.deferCall(j, wait)
			return ending{}
		}
	}
	if notSent(j.call, err) {
		from.leave(false)
		return t.takeBack(ctx, j, err)
	}
	end, halts := halted(err)
	if halts && !j.canPause() {
		// The tool will not be entered again, so nobody could take its subagents up.
		t.closeChildren(callCtx)
		halts = false
		if end.status == Waiting {
			err = fmt.Errorf("a subagent's call needs approval, but the tool %s cannot wait for that, so the subagent was cancelled; "+
				"the tool's author can declare it tool.Idempotent, or use perdure.Delegate", j.call.Name)
		}
	}
	cutShort := err != nil && ctx.Err() != nil && (j.repeatable() || interrupted(ctx) == Running)
	spent := from.leave(!halts && !cutShort)
	if halts || cutShort {
		return end
	}
	stored := record.ToolResult{Index: j.index, IsError: err != nil, Millis: time.Since(began).Milliseconds(), Usage: spent}
	stored.Notes = notes
	if err == nil {
		stored.Handoff = from.handedTo()
	}
	report := result.Text
	if err != nil {
		report = strings.TrimSpace(strings.TrimRight(report, "\n") + "\n" + explain(ctx, err))
	}
	if err == nil {
		stored.Keep = text.Line(result.Keep, maxKeepName)
	}
	stored.Images, report = keepImages(result.Images, report)
	if t.write("", t.keepIfLong(j.call, editNote(j.edited)+report), stored) != nil {
		return ending{} // the loop sees the failure
	}
	if recoverer, ok := j.Tool.(tool.Recoverer); ok {
		recoverer.Release(j.call)
	}
	return ending{}
}

// deferCall stores that a call waits, and will not be entered again.
func (t *turn) deferCall(j job, wait tool.Wait) {
	if t.write("", "", record.Wait{Scope: j.call.Key, Key: j.call.Key, For: wait}) != nil {
		return // the loop sees the failure
	}
	if recoverer, ok := j.Tool.(tool.Recoverer); ok {
		recoverer.Release(j.call)
	}
}

func explain(ctx context.Context, err error) string {
	switch {
	case errors.Is(err, tool.ErrUnknownOutcome):
		return unknownOutcome
	case ctx.Err() != nil:
		return "Interrupted: the turn was cancelled while the call ran. It may have taken effect in part."
	}
	return "Error: " + err.Error()
}

func resultText(s string) string {
	if strings.TrimSpace(s) == "" {
		return "(no output)"
	}
	return text.Valid(text.Clip(s, maxResultBytes))
}

// keepImages leaves out the pictures that would make every later request fail.
func keepImages(images []tool.Image, report string) ([]model.Image, string) {
	var kept []model.Image
	size := 0
	for _, image := range images {
		switch image.MediaType {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			if len(image.Data) > 0 && size+len(image.Data) <= maxImageBytes/4 {
				size += len(image.Data)
				kept = append(kept, model.Image(image))
				continue
			}
		}
		report += fmt.Sprintf("\n[an image was left out: %q, %d bytes]", image.MediaType, len(image.Data))
	}
	return kept, report
}

// supervise runs the tool in a goroutine of its own, so that neither a panic
// nor a tool that ignores its context can take the turn with it.
func (t *turn) supervise(ctx context.Context, j job, work func(context.Context, job) (tool.Result, error)) (tool.Result, error) {
	timeout := cmp.Or(j.spec.Timeout, t.agent.ToolTimeout, tool.DefaultTimeout)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimedOut)
		defer cancel()
	}
	type outcome struct {
		result tool.Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		stack.GrowLarge()
		out := outcome{err: errors.New("the tool exited without a result")}
		defer func() {
			if cause := recover(); cause != nil {
				out.err = fmt.Errorf("the tool panicked: %v", cause)
			}
			done <- out
		}()
		out.result, out.err = work(ctx, j)
	}()
	var out outcome
	select {
	case out = <-done:
	case <-ctx.Done():
		select {
		case out = <-done:
		case <-time.After(toolGrace):
			out.err = errors.New("the tool did not stop, and may still be running")
		}
	}
	if out.err != nil && errors.Is(context.Cause(ctx), errTimedOut) {
		out.err = fmt.Errorf("%w after %s: %s", errTimedOut, timeout, out.err.Error())
	}
	return out.result, out.err
}

func (t *turn) invoke(ctx context.Context, j job) (tool.Result, error) {
	run := j.Run
	if j.recovering {
		run = j.Tool.(tool.Recoverer).Recover
	}
	return t.aroundTool(ctx, j.call, traced(run))
}
