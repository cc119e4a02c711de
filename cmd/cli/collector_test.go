package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheUsualPaceReturnsAfterOneCollection(t *testing.T) {
	pace := func() uint64 {
		samples := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64()
	}
	t.Setenv("GOGC", "")
	runtime.GC()
	usual := pace()
	putOffCollection()
	if pace() == usual {
		t.Skip("a collection came at once, or GOGC has set the same pace")
	}
	for deadline := time.Now().Add(time.Minute); pace() != usual; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("the pace is still %d, and was %d", pace(), usual)
		}
	}
}
