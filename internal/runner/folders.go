package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/base/safepath"
	"github.com/perdure-dev/perdure/internal/session/tenant"
)

// labelFallback holds the folder that was in force when a prompt was stored. Only
// the process that runs the turn can tell whether the session's own is still there.
const labelFallback = "folder"

// Folders says where sessions work, and which folders are theirs alone.
type Folders struct {
	// Default is the folder in force: that of a new session, and of a new turn
	// whose session's folder is gone.
	Default string
	// Isolated holds the folders that sessions have to themselves.
	Isolated string
	// Isolate gives each new session such a folder.
	Isolate bool
	// Results is the agents' [perdure.Agent.ResultDir].
	Results string
	// Checkpoints is the agents' [perdure.Agent.CheckpointDir], also while they take none.
	Checkpoints string
	// Temp, if not nil, returns the folder of a workspace's temporary files.
	Temp func(workspace string) string
}

func (f Folders) forNewTurn(session, named, last string) string {
	switch {
	case f.isTenants(session):
		return f.own(session)
	case named != "":
		return named
	case f.isIsolated(last), f.Isolate && last == "":
		return f.own(session)
	case f.Isolated != "" && isFolder(f.own(session)):
		// One turn from a terminal does not give later callers that terminal's folder.
		return f.own(session)
	}
	return cmp.Or(last, f.Default)
}

func (f Folders) noteFallback(home *perdure.Home) {
	if f.Default != "" && home.Workspace != f.Default && !f.isIsolated(home.Workspace) {
		home.Labels[labelFallback] = f.Default
	}
}

// open returns the folder in which a turn works. A bound one never moves to an
// unrelated folder: one that has started, say, made its calls for the files that it saw.
func (f Folders) open(session string, home perdure.Home, bound bool) (string, error) {
	if f.isTenants(session) {
		return f.own(session), os.MkdirAll(f.own(session), 0o700)
	}
	if f.isIsolated(home.Workspace) {
		own := f.own(session)
		// Format 1 left the folder under its old name when a session was renamed.
		if bound && !isFolder(own) && filepath.Dir(home.Workspace) == f.Isolated && isFolder(home.Workspace) {
			return home.Workspace, nil
		}
		return own, os.MkdirAll(own, 0o700)
	}
	if bound {
		return home.Workspace, nil
	}
	for _, folder := range []string{home.Workspace, home.Labels[labelFallback], f.Default} {
		if isFolder(folder) {
			return folder, nil
		}
	}
	return home.Workspace, nil
}

// isTenants reports whether a session is a tenant's, which never works in a folder that others use.
func (f Folders) isTenants(session string) bool {
	return f.Isolated != "" && tenant.PrefixOf(session) != ""
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// own is where an isolated session works. It follows from the id, so that it
// is found after a rename or a move of the home folder.
func (f Folders) own(session string) string {
	return filepath.Join(f.Isolated, safepath.Name(session))
}

var folderNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9_-]+-[0-9a-f]{16}$`) })

// isIsolated goes by a path's shape, since the home folder may have moved.
func (f Folders) isIsolated(workspace string) bool {
	parent, name := filepath.Split(workspace)
	return f.Isolated != "" && filepath.Base(parent) == filepath.Base(f.Isolated) && folderNamePattern().MatchString(name)
}

// owned returns the folders that are a session's alone, whether or not they exist.
func (f Folders) owned(session string) []string {
	folders := f.lasting(session)
	if f.Isolated != "" && f.Temp != nil {
		folders = append(folders, f.Temp(f.own(session)))
	}
	return folders
}

// lasting returns those of a session's own folders that are not temporary.
func (f Folders) lasting(session string) []string {
	var folders []string
	for _, parent := range []string{f.Isolated, f.Results} {
		if parent != "" {
			folders = append(folders, filepath.Join(parent, safepath.Name(session)))
		}
	}
	return folders
}

func (f Folders) remove(session string) error {
	var errs []error
	for _, folder := range f.owned(session) {
		errs = append(errs, os.RemoveAll(folder))
	}
	return errors.Join(errs...)
}

func (f Folders) rename(from, to string) error {
	// What an earlier session of that id has left is not this one's.
	errs := []error{f.remove(to)}
	targets := f.owned(to)
	for i, folder := range f.owned(from) {
		if err := os.Rename(folder, targets[i]); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (f Folders) copy(from, to string) error {
	var errs []error
	targets := f.lasting(to)
	for i, folder := range f.lasting(from) {
		if isFolder(folder) {
			errs = append(errs, os.CopyFS(targets[i], os.DirFS(folder)))
		}
	}
	return errors.Join(errs...)
}
