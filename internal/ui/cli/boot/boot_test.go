package boot

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func percent() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

var atStart uint64

func TestMain(m *testing.M) {
	atStart = percent()
	m.Run()
}

func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC has the last word")
	}
	if atStart != startPercent {
		t.Errorf("the program started at %d percent, want %d", atStart, startPercent)
	}
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percent() != 100; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the pace is still %d percent after a collection", percent())
		}
	}
}

// The first collection comes once in a process, so the test runs in a new one.
func TestAServersPaceOutlastsTheFirstCollection(t *testing.T) {
	const child = "PERDURE_TEST_BOOT_CHILD"
	if os.Getenv(child) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), child+"=1", "GOGC=")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	CollectSooner()
	for range 20 { // cleanups run in the background
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	if got := percent(); got != serverPercent {
		t.Errorf("the pace is %d percent, want %d", got, serverPercent)
	}
	large := make([]byte, 20*serverGarbage) // never touched, so it takes no memory
	awaitPace(t, leastPercent)
	runtime.KeepAlive(large)
	awaitPace(t, serverPercent)
}

func awaitPace(t *testing.T, want uint64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); percent() != want; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the pace is %d percent, want %d", percent(), want)
		}
		runtime.GC()
	}
}
