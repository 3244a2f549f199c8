//go:build cluster && unix

package clustertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/test/clitest"
)

// BenchmarkThroughput has no faults, a model that answers at once, and a tool that starts no process.
// It times one batch of turns, so run it with -benchtime 1x.
func BenchmarkThroughput(b *testing.B) {
	w := newWorld(b, startServices(b, false), func(q question) clitest.Reply {
		if len(q.results) == calls {
			return clitest.Say(secret)
		}
		return clitest.Call("read_file", "path", fmt.Sprint("note", len(q.results)))
	})
	for i := range calls {
		w.must(os.WriteFile(filepath.Join(w.work, fmt.Sprint("note", i)), []byte(strings.Repeat("word "+secret+"\n", 93)), 0o600))
	}
	servers := []*node{w.server("server0"), w.server("server1")}
	nodes := append([]*node{w.worker("worker0"), w.worker("worker1"), w.worker("worker2")}, servers...)
	start := time.Now()
	each(sessions, func(i int, session string) {
		w.post(servers[i%2], session)
		w.expect(servers[1-i%2], session, perdure.Completed)
	})
	took := time.Since(start).Seconds()
	w.awaitIdle("s0")
	b.Logf("a turn has %d events in the journal, and %d in Temporal", w.inspect("s0").Events, len(w.temporal.History(b, w.queue+"/s0", "")))
	cpu := func(p *os.ProcessState) int64 { return (p.UserTime() + p.SystemTime()).Milliseconds() }
	var own int64
	for _, n := range nodes {
		n.kill()
		own += cpu(n.ProcessState)
	}
	w.temporal.Kill()
	b.ReportMetric(sessions/took, "turns/s")
	b.ReportMetric(sessions*(calls+1)/took, "steps/s")
	b.ReportMetric(float64(own)/sessions, "own-CPU-ms/turn")
	b.ReportMetric(float64(cpu(w.temporal.cmd.ProcessState))/sessions, "Temporal-CPU-ms/turn")
}
