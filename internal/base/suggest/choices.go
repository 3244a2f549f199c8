package suggest

import (
	"maps"
	"slices"
	"strings"
)

// Choices lists the names of a map for an error message, or says "none".
func Choices[V any](byName map[string]V) string {
	if len(byName) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}
