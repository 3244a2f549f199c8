package soak

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/perdure-dev/perdure"
)

func long() bool { return os.Getenv("SOAK") != "" }

// play runs two turns, each by as many processes as it takes, and then one more
// with no fault. With leave, a turn that a fault has stopped is left for the
// next prompt. It reports whether every fault struck.
func play(t *testing.T, s scenario, faults []fault, leave bool) (struck bool) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer func() {
			if t.Failed() {
				t.Log("the processes:\n" + strings.Join(w.story, "\n"))
			}
		}()
		for _, key := range []string{"turn-1", "turn-2", "turn-3"} {
			faults = w.finish(s, key, faults, leave)
		}
		struck = len(faults) == 0
		w.audit(t.Context())
		w.auditAnswers(t.Context())
		w.auditPurpose(t.Context(), s)
	})
	return struck
}

// finish runs a turn to its end, and returns the faults that have not struck.
// One whose moment a process does not reach waits for the next.
func (w *world) finish(s scenario, key string, faults []fault, leave bool) []fault {
	last := key == "turn-3"
	for calm := 0; calm < 12 && !w.t.Failed(); calm++ {
		var f fault
		if len(faults) > 0 && !last {
			f = faults[0]
		}
		result, p := w.run(s, key, f)
		switch {
		case p.struck:
			faults, calm = faults[1:], 0
		case f.at > 0 && strings.HasSuffix(f.kind, "call"):
			faults[0].at -= p.calls
		case f.at > 0:
			faults[0].at -= p.appends
		}
		if _, done := w.finished[key]; done || p.struck && leave {
			return faults
		}
		if result.Status == perdure.Waiting {
			w.endWaits(w.t.Context())
		}
	}
	w.broken(6, "the turn %s cannot be finished", key)
	return faults
}

func TestEachFaultAtEveryPoint(t *testing.T) {
	kinds := []string{crashBefore, crashAfter}
	if long() {
		kinds = faultKinds
	}
	for _, s := range scenarios {
		for _, kind := range kinds {
			t.Run(s.name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				at := 1
				for play(t, s, []fault{{kind, at}}, false) && !t.Failed() {
					at++
				}
				if t.Logf("%d points", at-1); at < 10 {
					t.Errorf("it stopped at point %d", at)
				}
			})
		}
	}
}

func TestSeededSchedules(t *testing.T) {
	eachSeed(t, "programs", func(t *testing.T, seed int, dice *rand.Rand) {
		play(t, scenarios[seed%len(scenarios)], drawFaults(dice, 1+dice.IntN(8), faultKinds), dice.IntN(4) == 0)
	})
}
