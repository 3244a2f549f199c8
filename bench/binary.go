package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure/bench/internal/job"
	"github.com/perdure-dev/perdure/bench/internal/loopback"
)

// quickRuns multiplies the runs of what takes only milliseconds.
const quickRuns = 5

// measureStart times the perdure binary and the Eino program from just before
// exec to their first request. The first round only makes the home and fills
// the page cache.
func measureStart(ctx context.Context, r *rig, found *results) error {
	script := loopback.Script{Steps: 1}
	for round := range 1 + r.Runs*quickRuns {
		ours, err := r.runBinary(ctx, script)
		if err != nil {
			return err
		}
		o, err := r.run(ctx, eino, script, job.Job{})
		if err == nil {
			err = r.verify(o, script)
		}
		if err != nil {
			return err
		}
		if round > 0 {
			found.Start[perdure.name] = append(found.Start[perdure.name], job.Millis(ours.First.Sub(ours.began)))
			found.Start[eino.name] = append(found.Start[eino.name], job.Millis(o.First.Sub(o.began)))
		}
	}
	return nil
}

// runBinary runs a turn with `perdure run`, in a new session of the rig's one home.
func (r *rig) runBinary(ctx context.Context, s loopback.Script, flags ...string) (o outcome, err error) {
	o.trial, err = r.newTrial("perdure run", s)
	if err != nil {
		return o, err
	}
	home := filepath.Join(r.scratch, ".perdure")
	settings := fmt.Sprintf("model: bench:instant\nproviders:\n  bench:\n    api: openai-chat\n    base_url: %s\n", o.URL())
	if err := errors.Join(
		os.MkdirAll(home, 0o700),
		os.WriteFile(filepath.Join(home, "config.yaml"), []byte(settings), 0o600),
	); err != nil {
		return o, err
	}
	o.dir = r.workspace
	if err := r.launch(ctx, o.trial, append([]string{r.bin("perdure"), "run", prompt}, flags...)...); err != nil {
		return o, err
	}
	o.Log, err = o.wait()
	if err == nil && o.out.String() != o.Answer()+"\n" {
		err = fmt.Errorf("perdure run printed %q", &o.out)
	}
	return o, err
}

// measureShell times the binary's steps when each runs a command, for which it
// starts itself again as a supervisor.
func measureShell(ctx context.Context, r *rig, found *results) error {
	const calls = 50
	call := loopback.Call{Tool: "shell", Argument: "command", Value: "true " + loopback.Number}
	for range r.Runs {
		o, err := r.runBinary(ctx, loopback.Script{Steps: calls + 1, Call: call}, "--yes")
		if err != nil {
			return err
		}
		if result := o.Last[len(o.Last)-1].Content; result != "(no output)" {
			return fmt.Errorf("the shell answered %q", result)
		}
		found.Shell = append(found.Shell, job.Millis(o.Latest.Sub(o.First))/calls)
	}
	return nil
}

// measureRead times the steps of the two binaries when each reads a file. The first
// few are left out, since both set things up at a tool's first call.
func measureRead(ctx context.Context, r *rig, found *results) error {
	const timed, calls = 30, 30 + loopback.WarmUpSteps
	for n := 1; n <= calls; n++ {
		if err := os.WriteFile(filepath.Join(r.workspace, fmt.Sprint(n, ".txt")), []byte(r.record(n)), 0o600); err != nil {
			return err
		}
	}
	script := loopback.Script{Steps: calls + 1, Call: loopback.Call{Tool: "read_file", Argument: "path", Value: loopback.Number + ".txt"}}
	for range r.Runs {
		for _, sys := range []system{perdure, hermes} {
			var o outcome
			var err error
			switch {
			case sys == perdure:
				o, err = r.runBinary(ctx, script)
			case slices.Contains(r.chosen, hermes):
				o, _, err = r.runFresh(ctx, hermes, script, job.Job{})
			default:
				continue
			}
			if err == nil {
				err = r.verifyReads(o, calls)
			}
			if err != nil {
				return err
			}
			found.Read[sys.name] = append(found.Read[sys.name], job.Millis(o.Latest.Sub(o.Warm))/timed)
		}
	}
	return nil
}

// verifyReads checks that the last request holds each file, in any wrapping.
func (r *rig) verifyReads(o outcome, calls int) error {
	results := slices.DeleteFunc(slices.Clone(o.Last), func(m loopback.Message) bool { return m.Role != "tool" })
	if len(o.Sizes) != calls+1 || len(results) != calls {
		return fmt.Errorf("%s made %d requests and sent %d results for %d reads: %s", o.label, len(o.Sizes), len(results), calls, o.Error)
	}
	for i, result := range results {
		if !strings.Contains(fmt.Sprint(result.Content), r.record(i+1)) {
			return fmt.Errorf("%s sent a wrong result for read %d: %.200q", o.label, i+1, result.Content)
		}
	}
	return nil
}
