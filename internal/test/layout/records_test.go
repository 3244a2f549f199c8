package layout

import (
	"path"
	"slices"
	"testing"
)

func TestOnlyTheLoopAndTheSessionWingKnowStoredRecords(t *testing.T) {
	for file, packages := range imports(t) {
		pkg := path.Dir(file)
		if pkg != "." && layerOf(pkg) != "session" && slices.Contains(packages, "internal/session/record") {
			t.Errorf("%s imports internal/session/record: put what it needs to know under internal/session", file)
		}
	}
}
