package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perdure-dev/perdure/bench/internal/job"
	"github.com/perdure-dev/perdure/bench/internal/loopback"
)

// A system is a program that runs jobs, in one of its modes.
type system struct {
	name, label, program, mode string
}

var (
	perdure        = system{"perdure", "perdure", "library", "indexed"}
	floor          = system{"floor", "floor", "floor", ""}
	eino           = system{"eino", "Eino", "eino", ""}
	langgraph      = system{"langgraph", "LangGraph", "on_langgraph.py", "default"}
	langgraphDelta = system{"langgraph_delta", "LangGraph, delta", "on_langgraph.py", "delta"}
	langgraphExit  = system{"langgraph_exit", "LangGraph, at exit", "on_langgraph.py", "exit"}
	openaiAgents   = system{"openai_agents", "OpenAI Agents", "on_openai_agents.py", ""}
	dbos           = system{"dbos", "DBOS", "dbos", ""}
	hermes         = system{"hermes", "hermes-agent", "hermes", ""}

	// libraries are those that run the compared turn, with the benchmark's own tool.
	libraries = []system{perdure, eino, langgraph, langgraphDelta, langgraphExit, openaiAgents}
	systems   = slices.Concat(libraries, []system{dbos, hermes})
)

func (s system) inMode(mode string) system {
	s.mode = mode
	return s
}

const (
	prompt = "Look up the records one by one."
	// trialLimit only ends a run that would otherwise hang.
	trialLimit = 10 * time.Minute
)

// A rig is the model's process and a scratch folder.
type rig struct {
	options
	chosen  []system
	scratch string
	records []byte
	model   *exec.Cmd
	tether  io.Closer
	url     string
	trials  atomic.Int64
	// workspace is the folder in which the binaries run. It lies outside the checkout,
	// whose git state and instructions they would read.
	workspace string
	// entrance has a place for each process that is starting, while the faults run.
	entrance chan struct{}
}

func newRig(o options) (r *rig, err error) {
	r = &rig{options: o, entrance: make(chan struct{}, runtime.NumCPU())}
	if r.chosen, err = choose(o.systems); err != nil {
		return nil, err
	}
	if slices.Contains(r.chosen, hermes) {
		if err = mustBeOffline(); err != nil {
			return nil, err
		}
	}
	if r.work, err = filepath.Abs(o.work); err != nil {
		return nil, err
	}
	if r.scratch, err = os.MkdirTemp(r.work, "run-"); err != nil {
		return nil, err
	}
	// A turn may be drawn out by up to one round of compaction.
	r.records = job.Records(max(o.Steps, o.WorkflowSteps, o.LongSteps, max(o.LargeEvents, o.SmallEvents)/eventsPerStep) + minLongSteps)
	err = os.WriteFile(filepath.Join(r.scratch, "records"), r.records, 0o600)
	if err == nil {
		r.workspace, err = os.MkdirTemp("", "perdure-bench-")
	}
	if err == nil {
		err = r.startModel()
	}
	if err != nil {
		return nil, errors.Join(err, r.removeFolders())
	}
	return r, nil
}

func choose(list string) ([]system, error) {
	if list == "" {
		return systems, nil
	}
	var chosen []system
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(systems, func(s system) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no system %q; see the keys under \"faults\" in the results", name)
		}
		chosen = append(chosen, systems[i])
	}
	return chosen, nil
}

func (r *rig) startModel() (err error) {
	r.model = exec.Command(r.bin("model"))
	r.model.Stderr = os.Stderr
	if r.tether, err = r.model.StdinPipe(); err != nil {
		return err
	}
	out, err := r.model.StdoutPipe()
	if err != nil {
		return err
	}
	if err := r.model.Start(); err != nil {
		return fmt.Errorf("%w; `make bench` builds it", err)
	}
	_, err = fmt.Fscanln(out, &r.url)
	return err
}

func (r *rig) close() error {
	return errors.Join(r.tether.Close(), r.model.Wait(), r.removeFolders())
}

func (r *rig) removeFolders() error {
	return errors.Join(os.RemoveAll(r.scratch), os.RemoveAll(r.workspace))
}

func (r *rig) bin(name string) string { return filepath.Join(r.work, "bin", name) }

func (r *rig) record(n int) string { return string(r.records[n*job.ResultBytes:][:job.ResultBytes]) }

// newStore returns the path of a store in an empty folder.
func (r *rig) newStore() (string, error) {
	folder, err := os.MkdirTemp(r.scratch, "store-")
	return filepath.Join(folder, "agent.db"), err
}

func (r *rig) profile(name string) string {
	if r.profiles == "" {
		return ""
	}
	return filepath.Join(r.profiles, name+".prof")
}

