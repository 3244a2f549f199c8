package record

import "fmt"

// ClearedKey is the key of every [Cleared], so that the last is found at once.
const ClearedKey = "cleared"

// Cleared takes a batch of old tool results out of the context. Each leaves a
// line that says how to fetch it, and stays whole in its own event.
type Cleared struct {
	// Results holds the places of the results, in rising order.
	Results []int64 `json:"results"`
	// Tokens is the estimate of what that frees, for a fold that keeps no messages.
	Tokens int `json:"tokens"`
}

// Kind implements [Payload].
func (Cleared) Kind() string { return "cleared" }

// String tells a person what happened.
func (c Cleared) String() string {
	if len(c.Results) == 1 {
		return fmt.Sprintf("1 old tool result (about %d tokens) was cleared from the context; the history keeps it", c.Tokens)
	}
	return fmt.Sprintf("%d old tool results (about %d tokens) were cleared from the context; the history keeps them", len(c.Results), c.Tokens)
}
