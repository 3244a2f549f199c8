package recap

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/internal/session/spend"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/model"
)

func minute(n int) time.Time { return time.Date(2026, 3, 10, 0, n, 0, 0, time.UTC) }

// A script is a journal whose events have set times.
type script struct {
	t      *testing.T
	events []journal.Event
}

func (s *script) add(at int, text string, records ...record.Payload) {
	for _, p := range records {
		e, err := record.Event("", text, p)
		if err != nil {
			s.t.Fatal(err)
		}
		e.Seq = int64(len(s.events) + 1)
		e.Time = minute(at)
		s.events = append(s.events, e)
	}
}

func shell(command string) record.Reply {
	return record.Reply{Calls: []record.Call{{Call: model.Call{Name: "shell", Args: fmt.Sprintf(`{"command": %q}`, command)}}}}
}

func (s *script) store(store journal.Store, id string, summary journal.Summary) {
	w, err := store.Acquire(s.t.Context(), id)
	if err == nil {
		defer w.Close()
		err = w.Append(s.t.Context(), journal.Batch{Events: s.events, Summary: &summary})
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestANightsWork(t *testing.T) {
	store := journal.NewMemory()
	down := record.Try{Model: "p:m", Error: model.Overloaded, Message: "busy"}
	usage := model.Usage{InputTokens: 5, Cost: new(1.0)}
	failure := record.ToolResult{IsError: true}

	root := &script{t: t}
	root.add(0, "", record.TurnStarted{})
	root.add(1, "FAIL\nexit status 1", shell("make test"), record.ToolStarted{}, failure)
	root.add(2, "denied", shell("rm -r /"), failure)
	root.add(3, "no rule\nexit status 2", shell("make"), record.ToolStarted{Args: []byte(`{"command": "make all"}`)}, failure)
	root.add(60, "", record.Signal{}, record.TurnResumed{}, down)
	root.add(65, "", record.Cleared{Results: []int64{4, 6}}, record.Compaction{}, record.Suspended{})
	root.add(120, "", record.TurnResumed{})
	root.add(130, "", record.Reply{Calls: []record.Call{{}}}, record.ToolStarted{}, record.ToolResult{Usage: usage}, record.TurnEnded{})
	root.add(200, "", record.TurnStarted{})
	root.add(300, "", record.Nudge{}, record.TurnEnded{Crashed: minute(200)})
	root.add(600, "", record.TurnResumed{})
	root.add(601, "", record.Try{Error: model.Invalid})
	root.store(store, "root", journal.Summary{Unfinished: true})

	first := &script{t: t}
	first.add(120, "", record.TurnStarted{}, down)
	first.add(121, "", record.TurnResumed{})
	first.add(124, "ok", shell("make test"), record.ToolStarted{}, record.ToolResult{}, record.Reply{Model: "p:sub", Usage: usage})
	first.store(store, "first", journal.Summary{Parent: "root"})
	second := &script{t: t}
	second.add(122, "", record.TurnStarted{}, down)
	second.add(126, "", record.TurnEnded{})
	second.store(store, "second", journal.Summary{Parent: "first", Status: record.Failed})

	got, err := Read(t.Context(), store, "root")
	if err != nil {
		t.Fatal(err)
	}
	want := Recap{
		Steps: 6, ToolCalls: 4, Commands: 3, CommandFailures: 2,
		FailedCommands: []FailedCommand{
			{Command: "make all", Failures: 1, Error: "exit status 2: no rule", Time: minute(3)},
			{Command: "make test", Failures: 1, Error: "exit status 1: FAIL", Time: minute(1), PassedLater: true},
		},
		Crashes: 3, LastCrash: minute(601),
		Outages: 2, OutageMillis: (5 + 6) * 60_000, OutageCause: "p:m: busy",
		Compactions: 1, ClearedResults: 2, Subagents: 2, SubagentsFailed: 1,
		WorkingMillis: (3 + 5 + 10 + 1) * 60_000,
		Usage:         spend.AmountOf(usage),
		Models:        []spend.Share{{Model: "p:sub", Amount: spend.AmountOf(usage)}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestAnEarlyFailureOutlastsAnyNumberOfCommands(t *testing.T) {
	all := commands{}
	all.note(shellCall{digest: "early", line: "early"}, minute(0), true, "")
	for n := range 10 * remembered {
		all.note(shellCall{digest: fmt.Sprint(n)}, minute(n), false, "")
	}
	if failed := all.failed(); len(all) > 2*remembered || len(failed) != 1 || failed[0].Command != "early" {
		t.Fatalf("%d commands are remembered, and the failed ones are %v", len(all), failed)
	}
}
