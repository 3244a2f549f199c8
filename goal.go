package perdure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/tool"
)

const (
	maxGoalBytes = 64 << 10
	// maxFindingBytes caps what the model is told of a failed check; head and tail are kept.
	maxFindingBytes = 8 << 10
)

// WithUntil keeps the turn going until a check passes. Each time the model
// stops, the tool of this name in [Agent.Verifiers] or [Agent.Tools] runs with
// args, which must encode as a JSON object or be nil. If it returns an error,
// the model gets its output and goes on, within the turn's [Limits].
//
// The name and the arguments are stored with the turn, so any process that
// resumes it makes the same check. A check may run again after a crash. It is
// the caller's own call, so Check, Approve and AroundTool do not see it: never
// let somebody choose it who may not use that tool.
func WithUntil(verifier string, args any) Option {
	return func(o *options) { o.until = &untilOption{verifier, args} }
}

// WithGoal keeps the turn going until a goal in words is met. Each time the
// model stops, it is asked in a separate request to judge the record of the
// work. If it finds the goal unmet, the turn goes on with its reasons, within
// the turn's [Limits]. With [WithUntil] too, that check must pass first.
func WithGoal(goal string) Option { return func(o *options) { o.goal = goal } }

type untilOption struct {
	verifier string
	args     any
}

// storedGoal checks the options' goal. It is nil if they have none.
func (o options) storedGoal() (*record.Goal, error) {
	goal := &record.Goal{Words: text.Valid(strings.TrimSpace(o.goal))}
	if o.until == nil && goal.Words == "" {
		return nil, nil
	}
	if o.until != nil {
		if !validToolName(o.until.verifier) {
			return nil, fmt.Errorf("the check %q is no tool's name: name one of the agent's Verifiers or Tools", o.until.verifier)
		}
		args, err := json.Marshal(o.until.args)
		if string(args) == "null" {
			args = []byte("{}")
		}
		if err != nil || args[0] != '{' {
			return nil, errors.Join(errors.New("the check's arguments must encode as a JSON object"), err)
		}
		goal.Tool = o.until.verifier
		goal.Args = args
	}
	if size := len(goal.Words) + len(goal.Args); size > maxGoalBytes {
		return nil, fmt.Errorf("the goal has %d bytes, and the limit is %d: put the details in a file", size, maxGoalBytes)
	}
	return goal, nil
}

// unverifiable returns the ending of a turn whose goal this agent cannot check,
// so that no step is paid for needlessly.
func (t *turn) unverifiable() ending {
	goal := t.Turn.Goal
	if goal == nil {
		return ending{}
	}
	if _, found := t.verifierJob(); goal.Tool != "" && !found {
		return failed(Setup, fmt.Sprintf("the turn goes on until the check %q passes, and the agent has no such tool: "+
			"add it to Agent.Verifiers and resume the turn", goal.Tool))
	}
	if goal.Words != "" && !t.stepsByModel() {
		return failed(Setup, "a goal in words needs a model to judge it, and this turn has none of its own: give it a check instead")
	}
	return ending{}
}

// A verdict is the outcome of one look at the goal.
type verdict struct {
	met bool
	// finding is the check's output or the judge's reasons.
	finding string
	usage   model.Usage
}

// pursueGoal is given the ending of a turn whose model has stopped. It lets a
// completed one stand only if the goal is met, and otherwise has the model go on.
func (t *turn) pursueGoal(ctx context.Context, end ending) ending {
	if end.status != Completed || t.Turn.Goal == nil {
		return end
	}
	// A check may be slow, and the reply must not be lost meanwhile.
	if t.commit() != nil || t.sleep(ctx) {
		return ending{}
	}
	found := t.runVerifier(ctx)
	if ctx.Err() != nil {
		return ending{}
	}
	if found.met && t.Turn.Goal.Words != "" {
		var err error
		found, err = t.judge(ctx)
		if err != nil {
			return t.handleStepError(ctx, err)
		}
	}
	if found.met {
		t.stage("", found.finding, record.GoalMet{Usage: found.usage})
		return end
	}
	return t.tryAgain(found)
}

