// Package stack sizes the stack of a goroutine that lives for one step.
package stack

// frameBytes makes the runtime choose a stack of 16 KB, the largest that it keeps at hand.
const frameBytes = 10 << 10

// Grow enlarges a new goroutine's stack at once. Otherwise it doubles several
// times deep in a call, and each time the runtime adjusts every frame.
func Grow() { _ = touch(0) }

//go:noinline
func touch(i int) byte {
	var frame [frameBytes]byte
	return frame[i]
}
