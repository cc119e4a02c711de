//go:build bench && linux

package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const filesystemServer = "mcp-server-filesystem"

// withFilesystemServer registers server-filesystem as "files", with agt and with mcporter.
func withFilesystemServer(b *testing.B) workspace {
	w := newWorkspace(b)
	servers := fmt.Sprintf(`"mcpServers":{"files":{"command":%q,"args":[%q],"cwd":%[2]q}}`, filesystemServer, w.dir)
	w.write(".ctx/mcps/default/files/mcp.json", "{"+servers+"}")
	w.write("mcporter.json", `{"imports":[],`+servers+"}")
	return w
}

// BenchmarkProbe lists the tools of server-filesystem. The target for agt/bare is 1.15.
func BenchmarkProbe(b *testing.B) {
	const want = "read_text_file"
	w := withFilesystemServer(b)
	race(b,
		contestant{"agt", func() time.Duration { return w.run(want, "agt", "mcp", "probe", "files") }},
		contestant{"bare", func() time.Duration { return askBare(w, listTools, want, filesystemServer, w.dir) }},
		contestant{"mcporter", func() time.Duration {
			return w.run(want, "mcporter", "--config", "mcporter.json", "list", "files")
		}},
		contestant{"inspector", func() time.Duration {
			return w.run(want, "mcp-inspector", "--cli", filesystemServer, w.dir, "--method", "tools/list")
		}},
	)
}

// BenchmarkCall reads a file through server-filesystem. The targets are 1.15 for
// agt/bare, and 0.5 for agt/mcporter and agt/inspector.
func BenchmarkCall(b *testing.B) {
	const tool, want = "read_text_file", "A quokka."
	w := withFilesystemServer(b)
	w.write("note.txt", want)
	path := filepath.Join(w.dir, "note.txt")
	request := fmt.Sprintf(`"method":"tools/call","params":{"name":%q,"arguments":{"path":%q}}`, tool, path)
	race(b,
		contestant{"agt", func() time.Duration { return w.run(want, "agt", "mcp", "call", "files", tool, "path="+path) }},
		contestant{"bare", func() time.Duration { return askBare(w, request, want, filesystemServer, w.dir) }},
		contestant{"mcporter", func() time.Duration {
			return w.run(want, "mcporter", "--config", "mcporter.json", "call", "files."+tool, "path="+path)
		}},
		contestant{"inspector", func() time.Duration {
			return w.run(want, "mcp-inspector", "--cli", filesystemServer, w.dir,
				"--method", "tools/call", "--tool-name", tool, "--tool-arg", "path="+path)
		}},
	)
}

// BenchmarkSaveToProbed times a save of a server's code to its event, beside
// the server's own start. The target for extra-ms is 100.
func BenchmarkSaveToProbed(b *testing.B) {
	const want = "read_text_file"
	w := newWorkspace(b)
	saves := 0
	save := func() {
		saves++
		w.write("server.sh", fmt.Sprintf("exec %s . # save %d\n", filesystemServer, saves))
	}
	save()
	w.run("Created", "agt", "mcp", "create", "files", "--", "sh", "server.sh")
	_, await := w.watch("--follow", "files", "--no-sync")
	await(`"ready"`)
	await(want)
	var probed, bare []time.Duration
	for b.Loop() {
		time.Sleep(200 * time.Millisecond) // for the last probe's server to end
		bare = append(bare, askBare(w, listTools, want, "sh", "server.sh"))
		start := time.Now()
		save()
		await(`"reloaded"`)
		await(`"event":"probed","server":"files","ok":true`)
		probed = append(probed, time.Since(start))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(probed, 50), "probed-ms")
	b.ReportMetric(percentile(bare, 50), "bare-ms")
	b.ReportMetric(percentile(probed, 50)-percentile(bare, 50), "extra-ms")
}

const listTools = `"method":"tools/list"`

// askBare makes one request after the handshake. It stops the clock when the answer arrives, before the server has exited.
func askBare(w workspace, request, want string, argv ...string) time.Duration {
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
	ask(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bare","version":"1"}}}`)
	answer := ask(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" + `{"jsonrpc":"2.0","id":2,` + request + `}`)
	took := time.Since(start)
	check(b, cmp.Or(in.Close(), cmd.Wait()))
	if !strings.Contains(answer, want) {
		b.Fatalf("want %q in: %s", want, answer)
	}
	return took
}