// tryAgain tells the model why the goal is unmet. It stops one that only keeps
// saying that it is done, since that would use up all the turn's steps.
func (t *turn) tryAgain(found verdict) ending {
	message := "[The task is not done yet, so go on with it. " + found.finding + "]"
	idle := t.Turn.Trouble.Nudges[record.NudgeGoal]
	if t.stepsByModel() {
		t.stage("", message, record.Nudge{Reason: record.NudgeGoal, Usage: found.usage})
	} else {
		// A team reads only what the user says, and its whole run is one step.
		idle = t.Turn.Steps - 1
		t.stage("", message, record.Steer{})
	}
	if limit := cmp.Or(t.agent.Limits.Repeats, defaultRepeats); limit > 0 && idle >= limit {
		return failed(Loop, fmt.Sprintf("the goal was unmet %d times in a row, with no sign of progress; "+
			"give it a new prompt, or resume the turn (max_repeats). %s", idle+1, text.Line(found.finding, 400)))
	}
	return ending{}
}

// verifierJob returns the call that checks the turn's last reply, if it has such a check.
func (t *turn) verifierJob() (job, bool) {
	goal := t.Turn.Goal
	if goal == nil || goal.Tool == "" {
		return job{}, false
	}
	verifiers := slices.Concat(t.agent.Verifiers, t.agent.Tools)
	i := slices.IndexFunc(verifiers, func(v tool.Tool) bool { return v != nil && v.Spec().Name == goal.Tool })
	if i < 0 {
		return job{}, false
	}
	// The key is the same in the next process, which can then wait for a command that this one started.
	key := "check-" + fold.Digest(fmt.Sprint(t.id, "\x00", t.Turn.Key, "\x00", t.Turn.Answer, "\x00", goal.Tool, string(goal.Args)), nil)
	call := tool.Call{Key: key, Name: goal.Tool, Args: goal.Args, Session: t.id, Workspace: t.Turn.Home.Workspace}
	return job{call: call, toolEntry: toolEntry{Tool: verifiers[i], spec: verifiers[i].Spec()}}, true
}

// runVerifier makes the goal's check. A goal without one passes.
func (t *turn) runVerifier(ctx context.Context) verdict {
	j, found := t.verifierJob()
	if !found {
		return verdict{met: true}
	}
	t.out.send(Event{Kind: EventProgress, Session: t.id, Source: "check", Text: text.Call(j.call.Name, j.call.Args, 100)})
	result, err := t.supervise(tool.WithCall(t.withTurn(ctx), j.call), j, verify)
	if err == nil {
		return verdict{met: true}
	}
	output := strings.TrimSpace(strings.TrimRight(result.Text, "\n") + "\n" + err.Error())
	lines := strings.Split(output, "\n")
	lastLines := strings.Join(lines[max(0, len(lines)-2):], "; ")
	t.out.send(Event{Kind: EventProgress, Session: t.id, Source: "check", Text: "failed: " + text.Line(lastLines, 200)})
	finding := fmt.Sprintf("This check must pass: %s %s\nIt failed with this output:\n%s\n",
		j.call.Name, text.Clip(string(j.call.Args), maxFindingBytes/4), text.Clip(output, t.findingRoom()))
	return verdict{finding: text.Valid(finding)}
}

// findingRoom keeps a finding to a small part of a small window, since no compaction cuts it.
func (t *turn) findingRoom() int {
	window := t.model.Info().ContextWindow
	if window <= 0 {
		return maxFindingBytes
	}
	return min(window/2, maxFindingBytes)
}

// verify runs a check, unless an earlier process has left it running or finished.
func verify(ctx context.Context, j job) (tool.Result, error) {
	recoverer, recovers := j.Tool.(tool.Recoverer)
	if !recovers {
		return j.Run(ctx, j.call)
	}
	result, err := recoverer.Recover(ctx, j.call)
	if errors.Is(err, tool.ErrUnknownOutcome) && ctx.Err() == nil {
		recoverer.Release(j.call)
		result, err = j.Run(ctx, j.call)
	}
	if !errors.Is(context.Cause(ctx), tool.ErrSuspended) {
		recoverer.Release(j.call)
	}
	return result, err
}

// stopVerifier stops a check that an earlier process has left running. The context has ended.
func (t *turn) stopVerifier(ended context.Context) {
	j, found := t.verifierJob()
	if _, recovers := j.Tool.(tool.Recoverer); found && recovers && t.Turn.Final != "" {
		_, _ = t.supervise(tool.WithCall(ended, j.call), j, verify) // nobody needs its outcome
	}
}
