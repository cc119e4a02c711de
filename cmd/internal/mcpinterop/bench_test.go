//go:build interop && linux

package mcpinterop

import (
	"bufio"
	"cmp"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkProbe compares the whole process `agt mcp probe` with the time that
// the bare server-filesystem takes to start and list its tools. The two take
// turns, so that load affects both alike. The target for the ratio is 1.15.
func BenchmarkProbe(b *testing.B) {
	program := prepare(b, "mcp-server-filesystem")
	p, err := newProject(b.TempDir(), stdio(program, "${cwd}"))
	check(b, err)
	var bare, probed []time.Duration
	for b.Loop() {
		bare = append(bare, listBare(b, program, p.root))
		start := time.Now()
		_, err := p.agt("mcp", "probe", "s")
		probed = append(probed, time.Since(start))
		check(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(bare), "bare-ms")
	b.ReportMetric(median(probed), "probe-ms")
	b.ReportMetric(median(probed)/median(bare), "ratio")
}

// listBare stops the clock when the list arrives, before the server has exited.
func listBare(b *testing.B, program, dir string) time.Duration {
	cmd := exec.Command(program, dir)
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	start := time.Now()
	check(b, cmp.Or(inErr, outErr, cmd.Start()))
	answers := bufio.NewReader(out)
	ask := func(request string) string {
		_, err := io.WriteString(in, request+"\n")
		check(b, err)
		answer, err := answers.ReadString('\n')
		check(b, err)
		return answer
	}
	ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bare","version":"1"}}}`)
	list := ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	took := time.Since(start)
	check(b, cmp.Or(in.Close(), cmd.Wait()))
	if !strings.Contains(list, "read_text_file") {
		b.Fatalf("not a list of tools: %s", list)
	}
	return took
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
