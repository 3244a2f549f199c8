package soak

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/journal"
	"github.com/perdure-dev/perdure/moa"
	"github.com/perdure-dev/perdure/model"
	"github.com/perdure-dev/perdure/model/modeltest"
	"github.com/perdure-dev/perdure/team"
	"github.com/perdure-dev/perdure/tool"
)

// A scenario is a program. Each process builds its agent again.
type scenario struct {
	name  string
	agent func(*process) *perdure.Agent
}

var scenarios = []scenario{
	{"agent", func(p *process) *perdure.Agent {
		m := p.actor("main", "act", "read read act upsert", "build", "empty", "ask broken", "read", "charge act")
		m.Window = 1200 // so that it compacts
		return &perdure.Agent{Model: m, Tools: p.tools(), Approve: approve, KeepResults: true}
	}},
	{"clearing", func(p *process) *perdure.Agent {
		m := p.actor("main", "read read", "read act", "read read", "upsert", "read read")
		m.Window = 1800 // so that it clears results, and later compacts
		return &perdure.Agent{Model: m, Tools: p.tools()}
	}},
	{"mixture", func(p *process) *perdure.Agent {
		mixture, err := moa.New(moa.Config{
			Advisers: []moa.Member{{Model: p.adviser("a")}, {Model: p.adviser("b")}}, Layers: 2,
			Aggregator: moa.Member{Model: p.actor("main", "act", "read upsert")},
		})
		if err != nil {
			panic(err)
		}
		return &perdure.Agent{Model: mixture, Tools: p.tools()}
	}},
	{"subagents", func(p *process) *perdure.Agent {
		sub := &perdure.Agent{Model: p.actor("sub", "act", "ask build"), Tools: p.tools()}
		return &perdure.Agent{
			Model: p.actor("main", "delegate delegate", "act"), Approve: approve,
			Tools: append(p.tools(), perdure.Delegate("delegate", "", sub)),
		}
	}},
	{"waits", waits},
	{"client", client},
	{"handoff", handoff},
	{"workflow", flow},
	{"team", func(p *process) *perdure.Agent {
		member := func(name string) team.Member {
			return team.Member{Name: name, Work: func(ctx context.Context, call *team.Call) (team.Response, error) {
				text, err := p.call(ctx, name+"/"+call.Input, nil)
				if err != nil {
					return team.Response{}, err
				}
				return team.Response{Text: text, Changes: []team.Change{{Target: name, Value: []byte("1")}}}, nil
			}}
		}
		doer := team.Member{Name: "doer", Work: team.Agent(&perdure.Agent{Model: p.actor("doer", "act", "ask"), Tools: p.tools()})}
		crew := &team.Team{
			Members: []team.Member{member("judge"), doer, member("teller")},
			Routes:  map[string]team.Route{team.Otherwise: {{"judge", "doer"}, {"teller"}}},
		}
		return &perdure.Agent{Model: crew.Model(), Approve: approve}
	}},
}

// purposes has, by a scenario's name, the event that it is there to put faults around.
var purposes = map[string]perdure.EventKind{"agent": perdure.EventCompaction, "clearing": perdure.EventCleared}

// auditPurpose fails a scenario that a change of sizes or thresholds has left testing nothing.
func (w *world) auditPurpose(ctx context.Context, s scenario) {
	kind, has := purposes[s.name]
	if !has {
		return
	}
	for e := range perdure.Events(ctx, w.store, session, 0) {
		if e.Kind == kind {
			return
		}
	}
	w.t.Errorf("the program %q stored no %s event", s.name, kind)
}

func approve(_ context.Context, call tool.Call, _ tool.Spec) error {
	if call.Name == "ask" {
		return perdure.ErrWaiting
	}
	return nil
}

// task finds the prompt of the turn that a request belongs to.
func task(req *model.Request) string {
	for _, m := range slices.Backward(req.Messages) {
		if i := strings.LastIndex(m.Text, "turn-"); m.Role == model.RoleUser && i >= 0 && !strings.ContainsAny(m.Text[i:], "»#") {
			return strings.Fields(m.Text[i:])[0]
		}
	}
	return "unknown"
}

