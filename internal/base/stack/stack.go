// Package stack enlarges the stack of a new goroutine at once. Otherwise it doubles
// several times deep in a call, and each time the runtime adjusts every frame.
package stack

// GrowSmall makes it 8 KB, for goroutines of which a server holds thousands.
func GrowSmall() { _ = smallFrame(0) }

// GrowLarge makes it 16 KB, the largest size that the runtime keeps at hand.
func GrowLarge() { _ = largeFrame(0) }

//go:noinline
func smallFrame(i int) byte {
	var frame [5 << 10]byte
	return frame[i]
}

//go:noinline
func largeFrame(i int) byte {
	var frame [10 << 10]byte
	return frame[i]
}
