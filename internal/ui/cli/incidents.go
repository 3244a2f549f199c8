package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/perdure-dev/perdure/internal/session/recap"
	"github.com/perdure-dev/perdure/internal/ui/termfmt"
)

// countIncidents sums them up in a few words, or returns "" if there are none.
func countIncidents(incidents []recap.Incident) string {
	counts := map[recap.IncidentKind]int{}
	cleared := 0
	for _, i := range incidents {
		counts[i.Kind]++
		cleared += len(i.Batch.Results)
	}
	var parts []string
	if n := counts[recap.Crash]; n > 0 {
		parts = append(parts, crashes(n))
	}
	if n := counts[recap.Outage]; n > 0 {
		parts = append(parts, termfmt.Count(n, "outage"))
	}
	if n := counts[recap.Compaction]; n > 0 {
		parts = append(parts, termfmt.Count(n, "compaction"))
	}
	if cleared > 0 {
		parts = append(parts, termfmt.Count(cleared, "result")+" cleared")
	}
	return strings.Join(parts, ", ")
}

// tellIncidents writes those that were over by a time, and returns the rest.
func tellIncidents(w io.Writer, incidents []recap.Incident, until time.Time) []recap.Incident {
	for len(incidents) > 0 && !incidents[0].End.After(until) {
		i := incidents[0]
		fmt.Fprintf(w, "\n[%s: %s]\n", i.Start.Local().Format(timeLayout), describeIncident(i))
		incidents = incidents[1:]
	}
	return incidents
}

func describeIncident(i recap.Incident) string {
	lasted := termfmt.Duration(i.End.Sub(i.Start))
	switch i.Kind {
	case recap.Crash:
		return "the process crashed or was killed, and the turn stood still for " + lasted
	case recap.Outage:
		return fmt.Sprintf("an outage of %s, with %s: %s", lasted, termfmt.Count(i.Tries, "failed call"), i.Cause)
	case recap.Clearing:
		return i.Batch.String()
	default:
		return "the context was compacted"
	}
}