// A trial is one process that talks to the model.
type trial struct {
	loopback.Run
	label       string
	began       time.Time
	kill        context.CancelFunc
	done        chan struct{}
	exit        error
	out, stderr bytes.Buffer

	// dir and env are the process's folder and its further variables.
	dir string
	env []string
	// printsText says that the process prints its answer and no report, and fails by its exit status.
	printsText bool
}

func (r *rig) newTrial(label string, s loopback.Script) (*trial, error) {
	run, err := loopback.Start(r.url, fmt.Sprintf("r%04d", r.trials.Add(1)), s)
	return &trial{Run: run, label: label, done: make(chan struct{})}, err
}

// launch gives the process none of the caller's environment, so that no key,
// proxy or tracing setting can lead it anywhere but to the model.
func (r *rig) launch(ctx context.Context, t *trial, argv ...string) error {
	ctx, t.kill = context.WithTimeout(ctx, trialLimit)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = []string{
		"HOME=" + r.scratch, "PATH=" + os.Getenv("PATH"),
		"LANGSMITH_TRACING=false", "OPENAI_AGENTS_DISABLE_TRACING=1", "OTEL_SDK_DISABLED=true",
		"AWS_EC2_METADATA_DISABLED=true",
	}
	cmd.Env = append(cmd.Env, t.env...)
	cmd.Stdout, cmd.Stderr = &t.out, &t.stderr
	cmd.Dir = t.dir
	t.began = time.Now()
	if err := cmd.Start(); err != nil {
		t.kill()
		return err
	}
	go func() {
		defer close(t.done)
		defer t.kill()
		t.exit = cmd.Wait()
	}()
	return nil
}

// start begins a job. It fills in the model, the records, the mode and a prompt.
func (r *rig) start(ctx context.Context, sys system, s loopback.Script, j job.Job) (*trial, error) {
	if sys == hermes {
		return r.startHermes(ctx, s, j)
	}
	t, err := r.newTrial(sys.label, s)
	if err != nil {
		return nil, err
	}
	j.URL, j.Records, j.Mode, j.WarmUp, j.Prompt = t.URL(), filepath.Join(r.scratch, "records"), sys.mode, s.WarmUp, prompt
	encoded, err := json.Marshal(j)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(sys.program, ".py") {
		return t, r.launch(ctx, t, filepath.Join(r.work, "venv", "bin", "python"), filepath.Join("peers", sys.program), string(encoded))
	}
	return t, r.launch(ctx, t, r.bin(sys.program), string(encoded))
}

// An outcome is a finished trial, as its process and the model saw it.
type outcome struct {
	job.Report
	loopback.Log
	*trial
}

// wait returns what the model saw once the process has ended well.
func (t *trial) wait() (loopback.Log, error) {
	if <-t.done; t.exit != nil {
		return loopback.Log{}, fmt.Errorf("%s: %w\n%s", t.label, t.exit, &t.stderr)
	}
	return t.Log()
}

func (t *trial) finish() (o outcome, err error) {
	o.trial = t
	if t.printsText {
		<-t.done
		o.Text = t.out.String()
		if t.exit != nil {
			o.Error = fmt.Sprintf("%v: %s%s", t.exit, &t.out, &t.stderr)
		}
		o.Log, err = t.Log()
		return o, err
	}
	o.Log, err = t.wait()
	if err != nil {
		return o, err
	}
	return o, json.Unmarshal(t.out.Bytes(), &o.Report)
}

func (t *trial) stop() {
	t.kill()
	<-t.done
}

// until waits for a condition, which the process must live to meet.
func (t *trial) until(met func() bool) error {
	for !met() {
		select {
		case <-t.done:
			if met() {
				return nil
			}
			return fmt.Errorf("%s ended too early: %s%s", t.label, &t.out, &t.stderr)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// untilRequest waits until the model has had n requests.
func (t *trial) untilRequest(n int) error {
	return t.until(func() bool {
		log, err := t.Log()
		return err == nil && len(log.Sizes) >= n
	})
}

func (r *rig) run(ctx context.Context, sys system, s loopback.Script, j job.Job) (outcome, error) {
	t, err := r.start(ctx, sys, s, j)
	if err != nil {
		return outcome{}, err
	}
	return t.finish()
}

// runFresh runs a job on a new store, and also returns the size of its files. SQLite
// stores have a reserve for a full disk, which holds nothing and never grows, so it is left out.
func (r *rig) runFresh(ctx context.Context, sys system, s loopback.Script, j job.Job) (o outcome, disk int64, err error) {
	if j.Store, err = r.newStore(); err != nil {
		return o, 0, err
	}
	if o, err = r.run(ctx, sys, s, j); err != nil {
		return o, 0, err
	}
	files, err := os.ReadDir(filepath.Dir(j.Store))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), "-reserve") {
			continue
		}
		if info, err := file.Info(); err == nil && !info.IsDir() {
			disk += info.Size()
		}
	}
	return o, disk, err
}