// actor is a model that calls the tools of each step in turn, and then answers.
// It reuses one call id, and once sends broken arguments and once nothing.
func (p *process) actor(name string, steps ...string) *modeltest.Model {
	return modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		p.world.checkRequest(req)
		purchase := fmt.Sprintf("%s/%s/%d", name, task(req), req.Step)
		if req.Step == 0 {
			purchase = fmt.Sprint("summary/", crc32.ChecksumIEEE(fmt.Append(nil, req.Messages)))
		}
		text, err := p.call(ctx, purchase, nil)
		reply := &model.Reply{Message: model.Message{Text: text}}
		if req.Step == 0 || req.Step > len(steps) {
			return reply, err
		}
		for i, tool := range strings.Fields(steps[req.Step-1]) {
			call := model.Call{ID: "call_0", Name: tool, Args: fmt.Sprintf(`{"task":"%s.%d.%d%s"}`, task(req), req.Step, i, name)}
			switch {
			case tool == "broken":
				call.Name, call.Args = "act", `{"task":"ha`
			case tool == "empty" && req.Messages[len(req.Messages)-1].Role == model.RoleTool:
				return &model.Reply{}, err
			}
			reply.Message.Calls = append(reply.Message.Calls, call)
		}
		return reply, err
	})
}

func (p *process) adviser(name string) *modeltest.Model {
	return modeltest.Func(func(ctx context.Context, req *model.Request) (*model.Reply, error) {
		p.world.checkRequest(req)
		question := crc32.ChecksumIEEE(fmt.Append(nil, req.Instructions, req.Messages))
		text, err := p.call(ctx, fmt.Sprint("adviser/", name, question), nil)
		return &model.Reply{Message: model.Message{Text: text}}, err
	})
}

type args struct {
	Task string `json:"task"`
}

func (p *process) tools() []tool.Tool {
	act := func(ctx context.Context, in args) (string, error) {
		call, _ := tool.CallFrom(ctx)
		return p.call(ctx, "act/"+in.Task, func(string) { p.world.act(in.Task, call) })
	}
	repeatable := func(ctx context.Context, in args) (string, error) {
		call, _ := tool.CallFrom(ctx)
		text, err := p.call(ctx, "read/"+in.Task, func(string) { p.world.sameKey(in.Task, call) })
		return text + strings.Repeat(" filler", 150), err
	}
	charge := func(ctx context.Context, in args) (string, error) {
		if _, err := journal.Once(ctx, "charge", func(ctx context.Context) (string, error) { return p.call(ctx, "charge/"+in.Task, nil) }); err != nil {
			return "", err
		}
		return repeatable(ctx, in)
	}
	return []tool.Tool{
		tool.Func("act", "", act), tool.Func("ask", "", act), tool.Func("read", "", repeatable, tool.ReadOnly()),
		tool.Func("upsert", "", repeatable, tool.Idempotent()), tool.Func("charge", "", charge, tool.Idempotent()), build{p},
	}
}

// build is work that outlives its process, as a shell command does.
type build struct{ p *process }

func (build) Spec() tool.Spec { return tool.Spec{Name: "build"} }

func (b build) Run(ctx context.Context, call tool.Call) (tool.Result, error) {
	w := b.p.world
	text, err := b.p.call(ctx, "build/"+call.Key, func(receipt string) {
		w.act(string(call.Args), call)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.builds[call.Key] = receipt
	})
	return tool.Result{Text: text}, err
}

func (b build) Recover(_ context.Context, call tool.Call) (tool.Result, error) {
	w := b.p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if receipt, found := w.builds[call.Key]; found {
		return tool.Result{Text: receipt}, nil
	}
	return tool.Result{}, tool.ErrUnknownOutcome
}

func (build) Release(tool.Call) {}
