//go:build unix

package clitest_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/test/clitest"
	"github.com/perdure-dev/perdure/journal/sqlite"
	"github.com/perdure-dev/perdure/tool"
	"github.com/perdure-dev/perdure/workflow"
)

func TestCommandsLeaveAWorkflowsRunToItsProgram(t *testing.T) {
	w := world(t, "", say("unused"))
	store, err := sqlite.Open(t.Context(), filepath.Join(w.Home, "journal.db"))
	same(t, err, nil)
	defer store.Close()
	agent := workflow.New("ship", func(ctx context.Context, _ string) (string, error) {
		paid, err := workflow.Receive[string](ctx, "payment", "paid", time.Hour)
		if err != nil {
			return "", err
		}
		where, err := perdure.Await[string](ctx, "address", tool.Wait{Kind: tool.Question, Question: "Where?"})
		return paid + " " + where, err
	}).Agent(store)
	for _, session := range []string{"s", "other"} {
		_, err = agent.Run(t.Context(), session, "go")
		same(t, errors.Is(err, perdure.ErrWaiting), true)
	}

	holds(t, &w.Run(2, "resume", "s").Err, "workflow", "Go program")
	holds(t, &w.Run(2, "run", "-s", "s", "hello").Err, "Go program")
	holds(t, &w.Run(2, "steer", "s", "hurry").Err, "reads no message")
	holds(t, &w.Run(0, "signal", "s", "paid", "47").Err, "is stored")
	_, err = agent.Drain(t.Context(), "s")
	same(t, errors.Is(err, perdure.ErrWaiting), true)
	holds(t, &w.Run(0, "answer", "s", "Oslo").Err, "is stored")
	done, err := agent.Drain(t.Context(), "s")
	same(t, err, nil)
	same(t, done.Text, "47 Oslo")
	same(t, result(w.Run(0, "resume", "s", "--json")).Text, "47 Oslo")

	w.Run(0, "cancel", "other")
	same(t, clitest.JSON[struct{ Status string }](w.Run(0, "sessions", "show", "other", "--json")).Status, "cancelled")
}

func TestCommandsThatFindATurnInterruptedSayHowToGoOn(t *testing.T) {
	w := world(t, "", clitest.Hang(), say("final"))
	run := w.Start("run", "-s", "s", "go")
	asked(w, 1)
	same(t, strings.Contains(fmt.Sprint(&w.Run(2, "approve", "s").Err), "perdure resume"), false)
	run.Kill()
	holds(t, &w.Run(2, "approve", "s").Err, "perdure resume s")
	holds(t, &w.Run(2, "answer", "s", "teal").Err, "perdure resume s")
	holds(t, &w.Run(0, "signal", "s", "paid").Err, "is stored", "perdure resume s")
	holds(t, &w.Run(0, "steer", "s", "hurry").Err, "is stored", "perdure resume s")
	w.Run(0, "resume", "s")
	holds(t, &w.Run(2, "steer", "s", "hurry").Err, "no turn to steer", "completed")
}

func TestAWaitingTurnIsUnfinishedAndSaysWhatItNeeds(t *testing.T) {
	w := world(t, waitSettings, clitest.Call("ask_user", "question", "Colour?", "choices", []string{"red", "teal"}), clitest.Call("wait", "signal", "paid"), say("final"))
	holds(t, &w.Run(3, "run", "-s", "order", "go").Err, "- teal")
	holds(t, &w.Run(0, "sessions", "list", "--unfinished").Out, "order", "waiting")
	holds(t, &w.Run(3, "answer", "order", "teal").Err, "The agent waits for the signal paid")
	holds(t, &w.Run(0, "signal", "order", "paidd").Err, "still waits for the signal paid")
	w.Run(0, "signal", "order", "paid")
	holds(t, &w.Run(0, "sessions", "list", "--unfinished").Err, "No session is unfinished")
}

func TestAFailedCheckSaysWhy(t *testing.T) {
	w := world(t, "", say("done"), say("really"))
	holds(t, &w.Run(0, "run", "--until", "test -f f || { touch f; expr 6 '*' 7; exit 1; }", "go").Err, "failed: 42")
}
