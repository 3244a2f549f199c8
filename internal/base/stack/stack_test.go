package stack

import "testing"

// deep uses about as much stack as a step's goroutine does.
//
//go:noinline
func deep(calls int) byte {
	var frame [256]byte
	if calls == 0 {
		return frame[0]
	}
	return deep(calls-1) + frame[calls]
}

func BenchmarkAShortGoroutine(b *testing.B) {
	for name, prepare := range map[string]func(){"doubling": func() {}, "grown": GrowLarge} {
		b.Run(name, func(b *testing.B) {
			done := make(chan byte)
			for b.Loop() {
				go func() {
					prepare()
					done <- deep(40)
				}()
				<-done
			}
		})
	}
}
