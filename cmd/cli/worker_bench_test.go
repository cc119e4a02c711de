//go:build linux

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// BenchmarkWorkerMemory compares the resident memory of a worker process that
// holds 200 runs, each waiting on its model over HTTP, with one that holds one.
func BenchmarkWorkerMemory(b *testing.B) {
	resident := func(runs int) (kib float64) {
		f := newFleet(b, "", runs, time.Hour)
		worker := f.startWorker("--concurrency", fmt.Sprint(runs))
		defer killWorker(worker)
		f.until("every run to ask its model", func() bool { return f.requests.Load() == int64(runs) })
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", worker.Process.Pid))
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(peak, &kib); err != nil {
			b.Fatal(err)
		}
		return kib
	}
	for b.Loop() {
		one, all := resident(1), resident(200)
		b.ReportMetric((all-one)/199, "KiB/run")
		b.ReportMetric(all/1024, "MiB-in-all")
		if all/200 > 1024 {
			b.Errorf("%.0f KiB a run; the target is 1 MiB", all/200)
		}
	}
}
