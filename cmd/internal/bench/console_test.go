//go:build bench && linux

package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"
)

// BenchmarkConsole compares each page in a project of 10,000 runs and 1,000 resources with that page in
// a new project, which has one run and one resource of each kind. The target is 3 for large/new.
// Times are the console's processor time. Some pages keep an answer for a few seconds, so first-ms is that of the large project's first request.
func BenchmarkConsole(b *testing.B) {
	large, fresh := openConsole(b, 1000, 10000), openConsole(b, 3, 1)
	for _, page := range []struct{ name, path string }{
		{"resources", "/resources"},
		{"agent", "/resources/agent/a0"},
		{"new-agent", "/resources/new/agent"},
		{"mcp", "/resources/mcp/s0"},
		{"server", "/servers/s0"},
		{"trust", "/trust"},
		{"changes", "/changes"},
		{"history", "/history"},
		{"tests", "/tests"},
		{"runs", "/runs"},
		{"runs-of-agent", "/runs?by=a0"},
		{"runs-with-no-match", "/runs?q=albatross"},
		{"run", "/runs/last"},
		{"approvals", "/approvals"},
		{"queue", "/queue"},
		{"memory", "/memory"},
		{"usage", "/usage"},
		{"search", "/search?q=ferry"},
		{"document", "/document?id=ferry.md"},
	} {
		b.Run(page.name, func(b *testing.B) {
			const requests = 5
			first := large.get(b, page.path, 1)
			race(b,
				contestant{"large", func() time.Duration { return large.get(b, page.path, requests) }},
				contestant{"new", func() time.Duration { return fresh.get(b, page.path, requests) }})
			b.ReportMetric(first.Seconds()*1000, "first-ms")
		})
	}
}

// console is a running `agt console`, and a client that has signed in.
type console struct {
	pid    int
	origin string
	client *http.Client
}

func openConsole(b *testing.B, resources, runs int) console {
	w := withResources(b, resources)
	w.write(".ctx/config.toml", "[models.default]\nprovider = 'extractive'\n[connectors.filesystem.docs]\ninclude_globs = ['*.md']\n")
	w.write(".ctx/agents/asker.toml", "[agent]\nname = 'asker'\ntools = ['search', 'get']\n[prompt]\nsystem = 'Help.'\n")
	w.write("ferry.md", "# The ferry\n\nThe ferry sails at noon.\n")
	w.run("", "sh", "-c", "git init -q && git add . && git -c gc.auto=0 commit -qm first")
	w.run("noon", "agt", "agent", "run", "asker", "When does the ferry sail?")
	copyRun(b, filepath.Join(w.dir, ".ctx", "data", "ctx.sqlite"), runs-1, resources*2/5)
	w.write(".ctx/agents/a0.toml", agentFile(0, "Changed"))

	cmd := w.command("agt", "console", "--no-open", "--no-worker", "--json")
	out, err := cmd.StdoutPipe()
	check(b, cmp.Or(err, cmd.Start()))
	b.Cleanup(func() { _ = cmd.Wait() })
	var printed struct{ URL string }
	check(b, json.NewDecoder(out).Decode(&printed))
	jar, err := cookiejar.New(nil)
	check(b, err)
	origin, token, _ := strings.Cut(printed.URL, "/?")
	c := console{cmd.Process.Pid, origin, &http.Client{Jar: jar}}
	c.get(b, "/?"+token, 1)
	return c
}

// copyRun adds copies of a journal's one run, ten minutes apart and of each agent in turn. Real runs would take minutes.
func copyRun(b *testing.B, journal string, copies, agents int) {
	conn, err := sqlite.OpenConn(journal, sqlite.OpenReadWrite)
	check(b, err)
	defer conn.Close()
	check(b, sqlitex.ExecuteScript(conn, fmt.Sprintf(`
		CREATE TEMP TABLE copies AS WITH RECURSIVE counter (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n < %d)
			SELECT lower(hex(randomblob(8))) AS copy, 'a' || (n %% %d) AS name, n * 600000000 AS age FROM counter WHERE n > 0;
		INSERT INTO events SELECT copy, seq, replace(event, '"asker"', '"' || name || '"') FROM copies, events;
		INSERT INTO turns SELECT copy, seq, taken - age, name, model, input_tokens, output_tokens, cost, priced FROM copies, turns;
		INSERT INTO runs SELECT copy, kind, name, NULL, schedule, status, reason, created - age, updated - age, epoch, events, cancel
			FROM copies, runs;`, copies, agents), nil))
}

// get returns the mean processor time that the console takes for a page.
func (c console) get(b *testing.B, path string, times int) time.Duration {
	before := processorTime(b, c.pid)
	for range times {
		response, err := c.client.Get(c.origin + path)
		check(b, err)
		body, err := io.ReadAll(response.Body)
		check(b, cmp.Or(err, response.Body.Close()))
		if response.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s\n%s", path, response.Status, body)
		}
	}
	return (processorTime(b, c.pid) - before) / time.Duration(times)
}
