//go:build unix

package clitest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/perdure-dev/perdure/internal/runner"
	"github.com/perdure-dev/perdure/internal/test/clitest"
)

func schedules(w *clitest.World) []runner.ScheduleInfo {
	return clitest.JSON[[]runner.ScheduleInfo](w.Run(0, "schedule", "list", "--json"))
}

// serveElsewhere starts a server in another folder than the workspace.
func serveElsewhere(t *testing.T, w *clitest.World) *clitest.Process {
	server := w.Command("serve", "--listen", "127.0.0.1:0")
	server.Dir = w.Home
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return server
}

func TestAServerFiresAScheduleWithItsFolderAndFlags(t *testing.T) {
	w := world(t, "", say("done?"), shell("touch done"), say("final"), say("again"))
	add := w.Run(0, "schedule", "add", "once", "--at", "+0.5", "--yes", "--model", "lab:chosen", "--until", "test -e done", "-s", "s", "go")
	holds(t, &add.Err, "no server is running")
	server := serveElsewhere(t, w)
	asked(w, 3)
	same(t, strings.Contains(w.Requests()[2].Raw, `"chosen"`), true)
	w.Until("the turn's end", func() bool { return schedules(w)[0].Last.Status == "completed" })

	// The server that runs sees a new one, which may have the name of one that is done.
	add = w.Run(0, "schedule", "add", "once", "--at", "+0.5", "go on")
	same(t, fmt.Sprint(&add.Err), "")
	asked(w, 4)
	server.Kill()
	holds(t, &w.Run(0, "schedule", "add", "later", "--every", "1h", "go").Err, "no server is running")
}

func TestAFiringWhoseFolderIsGoneDoesNotRunInTheServers(t *testing.T) {
	w := world(t, "", shell("echo here > ran"), say("final"))
	w.Run(0, "schedule", "add", "tidy", "--at", "+0.5", "--yes", "-s", "s", "go")
	same(t, os.Rename(w.Work, w.Work+"-moved"), nil)
	serveElsewhere(t, w)
	w.Until("the turn's end", func() bool {
		list := w.Command("schedule", "list", "--json")
		list.Dir = w.Home
		last := clitest.JSON[[]runner.ScheduleInfo](list.Exits(0))[0].Last
		return last != nil && last.Status != "running"
	})
	same(t, os.Rename(w.Work+"-moved", w.Work), nil)
	same(t, len(w.Requests()), 0)
	holds(t, &w.Run(0, "report", "s").Out, "failed (setup)")
	w.Run(0, "resume", "s")
	same(t, w.Read("ran"), "here\n")
}

func TestAFiringDoesNotWarnOfItsOwnCap(t *testing.T) {
	w := world(t, "", say("ran"))
	w.Run(0, "schedule", "add", "digest", "--every", "1h", "--max-steps", "3", "sum up")
	same(t, strings.Contains(fmt.Sprint(&w.Run(0, "schedule", "run", "digest").Err), "--max-steps"), false)
}

func TestAKilledFiringIsListedAsInterrupted(t *testing.T) {
	w := world(t, "", clitest.Hang(), say("ran"))
	w.Run(0, "schedule", "add", "digest", "--every", "1h", "-s", "s", "sum up")
	firing := w.Start("schedule", "run", "digest")
	asked(w, 1)
	holds(t, &w.Run(0, "schedule", "list").Out, "s running")
	firing.Kill()
	holds(t, &w.Run(0, "schedule", "list").Out, "s interrupted")
	same(t, schedules(w)[0].Last.Interrupted, true)
	w.Run(0, "resume", "s")
	holds(t, &w.Run(0, "schedule", "list").Out, "s completed")
}

func TestScheduleCommands(t *testing.T) {
	w := world(t, "", say("mine"), say("ran"), say("next"))
	w.Run(0, "run", "-s", "mine", "go")
	add := w.Run(0, "schedule", "add", "digest", "--cron", "30 8 * * mon", "--tz", "Asia/Tokyo", "sum up")
	same(t, strings.Count(fmt.Sprint(&add.Out), " 08:30 JST\n"), 3)
	holds(t, &w.Run(2, "schedule", "add", "digest", "--every", "1h", "go").Err, "already", "--replace")
	holds(t, &w.Run(2, "schedule", "add", "bad", "--cron", "61 * * * *", "go").Err, "maximum (59)")
	holds(t, &w.Run(2, "schedule", "add", "bad", "--every", "1h", "--agent", "nobody", "go").Err, "no agent", "it has none")
	same(t, strings.Contains(fmt.Sprint(&w.Run(0, "sessions", "list", "--all").Out), "digest"), false)
	holds(t, &w.Run(0, "schedule", "pause", "digest").Out, "paused")
	same(t, result(w.Run(0, "schedule", "run", "digest", "--json")).Text, "ran")
	holds(t, &w.Run(0, "schedule", "list").Out, "completed")
	same(t, result(w.Run(0, "run", "--continue", "--json", "more")).Session, "mine")
	w.Run(0, "schedule", "remove", "digest")
	holds(t, &w.Run(2, "schedule", "resume", "digest").Err, "no such schedule")
	same(t, len(schedules(w)), 0)
}

func TestAnAgentSetsAScheduleUnderApprovalAndPassesNoConsentOn(t *testing.T) {
	w := world(t, "agent: {schedule: true}",
		call("schedule", "name", "watch", "every", "1h", "prompt", "look"),
		call("remove_schedule", "name", "users"), call("list_schedules"), say("set"),
		shell("touch fired"),
	)
	w.Run(0, "schedule", "add", "users", "--every", "1h", "private")
	w.Run(3, "run", "-s", "s", "watch it")
	same(t, len(schedules(w)), 1)
	w.Run(0, "approve", "s", "--yes")
	told := strings.Join(w.Requests()[3].Texts("tool"), "\n")
	same(t, strings.Contains(told, "no such schedule") && strings.Contains(told, "Schedules: 1.") && !strings.Contains(told, "private"), true)
	same(t, schedules(w)[1].SetBy, "s")
	w.Run(3, "schedule", "run", "watch")
	holds(t, &w.Run(1, "schedule", "run", "watch").Err, "unfinished")
}

func TestNobodyIsAskedToApproveAScheduleThatCannotBeSet(t *testing.T) {
	w := world(t, "agent: {schedule: true}",
		call("schedule", "name", "a", "at", "whenever", "prompt", "look"),
		call("schedule", "name", "b", "every", "1s", "prompt", "look"),
		call("schedule", "name", "c", "cron", "61 * * * *", "prompt", "look"),
		call("schedule", "name", "no spaces", "every", "1h", "prompt", "look"),
		say("gave up"),
	)
	w.Run(0, "run", "watch it")
	told := w.Requests()[4].Texts("tool")
	for i, cause := range []string{"whenever", "too short", "maximum (59)", "cannot name a schedule"} {
		same(t, strings.Contains(told[i], cause), true)
	}
	same(t, len(schedules(w)), 0)
}

func TestTheKeyOfASchedulesModelMayBeTheServersAlone(t *testing.T) {
	w := world(t, "")
	holds(t, &w.Run(0, "schedule", "add", "a", "--every", "1h", "--model", "anthropic:claude", "go").Err, "a key that this shell lacks")
	holds(t, &w.Run(2, "schedule", "add", "b", "--every", "1h", "--model", "nobody:m", "go").Err, "nobody")
}
