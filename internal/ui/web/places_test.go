//go:build unix

package web_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/perdure-dev/perdure/internal/test/clitest"
)

func TestOneListOfAllThatWaits(t *testing.T) {
	t.Parallel()
	s := newSite(t, clitest.Serve(t,
		shell("echo yes > shipped"), call("ask_user", "question", "Which port?"), call("wait", "signal", "paid"),
		say("Shipped."), say("Noted."), say("Paid.")), "agent: {wait: true, ask_user: true}\n").signIn()
	s.turn("a", "", "Ship it")
	s.Run(0, "tokens", "add", "acme", "--allow-shell")
	prefix := regexp.MustCompile(`acme~\w+~`).FindString(s.Run(0, "tokens", "list", "--json").Out.String())
	s.turn(prefix+"b", "", "Set it up")
	s.turn("c", "", "Await the money")
	s.press("#to-waiting")
	s.sees(".count", "2")
	s.sees(".waiting", "Ship it", "echo yes", "acme · Set it up", "Which port?")
	s.sees("nav .title", "acme · Set it up")
	s.counts(".waiting", 2)
	s.fits()

	s.write(".wait input", "8080")
	s.press(".approval .primary")
	s.counts(".waiting", 1)
	s.Until("the approved turn to go on", func() bool { return len(s.Requests()) == 4 })
	s.wantValue(".wait input", "8080")
	s.press(".wait input")
	s.sees(".empty", "Nothing waits")
	s.Until("the answered turn to go on", func() bool { return len(s.Requests()) == 5 })
	s.wantAsked(4, "tool", "8080")
	if got := s.Read("shipped"); got != "yes\n" {
		t.Errorf("the approved command wrote %q", got)
	}

	s.until(`(all("#all-waits")[0].click(), true)`)
	s.write("[data-kind=signal] input", `{"cents": 12}`)
	s.enter()
	s.Until("the signalled turn to go on", func() bool { return len(s.Requests()) == 6 })
	if got := s.Requests()[5].Texts("tool")[0]; !strings.Contains(got, `{"cents": 12}`) {
		t.Errorf("the signal came as %q", got)
	}
}

func TestChangedFilesWithUndoAndRedo(t *testing.T) {
	t.Parallel()
	s := newSite(t, clitest.Serve(t,
		call("edit_file", "path", "my notes.txt", "old_text", "two", "new_text", "2"), say("Edited."),
		call("write_file", "path", "new.txt", "content", "<b>fresh</b>\n"), say("Written.")), "approvals: {allow: [edit_file, write_file]}\n").signIn()
	wantFiles := func(want string) {
		t.Helper()
		if got := s.Read("my notes.txt") + s.Read("new.txt"); got != want {
			t.Fatalf("the files hold %q, want %q", got, want)
		}
	}
	s.Write(filepath.Join(s.Work, "my notes.txt"), "one\ntwo\n")
	s.turn("s", "", "Edit")
	s.turn("s", "", "Write")
	s.open("session=s&view=files")
	s.sees(".file", "my notes.txt", "Changed", "-two", "new.txt", "Added", "+<b>fresh</b>")
	s.press("#undo")
	s.counts(".file", 1)
	s.sees(".outcome-of-undo", "Deleted new.txt")
	wantFiles("one\n2\n")
	s.press("#redo")
	s.sees(".outcome-of-undo", "Restored new.txt")
	s.counts(".file", 2)
	wantFiles("one\n2\n<b>fresh</b>\n")

	s.Write(filepath.Join(s.Work, "my notes.txt"), "mine\n")
	s.open("session=s&view=files&turn=1")
	s.sees("#undo", "turn 1")
	s.press("#undo")
	s.sees(".outcome-of-undo", "Kept my notes.txt")
	wantFiles("mine\n")
	s.counts("#force", 0)
	s.press("#tab-chat")
	s.sees(".notice", "undone", "brought back")
}

func TestUndoAfterACrashAsksBeforeItTakesADoubtfulFile(t *testing.T) {
	s := visit(t, shell("echo $PPID $$ > pids; exec sleep 600"))
	run := s.Start("run", "--yes", "--session", "s", "Go")
	var supervisor, command int
	s.Until("the command", func() bool {
		_, err := fmt.Sscanf(s.Read("pids"), "%d %d\n", &supervisor, &command)
		return err == nil
	})
	// As in a power cut, nothing is left to record when the command ended.
	run.Kill()
	for _, pid := range []int{supervisor, command} {
		_ = syscall.Kill(pid, syscall.SIGKILL) // the command may have gone with its supervisor
	}

	s.open("session=s&view=files")
	s.sees("#state", "Interrupted")
	s.press("#undo")
	s.press("dialog .danger")
	s.sees(".outcome-of-undo", "Kept pids", "may be yours")
	s.press("#force")
	s.press("dialog .danger")
	s.sees(".outcome-of-undo", "in 1 file", "Deleted pids")
	if left := s.Read("pids"); left != "" {
		t.Errorf("the file still holds %q", left)
	}
}

func TestSchedulesAndSpend(t *testing.T) {
	s := visit(t, using(2000, 100, say("All is well.")))
	s.press("#to-spend")
	s.sees(".empty", "Nothing was spent")
	s.press("#to-schedules")
	s.press("#add-schedule")
	s.write("[name=name]", "nightly")
	s.write("[name=prompt]", "Check the <b>build</b>")
	s.write("[name=when]", "whenever")
	s.enter()
	s.sees("dialog .problem", "whenever")
	s.setField("[name=when]", "0 3 1 1 *")
	s.enter()
	s.sees(".schedule", "nightly", "Active", "Check the <b>build</b>", "0 3 1 1 *", "Next")
	s.press(".schedule .pause")
	s.sees(".schedule", "Paused")
	s.press(".schedule .resume")
	s.sees(".schedule", "Active")
	s.press(".schedule .run")
	s.sees(".reply", "All is well.")

	s.press("#to-spend")
	s.sees(".figures", "$0.0075", "2K in, 100 out")
	s.sees(".spend", "lab:m")
	s.press("#to-schedules")
	s.sees(".schedule", "Completed")
	s.press(".schedule .remove")
	s.press("dialog .danger")
	s.sees(".empty", "No schedules")
	if left := s.call(http.MethodGet, "schedules", nil); strings.Contains(left, "nightly") {
		t.Errorf("the schedule is still there: %s", left)
	}
}

func TestSpendDrawsNoBarsWhenNothingCost(t *testing.T) {
	t.Parallel()
	model := clitest.Serve(t, using(2000, 100, say("Free.")))
	secondProvider := fmt.Sprintf("  free: {base_url: %q, context_window: 100000, price: {input: 0, output: 0}}\n", model.URL)
	s := newSite(t, model, secondProvider).signIn()
	s.turn("s", "free:m", "Go")
	s.press("#to-spend")
	s.sees(".spend", "free:m")
	s.counts(".spend .track", 0)
}
