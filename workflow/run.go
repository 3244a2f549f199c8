package workflow

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/step"
)

// maxErrorBytes caps the message of an error that is stored.
const maxErrorBytes = 4 << 10

var errAbandoned = errors.New("the run is being cancelled")

// A run is one call of a workflow's function, from the top until it returns.
type run struct {
	identity
	turn *step.Turn
	log  step.WorkLog
	// turnCtx ends when the turn is cancelled or suspended, unlike a context that the function derives.
	turnCtx context.Context
	// abandoning says that the function is called only to find its open agents.
	abandoning bool
	// attempts counts the calls of steps' functions.
	attempts atomic.Int64

	mu    sync.Mutex
	names map[string]bool
	// fatal stops every branch.
	fatal error
}

// An identity is stored when a run begins.
type identity struct {
	Workflow string `json:"workflow"`
	// Stem is random, and makes the keys of this run's steps unlike any other's.
	Stem string `json:"stem"`
}

func (s stepper) newRun(ctx context.Context, turn *step.Turn) (*run, error) {
	r := &run{turn: turn, log: turn.OpenLog(ctx), turnCtx: ctx, names: map[string]bool{}}
	r.Workflow = s.name
	stored, found, err := r.log.Find("")
	if err != nil {
		return nil, err
	}
	if !found {
		r.Stem = strings.ToLower(rand.Text()[:16])
		value, _ := encode(r.identity) // strings always encode
		return r, r.log.Stage(step.Work{Op: step.OpRun, State: step.Started, Value: value})
	}
	began, err := decode[identity](stored.Value)
	if err != nil || began.Workflow != s.name {
		return nil, r.failure(fmt.Errorf("this run belongs to the workflow %q: resume it with that one, or cancel it", began.Workflow))
	}
	r.identity = began
	return r, nil
}

// keyOf returns the key of the operation with a name.
func (r *run) keyOf(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", r.Stem, sum[:12])
}

// failure returns the error with which the turn fails.
func (r *run) failure(err error) error {
	return &step.Failure{Err: fmt.Errorf("the workflow %q failed: %w", r.Workflow, err)}
}

// stop ends the whole run with an error, unless an earlier one has, and returns the one that stands.
func (r *run) stop(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fatal == nil {
		r.fatal = err
	}
	return r.fatal
}

// misuse stops the run for a fault in its code, which the code cannot handle and carry on.
func (r *run) misuse(format string, args ...any) error {
	return r.stop(r.failure(fmt.Errorf(format, args...)))
}

// stopped returns what has stopped the whole run, if anything has.
func (r *run) stopped() error {
	if err := r.turnCtx.Err(); err != nil {
		return err
	}
	return r.stop(nil)
}

// catchPanic is deferred around the workflow's own code.
func (r *run) catchPanic() {
	if cause := recover(); cause != nil {
		_ = r.misuse("it panicked: %v\n%s", cause, text.Clip(string(debug.Stack()), maxErrorBytes))
	}
}

// claim reports whether a name was still free.
func (r *run) claim(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.names[name]
	r.names[name] = true
	return !taken
}

// stage adds a state to the next commit. An error has stopped the run.
func (r *run) stage(work step.Work) error {
	if err := r.log.Stage(work); err != nil {
		return r.stop(err)
	}
	return nil
}

// commit makes all that is staged durable. An error has stopped the run.
func (r *run) commit() error {
	if err := r.log.Commit(); err != nil {
		return r.stop(err)
	}
	return nil
}

func (r *run) write(work step.Work) error {
	if err := r.stage(work); err != nil {
		return err
	}
	return r.commit()
}

// reopen gives failed steps their attempts again. It is stored with the turn's
// ending, so that only resuming a failed run makes use of it.
func (r *run) reopen(failed []step.Work) {
	for _, work := range failed {
		// The loop sees a failure of the store.
		_ = r.stage(step.Work{Name: work.Name, Op: work.Op, State: step.Reopened, Attempts: work.Attempts, Earlier: work.Attempts})
	}
}
