package prompt

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/perdure-dev/perdure/internal/base/text"
)

const (
	// gitPatience bounds what a huge repository adds to the start of a turn.
	gitPatience = time.Second
	namedFiles  = 5
)

// Date is the part of [Situation] that does not depend on the workspace.
func Date() string { return "Date: " + time.Now().Format("Monday, 2006-01-02") + "." }

// Situation tells the date and the state of the workspace's git repository. It
// fits [perdure.Agent.Situation]. It has no time of day, which would differ at every turn.
func Situation(ctx context.Context, workspace string) string {
	situation := Date()
	root, _ := lineage(workspace)
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil {
		return situation
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	var changed string
	var asking sync.WaitGroup
	asking.Go(func() { changed = changes(ctx, workspace) })
	branch, err := git(ctx, workspace, "branch", "--show-current")
	asking.Wait()
	if err != nil {
		return situation + "\nGit: this is a repository."
	}
	head := "detached HEAD"
	if branch = text.Line(branch, 100); branch != "" {
		head = "branch " + branch
	}
	return situation + "\nGit: " + head + changed + "."
}

// changes describes the files that differ from HEAD, or returns "" if that cannot be had.
func changes(ctx context.Context, workspace string) string {
	if hasOwnFilter(ctx, workspace) {
		return ""
	}
	status, err := git(ctx, workspace, "status", "--porcelain", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return ""
	}
	count := strings.Count(status, "\n")
	if count == 0 {
		return ", no uncommitted changes"
	}
	var named []string
	for line := range strings.Lines(status) {
		if len(named) == namedFiles {
			named = append(named, "…")
			break
		}
		named = append(named, text.Line(line, 80))
	}
	return fmt.Sprintf(", uncommitted changes: %d (%s)", count, strings.Join(named, ", "))
}

// hasOwnFilter reports whether the repository's settings may name a program that
// `git status` would run. Nobody has approved it, and a command in the sandbox could
// have put it there.
func hasOwnFilter(ctx context.Context, workspace string) bool {
	names, err := git(ctx, workspace, "config", "--list", "--show-scope", "--name-only")
	names = "\n" + names
	return err != nil || strings.Contains(names, "\nlocal\tfilter.") || strings.Contains(names, "\nworktree\tfilter.")
}

// git runs a command that writes nothing, fetches nothing and starts no file watcher.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=", "-c", "core.quotePath=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	cmd.WaitDelay = gitPatience
	out, err := cmd.Output()
	return string(out), err
}
