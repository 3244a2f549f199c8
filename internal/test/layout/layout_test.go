package layout

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/perdure-dev/perdure"

// layers are the folders of internal/, the lowest first. The layer "test" stands apart.
var layers = []string{"base", "session", "runner", "game", "app", "ui"}

// layerOf returns "" for a package outside internal/. Packages are named by their folder, and the root is ".".
func layerOf(pkg string) string {
	rest, internal := strings.CutPrefix(pkg, "internal/")
	if !internal {
		return ""
	}
	layer, _, _ := strings.Cut(rest, "/")
	return layer
}

// checkLayers says why one package may not import another, or returns nil.
func checkLayers(importer, imported string) error {
	from := layerOf(importer)
	to := layerOf(imported)
	switch {
	case from == "test" || to == "":
		return nil
	case to == "test":
		return fmt.Errorf("only tests may import %s", imported)
	case !slices.Contains(layers, to):
		return fmt.Errorf("%s is in no layer: move it into one of %v", imported, layers)
	case strings.HasPrefix(importer, "cmd/"):
		return nil
	case importer == "httpapi":
		return nil // it is the server's routes, for other programs
	case from == "" && slices.Index(layers, to) > slices.Index(layers, "runner"):
		return fmt.Errorf("the library may not import the program's %s: move what it needs down", imported)
	case from != "" && slices.Index(layers, to) > slices.Index(layers, from):
		return fmt.Errorf("the import of %s runs upward, from %s to %s: move what it needs down", imported, from, to)
	}
	return nil
}

// imports returns the module's own packages that each source file imports. It
// reads the files of every operating system, and leaves out tests.
func imports(t *testing.T) map[string][]string {
	root := os.DirFS("../../..")
	byFile := map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && !inModule(root, name):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		byFile[name], err = importsOf(root, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(byFile["agent.go"]) == 0 {
		t.Fatal("the root package's imports were not found")
	}
	return byFile
}

func inModule(root fs.FS, dir string) bool {
	name := path.Base(dir)
	if name == "testdata" || name == "node_modules" || strings.HasPrefix(name, ".") {
		return false
	}
	_, err := fs.Stat(root, path.Join(dir, "go.mod"))
	return err != nil
}

func importsOf(root fs.FS, name string) ([]string, error) {
	source, err := fs.ReadFile(root, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	var own []string
	for _, spec := range file.Imports {
		if rest, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ok {
			own = append(own, path.Join(".", rest))
		}
	}
	return own, nil
}

func TestNoImportRunsUpward(t *testing.T) {
	for file, packages := range imports(t) {
		for _, imported := range packages {
			if err := checkLayers(path.Dir(file), imported); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestTheRuleOfLayers(t *testing.T) {
	for _, c := range []struct {
		importer, imported string
		allowed            bool
	}{
		{"internal/ui/cli", "internal/app", true},
		{"internal/app", "internal/app/config", true},
		{"internal/test/soak", "internal/ui/server", true},
		{"cmd/perdure", "internal/ui/cli", true},
		{"cluster", "internal/runner", true},
		{"internal/app", "internal/ui/termfmt", false},
		{"internal/runner", "internal/game", false},
		{"internal/base/text", "internal/session/fold", false},
		{"internal/ui/cli", "internal/test/clitest", false},
		{"internal/ui/cli", "internal/stray", false},
		{"team", "internal/app/config", false},
	} {
		if err := checkLayers(c.importer, c.imported); (err == nil) != c.allowed {
			t.Errorf("%s imports %s: got %v", c.importer, c.imported, err)
		}
	}
}
