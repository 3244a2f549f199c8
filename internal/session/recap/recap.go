// Package recap sums up what happened in a session and its subagents. It reads
// each journal once and keeps no message, so a long one takes no more memory.
package recap

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/perdure-dev/perdure/internal/base/text"
	"github.com/perdure-dev/perdure/internal/session/fold"
	"github.com/perdure-dev/perdure/internal/session/record"
	"github.com/perdure-dev/perdure/internal/session/spend"
	"github.com/perdure-dev/perdure/journal"
)

// A Recap covers all turns of a session. Its counts include the subagents'.
type Recap struct {
	// CopiedFrom is set in a fork, whose recap covers what it has copied too.
	CopiedFrom string `json:"copied_from,omitempty"`
	Steps      int    `json:"steps"`
	ToolCalls  int    `json:"tool_calls"`
	// Commands counts the shell commands that ran, and CommandFailures those of them that failed.
	Commands        int `json:"commands"`
	CommandFailures int `json:"command_failures"`
	// FailedCommands lists up to 20: first those that have not passed since, the newest first.
	FailedCommands []FailedCommand `json:"failed_commands"`

	// Crashes counts the processes that died in mid-turn, and LastCrash is when the last one last wrote.
	Crashes   int       `json:"crashes"`
	LastCrash time.Time `json:"last_crash,omitzero"`
	// Outages counts as one those that overlap, as they do for subagents side by side.
	Outages      int    `json:"outages"`
	OutageMillis int64  `json:"outage_ms"`
	OutageCause  string `json:"outage_cause,omitempty"`
	Compactions  int    `json:"compactions"`
	// ClearedResults counts the old tool results that were cleared from the context.
	ClearedResults int `json:"cleared_results"`

	Subagents       int `json:"subagents"`
	SubagentsFailed int `json:"subagents_failed"`

	// WorkingMillis is the time for which a process had a turn in hand.
	WorkingMillis int64         `json:"working_ms"`
	Usage         spend.Amount  `json:"usage"`
	Models        []spend.Share `json:"models"`
}

// A reader gathers a recap from one session after another.
type reader struct {
	store    journal.Store
	recap    Recap
	commands commands
	models   spend.ByModel
	outages  []Incident
}

// Read returns the recap of a session.
func Read(ctx context.Context, store journal.Store, session string) (Recap, error) {
	r := &reader{store: store, commands: commands{}, models: spend.ByModel{}}
	if err := r.readRoot(ctx, session); err != nil {
		return Recap{}, err
	}
	if err := r.readSubagents(ctx, session); err != nil {
		return Recap{}, err
	}
	r.sumOutages()
	r.recap.FailedCommands = r.commands.failed()
	r.recap.Models, r.recap.Usage = r.models.Shares()
	return r.recap, nil
}

// readRoot alone counts crashes and time, which the subagents share with it.
func (r *reader) readRoot(ctx context.Context, session string) error {
	s := r.newScan(func(i Incident) {
		if i.Kind == Crash {
			r.noteCrash(i.Start)
		}
		r.noteIncident(i)
	})
	var last int64
	err := each(ctx, r.store, session, func(e journal.Event, p record.Payload) {
		if copied, ok := p.(*record.Copied); ok {
			r.recap.CopiedFrom = copied.From
		}
		last = e.Seq
		s.apply(e, p)
	})
	if err != nil {
		return err
	}
	s.endOutage(s.at)
	r.recap.WorkingMillis = s.working.Milliseconds()

	rows, err := r.store.List(ctx, journal.Filter{ID: session})
	if s.inHand && len(rows) == 1 && rows[0].Events == last && !rows[0].Held {
		r.noteCrash(s.at) // nobody has resumed it yet
	}
	return err
}

func (r *reader) readSubagents(ctx context.Context, root string) error {
	seen := map[string]bool{root: true} // an import or a rename can make a circle
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		children, err := r.store.List(ctx, journal.Filter{Parent: queue[0]})
		if err != nil {
			return err
		}
		for _, child := range children {
			if seen[child.ID] {
				continue
			}
			seen[child.ID] = true
			queue = append(queue, child.ID)
			r.recap.Subagents++
			if child.Status == record.Failed {
				r.recap.SubagentsFailed++
			}
			s := r.newScan(r.noteIncident)
			if err := each(ctx, r.store, child.ID, s.apply); err != nil {
				return fmt.Errorf("the subagent's session %q: %w", child.ID, err)
			}
			s.endOutage(s.at)
		}
	}
	return nil
}

func (r *reader) noteCrash(at time.Time) {
	r.recap.Crashes++
	r.recap.LastCrash = at
}

func (r *reader) noteIncident(i Incident) {
	if i.Kind == Outage {
		r.outages = append(r.outages, i)
	}
	if i.Kind == Compaction {
		r.recap.Compactions++
	}
	r.recap.ClearedResults += len(i.Batch.Results)
}

func (r *reader) sumOutages() {
	slices.SortFunc(r.outages, func(a, b Incident) int { return a.Start.Compare(b.Start) })
	var end time.Time
	var total time.Duration
	for _, outage := range r.outages {
		if outage.Start.After(end) {
			r.recap.Outages++
			r.recap.OutageCause = outage.Cause
			end = outage.Start
		}
		if outage.End.After(end) {
			total += outage.End.Sub(end)
			end = outage.End
		}
	}
	r.recap.OutageMillis = total.Milliseconds()
}

// A scan follows one session for a reader.
type scan struct {
	watcher
	into    *reader
	charges spend.Charges
	// calls are those of the last reply, and started holds those of them that ran, by index.
	calls   []record.Call
	started map[int]json.RawMessage
}

func (r *reader) newScan(found func(Incident)) *scan {
	return &scan{watcher: watcher{found: found}, into: r, started: map[int]json.RawMessage{}}
}

func (s *scan) apply(e journal.Event, p record.Payload) {
	s.watcher.apply(e, p)
	s.charges.Apply(p, func(name string, amount spend.Amount) { s.into.models[name] = s.into.models[name].Add(amount) })
	switch p := p.(type) {
	case *record.Reply:
		s.into.recap.Steps++
		s.calls = p.Calls
		clear(s.started)
	case *record.ToolStarted:
		s.started[p.Index] = p.Args
	case *record.ToolResult:
		s.applyResult(e, p)
	}
}

func (s *scan) applyResult(e journal.Event, p *record.ToolResult) {
	edited, ran := s.started[p.Index]
	if !ran || p.Index < 0 || p.Index >= len(s.calls) {
		return
	}
	recap := &s.into.recap
	recap.ToolCalls++
	call, isShell := asShellCall(s.calls[p.Index], edited)
	if !isShell {
		return
	}
	recap.Commands++
	if p.IsError {
		recap.CommandFailures++
	}
	s.into.commands.note(call, e.Time, p.IsError, e.Text)
}

type shellCall struct{ digest, line string }

// asShellCall returns the command that really ran, which an approval may have edited.
func asShellCall(call record.Call, edited json.RawMessage) (shellCall, bool) {
	if call.Name != "shell" {
		return shellCall{}, false
	}
	if edited == nil {
		edited = []byte(call.Args)
	}
	var args struct{ Command string }
	if json.Unmarshal(edited, &args) != nil {
		return shellCall{}, false
	}
	return shellCall{digest: fold.Digest(args.Command, nil), line: text.Line(args.Command, commandWidth)}, true
}
