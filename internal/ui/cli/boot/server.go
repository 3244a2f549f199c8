package boot

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// serverPercent halves the garbage that may pile up.
	serverPercent = 50
	// serverGarbage is the most that may, in bytes, down to a pace of leastPercent.
	serverGarbage = 32 << 20
	// leastPercent bounds the collector's work, which doubles each time that the percentage halves.
	leastPercent = 8
)

var keepPace sync.Once

// paceServer sets the pace for the heap as it is, now and after each collection.
func paceServer(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), paceServer, struct{}{})
}

func percentFor(liveBytes uint64) int {
	return int(max(leastPercent, min(serverPercent, 100*serverGarbage/max(liveBytes, 1))))
}
