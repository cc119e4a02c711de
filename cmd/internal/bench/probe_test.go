//go:build bench && linux

package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// BenchmarkProbe lists the tools of server-filesystem. The target for agt/bare is 1.15.
func BenchmarkProbe(b *testing.B) {
	const program, want = "mcp-server-filesystem", "read_text_file"
	w := newWorkspace(b)
	servers := fmt.Sprintf(`"mcpServers":{"files":{"command":%q,"args":[%q],"cwd":%[2]q}}`, program, w.dir)
	w.write(".ctx/mcps/default/files/mcp.json", "{"+servers+"}")
	w.write("mcporter.json", `{"imports":[],`+servers+"}")
	race(b,
		contestant{"agt", func() time.Duration { return w.run(want, "agt", "mcp", "probe", "files") }},
		contestant{"bare", func() time.Duration { return listBare(w, program, w.dir) }},
		contestant{"mcporter", func() time.Duration { return w.run(want, "mcporter", "--config", "mcporter.json", "list", "files") }},
		contestant{"inspector", func() time.Duration {
			return w.run(want, "mcp-inspector", "--cli", program, w.dir, "--method", "tools/list")
		}},
	)
}

// listBare stops the clock when the list arrives, before the server has exited.
func listBare(w workspace, argv ...string) time.Duration {
	b, cmd := w.b, w.command(argv...)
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
