//go:build unix

package web_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/perdure-dev/perdure/internal/test/clitest"
)

func TestTimelineOfARetryAKillAndAResume(t *testing.T) {
	gate := make(chan struct{})
	s := visit(t,
		clitest.Refuse(http.StatusInternalServerError), using(1000, 100, call("read_file", "path", ".keep")),
		pause("Doomed words", gate, nil), using(2000, 200, say("Survived.")))
	s.say("Endure")
	s.sees(".streaming", "Doomed words")
	s.server.Kill()
	s.sees(".offline", "connection is lost")
	s.start()
	s.sees("#state", "Completed")
	s.sees(".notice", "trying again", "Resumed after the process died")
	s.until(`text(".reply .prose") === "Survived." && all(".call").length === 1 && !text(".offline")`)

	s.press("#tab-timeline")
	s.sees(".figures", "3K in, 300 out", "$0.0135")
	got := value[[]string](s.tab, `all(".span strong").map((e) => e.innerText)`)
	if want := []string{"Try failed", "Retry", "lab:m", "read_file", "Model call cut short", "Process died", "Resumed", "lab:m"}; !slices.Equal(got, want) {
		t.Errorf("the timeline has %q, want %q", got, want)
	}
	s.sees(".span:nth-child(3)", "1K in, 100 out", "$0.0045")
	s.until(`all(".bar").every((bar, i, bars) => i === 0 || bar.offsetLeft >= bars[i - 1].offsetLeft)`)
}

func TestACommandThatOutlivesAKillHasOneRow(t *testing.T) {
	s := visit(t, shell("echo up > started; while [ ! -e go ]; do sleep 0.05; done; echo finished"), say("Done."))
	s.say("Build")
	s.press("#approve")
	s.Until("the command", func() bool { return s.Read("started") != "" })
	s.server.Kill()
	s.Write(filepath.Join(s.Work, "go"), "")
	s.start()
	s.sees("#state", "Completed")
	s.press("#tab-timeline")
	s.sees(".spans", "Process died")
	s.until(`all(".span strong").filter((e) => /^shell|cut short/.test(e.innerText)).length === 1`)
}

func TestAnInterruptedTurnCanBeResumed(t *testing.T) {
	s := visit(t, clitest.Hang(), say("Taken up."))
	run := s.Start("run", "--session", "cli", "From a terminal")
	s.Until("the request", func() bool { return len(s.Requests()) == 1 })
	s.open("session=cli")
	s.sees("#state", "Running")
	run.Kill()
	s.sees("#state", "Interrupted")
	s.press("#resume")
	s.sees(".log", "Taken up.")
}

const council = "moa:\n  presets:\n    council: {reference_models: [lab:ada, lab:bede, lab:cato], aggregator: lab:chair}\n"

func TestAdvisersSideBySide(t *testing.T) {
	t.Parallel()
	s := newSite(t, clitest.ServeFunc(t, func(_ int, req clitest.Request) clitest.Reply {
		if req.Model == "cato" {
			return clitest.Refuse(http.StatusBadRequest)
		}
		return say(fmt.Sprintf("*%s* on question %d", req.Model, len(req.Texts("assistant"))+1))
	}), council).signIn()
	s.turn("mixed", "moa:council", "One")
	s.turn("mixed", "", "Two")
	s.open("session=mixed")
	s.press("#tab-advisers")
	s.sees(".side-by-side", "ada on question 2", "bede on question 2", "Left out")
	s.sees(".acting", "chair on question 2")
	s.until(`new Set(all(".side-by-side .party").map((e) => e.offsetTop)).size === 1`)
	s.until(`getComputedStyle(all(".side-by-side .party")[0]).paddingLeft !== "0px"`)
	s.press("#turn-before")
	s.sees(".side-by-side", "ada on question 1")
}

func TestAdvisersShowBeforeTheTurnEnds(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	s := newSite(t, clitest.ServeFunc(t, func(_ int, req clitest.Request) clitest.Reply {
		switch req.Model {
		case "chair":
			return shell("echo go > note")
		case "bede":
			return pause("", gate, say("Late advice."))
		}
		return say("Early advice.")
	}), council).signIn()
	s.write("#model", "moa:council")
	s.say("Advise me")
	s.sees(".progress", "lab:ada answered", "lab:bede")
	s.do(chromedp.Reload())
	s.sees(".progress", "lab:ada answered", "lab:bede")
	s.press("#tab-advisers")
	s.sees(".side-by-side", "Early advice.", "No text yet")
	close(gate)
	s.sees("#state", "Waiting")
	s.do(chromedp.Reload())
	s.sees(".side-by-side", "Late advice.")
	s.press("#tab-chat")
	s.sees(".progress", "lab:bede answered")
}

// fits holds that nothing is off the screen's side, and that a screen reader has a name for every control.
func (s *site) fits() {
	s.t.Helper()
	s.until(`all("body, main, .scroller, .top, .dock, .board").every((e) => e.scrollWidth <= e.clientWidth)`)
	s.until(`all("button, a, input, select, textarea").every((e) => e.ariaLabel || e.labels?.length || e.matches("a, button") && e.innerText.trim())`)
}

func TestOnAPhone(t *testing.T) {
	long := fmt.Sprintf("%0200d", 0)
	s := visit(t, say("| a | b |\n|-|-|\n| "+long+" | c |\n\n```\n"+long+"\n```\n"+long), shell("echo "+long))
	s.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch))
	s.fits()
	s.turn("narrow", "", long)
	s.turn("narrow", "", "Run it")
	s.counts("#search", 0)
	s.do(chromedp.Click(chromedp.CSS("#menu")))
	s.sees("#sessions a")
	s.fits()
	s.press("#sessions a")
	s.sees(".prose table")
	s.sees("#approve")
	s.fits()
	s.until(`all("#approve, #send").every((e) => e.getBoundingClientRect().bottom <= innerHeight)`)
	s.press("#tab-timeline")
	s.sees(".spans", "Waiting for approval")
	s.fits()
}

func TestTheChosenThemeIsKept(t *testing.T) {
	s := visit(t)
	const background = "getComputedStyle(document.body).backgroundColor"
	s.press("#theme")
	s.sees("#theme", "Light")
	light := value[string](s.tab, background)
	s.press("#theme")
	s.do(chromedp.Reload())
	s.sees("#theme", "Dark")
	s.until("%s !== %q", background, light)
}

func TestTheChatAndTheTimelineMarkClearedResults(t *testing.T) {
	var replies []clitest.Reply
	for line := range 18 {
		replies = append(replies, call("read_file", "path", "long", "offset", line+1))
	}
	s := visit(t, append(replies, say("Read."))...)
	s.Write(filepath.Join(s.Work, "long"), strings.Repeat(strings.Repeat("lorem ", 20)+"\n", 250))
	s.say("Read")
	s.sees("#state", "Completed")
	s.sees(".notice", "were cleared from the context")
	s.press("#tab-timeline")
	s.sees(".spans", "Results cleared")
}
