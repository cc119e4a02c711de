package cli

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

// serveOtherModel is `model_at VARIABLE TURN…`: it serves a further scripted model, whose address it puts in the variable.
func serveOtherModel(ts *testscript.TestScript, _ bool, args []string) {
	var turns []enginetest.Turn
	for _, arg := range args[1:] {
		turns = append(turns, parseTurn(ts, arg))
	}
	server := httptest.NewServer(enginetest.Script(turns...))
	ts.Defer(func() { server.CloseClientConnections(); server.Close() })
	ts.Setenv(args[0], server.URL+"/v1")
}

// newTeamSandbox makes a project in which each run plays the script that its input names, as "task-NAME".
func newTeamSandbox(t *testing.T, scripts map[string][]enginetest.Turn, config string, files map[string]string) sandbox {
	task := regexp.MustCompile(`task-(\w+)`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		// A request that a kill has cut short may name none.
		if name := task.FindSubmatch(body); name != nil {
			enginetest.Script(scripts[string(name[1])]...).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	s := sandbox{t: t, dir: t.TempDir(), home: t.TempDir()}
	s.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'scripted'\nbase_url = '%s/v1'\n%s", server.URL, config))
	for name, text := range files {
		s.write(name, text)
	}
	return s
}

func handOver(agent, task string) enginetest.Turn {
	return enginetest.Call("agent.invoke", fmt.Sprintf(`{"agent":%q,"input":"task-%s"}`, agent, task))
}

func leadFile(name string, delegates ...string) string {
	return fmt.Sprintf(`[agent]
name = %q
tools = ["agent.invoke"]
execution.max_turns = 100
delegation.allow = ["%s"]
permissions.allow = ["read_only", "workspace_write", "external_side_effect", "agent_delegate"]
[prompt]
system = "Lead."
`, name, strings.Join(delegates, `", "`))
}

// Each of the worker's places holds a lead, so a child that needed a place of its own would never run.
func TestWorkersRunTreesAndWaitForTheirApprovals(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			config := ""
			if database == "postgres" {
				if os.Getenv("AGT_TEST_POSTGRES") == "" {
					t.Skip("needs PostgreSQL: export AGT_TEST_POSTGRES=$(.ci/postgres start)")
				}
				config = fmt.Sprintf("[db]\nurl_env = 'AGT_TEST_POSTGRES'\nproject = 'trees_%s'\n", strings.ToLower(rand.Text()[:10]))
			}
			look := handOver("reader", "look")
			s := newTeamSandbox(t, map[string][]enginetest.Turn{
				"lead":  {enginetest.Calls(look, look, look, look, handOver("writer", "write")), enginetest.Say("Led.")},
				"look":  {enginetest.Say("Seen.")},
				"write": {enginetest.Call("workspace.patch", `{"path":"log.txt","old_text":"END","new_text":"<w>END"}`), enginetest.Echo()},
			}, config, map[string]string{
				".ctx/agents/lead.toml":   leadFile("lead", "reader", "writer"),
				".ctx/agents/reader.toml": "[agent]\nname = 'reader'\n[prompt]\nsystem = 'Read.'\n",
				".ctx/agents/writer.toml": "[agent]\nname = 'writer'\ntools = ['workspace.patch']\npermissions.allow = ['workspace_write']\n[prompt]\nsystem = 'Write.'\n",
				"log.txt":                 "END",
			})
			const leads = 4
			s.json(new(any), "trust", "--yes")
			for range leads {
				s.json(new(any), "agent", "enqueue", "lead", "task-lead")
			}
			var counts struct{ Completed, Waiting int }
			if s.json(&counts, "worker", "--drain", "--concurrency", "2"); counts.Waiting != leads {
				t.Fatalf("the first worker ended with %+v", counts)
			}
			var asked struct{ Approvals []engine.Approval }
			s.json(&asked, "approval", "list")
			s.json(new(any), "approval", "approve", asked.Approvals[0].ID)
			// The other three are not due, so the worker does not take them up.
			if s.json(&counts, "worker", "--drain", "--concurrency", "2"); counts.Completed != 1 || counts.Waiting != 0 {
				t.Fatalf("the second worker ended with %+v", counts)
			}
			var history struct{ Runs []*engine.Run }
			s.json(&history, "agent", "history", "--limit", "0")
			if len(history.Runs) != 6*leads || len(asked.Approvals) != leads || s.read("log.txt") != "<w>END" {
				t.Errorf("%d runs asked %d times, and wrote %q", len(history.Runs), len(asked.Approvals), s.read("log.txt"))
			}
		})
	}
}
