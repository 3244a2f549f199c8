//go:build cluster && unix

package clustertest

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/journal"
)

// tickPrompt begins the prompt of every schedule's turn.
const tickPrompt = "tick"

var scheduleNames = []string{"tick-a", "tick-b"}

// addSchedules adds schedules that are due every second. Temporal is told of the
// first, and the workers' sweep must find the second.
func (w *world) addSchedules() {
	for i, name := range scheduleNames {
		add := w.cli("schedule", "add", name, "--every", "1s", tickPrompt+" "+secret)
		if i == 0 {
			add.Env = append(add.Env, "PERDURE_TEMPORAL="+w.temporal.Address)
		}
		if said := w.run(0, add); !strings.Contains(said, "fires next at") {
			w.Errorf("schedule add said %q", said)
		}
	}
}

// auditSchedules checks that each schedule has outlived the faults, and that its
// firings were one turn each and did not overlap.
func (w *world) auditSchedules() {
	Until(w.TB, "a worker to announce itself", func() bool { return runner.Served(w.Context(), w.store) })
	reader := runner.New(runner.Config{Agent: &perdure.Agent{Store: w.store}})
	calm := time.Now()
	for _, name := range scheduleNames {
		last := func() runner.Firing {
			info, err := reader.Schedule(w.Context(), name)
			if err != nil || info.Last == nil {
				return runner.Firing{}
			}
			return *info.Last
		}
		Until(w.TB, name+" to fire again", func() bool { return last().Time.After(calm) })
		w.run(0, w.cli("schedule", "pause", name))
		Until(w.TB, name+" to finish", func() bool { return last().Status == perdure.Completed })
		w.auditFirings(name)
		w.awaitIdle("perdure:schedules/" + name)
	}
}

func (w *world) auditFirings(name string) {
	var noted []string
	for e, err := range w.store.Read(w.Context(), "perdure:schedules/"+name, journal.Query{}) {
		var mark struct{ Last struct{ Session string } }
		w.must(err)
		w.must(json.Unmarshal(e.Data, &mark))
		if mark.Last.Session != "" {
			noted = append(noted, mark.Last.Session)
		}
	}
	rows, err := w.store.List(w.Context(), journal.Filter{Roots: true})
	w.must(err)
	rows = slices.DeleteFunc(rows, func(row journal.Session) bool { return !strings.HasPrefix(row.ID, name) })
	slices.SortFunc(rows, func(a, b journal.Session) int { return strings.Compare(a.ID, b.ID) })
	var submitted []string
	for i, row := range rows {
		submitted = append(submitted, row.ID)
		if s := w.inspect(row.ID); s.Turns != 1 || s.Status != perdure.Completed {
			w.Errorf("the firing %s has %d turns, and is %s", row.ID, s.Turns, s.Status)
		}
		if i > 0 && row.Created.Before(rows[i-1].Updated) {
			w.Errorf("the firing %s began before %s had ended", row.ID, rows[i-1].ID)
		}
	}
	noted = slices.Compact(noted)
	if !slices.Equal(noted, submitted) {
		w.Errorf("%s has noted the firings %q, and submitted %q", name, noted, submitted)
	}
	w.Logf("%s fired %d times", name, len(submitted))
}
