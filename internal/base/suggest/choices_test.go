package suggest_test

import (
	"testing"

	"github.com/perdure-dev/perdure/internal/base/suggest"
)

func TestChoicesAreSortedWordsOrNone(t *testing.T) {
	for want, byName := range map[string]map[string]int{"none": nil, "billing, sales": {"sales": 1, "billing": 2}} {
		if got := suggest.Choices(byName); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
