package cli

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkServe64Clients searches from 64 clients while documents and a profile
// keep changing. Any error fails it. It reports the server's own memory in the
// second and the last quarter of the run; give it some -benchtime to see a trend.
func BenchmarkServe64Clients(b *testing.B) {
	const clients, documents = 64, 200
	project := servedProject(b)
	write := func(n int) {
		project.write(fmt.Sprintf("docs/%d.md", n%documents), strings.Repeat(fmt.Sprintf("Step %d: redeploy service%d and check its queue.\n", n, n%17), 40))
	}
	for n := range documents {
		write(n)
	}
	server := project.serve()
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = clients

	var memory []float64
	var done atomic.Bool
	var workers sync.WaitGroup
	workers.Go(func() {
		for n := documents; !done.Load(); n++ {
			write(n)
			if n%10 == 0 {
				project.write(".ctx/agents/churn.lua", fmt.Sprintf("agent = { description = 'version %d', resolve = function() return '' end }", n))
			}
			memory = append(memory, anonymousMiB(server.cmd.Process.Pid))
			time.Sleep(150 * time.Millisecond)
		}
	})
	searches := make(chan int)
	for range clients {
		workers.Go(func() {
			for n := range searches {
				if got := server.do(fmt.Sprintf(`POST /tools/search {"query":"redeploy service%d","limit":5}`, n%17)); !strings.HasPrefix(got, `200 {"result":{"results":[{`) {
					b.Errorf("search %d: %s", n, got)
				}
			}
		})
	}
	for n := 0; b.Loop(); n++ {
		searches <- n
	}
	close(searches)
	done.Store(true)
	workers.Wait()

	project.write("docs/last.md", "quokka")
	server.await(`POST /tools/search {"query":"quokka"}`, "last.md")
	if quarter := len(memory) / 4; quarter > 0 {
		median := func(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
		b.ReportMetric(median(memory[quarter:2*quarter]), "MiB-early")
		b.ReportMetric(median(memory[3*quarter:]), "MiB-late")
	}
}

// anonymousMiB returns a process's resident memory less mapped files; 0 off Linux.
func anonymousMiB(pid int) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &size)
	return size / 1024
}
