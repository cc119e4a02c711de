//go:build interop && linux

package mcpinterop

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine/model"
)

// scenarios leaves out the extensions that agt does not have: enterprise
// authorization, DPoP, workload identity, and skills served over MCP.
const scenarios = `initialize tools_call sse-retry request-metadata http-standard-headers http-custom-headers
	http-invalid-tool-headers json-schema-ref-no-deref json-schema-2020-12-preservation
	auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3 auth/basic-cimd
	auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
	auth/scope-step-up auth/scope-retry-limit auth/token-endpoint-auth-basic auth/token-endpoint-auth-post
	auth/token-endpoint-auth-none auth/pre-registration auth/2025-03-26-oauth-metadata-backcompat
	auth/2025-03-26-oauth-endpoint-fallback auth/resource-mismatch auth/offline-access-scope
	auth/offline-access-not-supported auth/authorization-server-migration auth/iss-supported
	auth/iss-not-advertised auth/iss-supported-missing auth/iss-wrong-issuer auth/iss-unexpected
	auth/iss-normalized auth/metadata-issuer-mismatch auth/client-credentials-basic auth/client-credentials-jwt
	elicitation-sep1034-client-defaults sep-2322-client-request-state`

func TestInteropConformance(t *testing.T) {
	suite := prepare(t, "conformance")
	if !isolated(t) {
		return
	}
	self, err := os.Executable()
	check(t, err)
	for scenario := range strings.FieldsSeq(scenarios) {
		t.Run(scenario, func(t *testing.T) {
			if scenario != "sse-retry" { // which measures time
				t.Parallel()
			}
			cmd := exec.Command(suite, "client", "--command", self, "--scenario", scenario, "--timeout", "90000")
			cmd.Dir = t.TempDir()
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "OVERALL: PASSED") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// given is what the suite tells the client beside the URL.
type given struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	PrivateKey   string `json:"private_key_pem"`
	ToolCalls    []call
}

// playScenario is the client that the suite runs: it types what a person would.
func playScenario(url string) error {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	var context given
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &context); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	entry := map[string]any{"url": url}
	machine := strings.HasPrefix(scenario, "auth/client-credentials")
	if machine {
		entry["oauth"] = clientCredentials(context)
	}
	p, err := newProject(dir, entry)
	if err != nil {
		return err
	}
	if machine {
		_, err := p.agt("mcp", "call", "s", "test-tool")
		return err
	}
	if strings.HasPrefix(scenario, "auth/") {
		return p.playAuth(scenario, context)
	}
	found, err := p.probe()
	calls := context.ToolCalls
	switch scenario {
	case "initialize", "request-metadata":
		return err
	case "json-schema-ref-no-deref":
		if !strings.Contains(strings.Join(found.Warnings, ""), "withheld") {
			return fmt.Errorf("no tool was withheld: %w", err)
		}
		return nil
	case "http-custom-headers":
		// One call gives null for a boolean, which agt refuses to send. The scenario takes leaving it out as the same.
		for i, c := range calls {
			calls[i].Arguments = bytes.ReplaceAll(c.Arguments, []byte(`,"verbose":null`), nil)
		}
	case "tools_call":
		calls = []call{{"add_numbers", []byte(`{"a":2,"b":3}`)}}
	case "json-schema-2020-12-preservation":
		calls = []call{{found.Tools[1].Name, fmt.Appendf(nil, `{"schema":%s}`, found.Tools[0].InputSchema)}}
	case "http-invalid-tool-headers":
		for _, t := range found.Tools {
			calls = append(calls, call{t.Name, []byte(`{"region":"us-west1"}`)})
		}
	case "elicitation-sep1034-client-defaults":
		// Enter takes a field's default.
		dialogue := slices.Concat([]string{"Answer it?", "y"}, slices.Repeat([]string{"): ", ""}, 5), []string{"Send it?", "y"})
		_, err := p.converse(dialogue, "mcp", "call", "s", found.Tools[0].Name)
		return err
	case "sep-2322-client-request-state":
		for _, t := range found.Tools {
			calls = append(calls, call{t.Name, []byte(`{}`)})
		}
	case "http-standard-headers":
		_, readErr := p.agt("mcp", "read", "s", found.Resources[0].URI)
		_, promptErr := p.agt("mcp", "prompt", "s", found.Prompts[0].Name)
		_, err = p.run(call{found.Tools[0].Name, []byte(`{}`)})
		return errors.Join(readErr, promptErr, err)
	case "sse-retry":
		calls = []call{{found.Tools[0].Name, []byte(`{}`)}}
	}
	_, err = p.run(calls...)
	return err
}

// clientCredentials puts the suite's secret or key in a variable, and returns the oauth settings that name it.
func clientCredentials(context given) map[string]string {
	_ = os.Setenv("CREDENTIAL", cmp.Or(context.PrivateKey, context.ClientSecret))
	key := "client_secret_env_var"
	if context.PrivateKey != "" {
		key = "private_key_env_var"
	}
	return map[string]string{"client_id": context.ClientID, key: "CREDENTIAL"}
}

// playAuth logs in and calls a tool, and logs in again if agt says to.
func (p project) playAuth(scenario string, context given) error {
	args := []string{"mcp", "login", "s", "--trust", "--no-open"}
	if scenario == "auth/basic-cimd" {
		context.ClientID = "https://conformance-test.local/client-metadata.json"
	}
	if context.ClientID != "" {
		args = append(args, "--client-id", context.ClientID)
	}
	if context.ClientSecret != "" {
		_ = os.Setenv("CLIENT_SECRET", context.ClientSecret)
		args = append(args, "--client-secret-env", "CLIENT_SECRET")
	}
	var err error
	for range 2 {
		if err := p.browse(args); err != nil {
			return err
		}
		var told []model.Result
		if told, err = p.run(call{"test-tool", []byte(`{}`)}); err == nil && told[0].Text != "test" {
			err = errors.New(told[0].Text)
		}
		if err == nil || !strings.Contains(err.Error(), "agt mcp login") {
			break
		}
	}
	return err
}

// browse runs agt, and opens each page that it prints on a line of its own.
func (p project) browse(args []string) error {
	cmd := p.command(args...)
	stderr, err := cmd.StderrPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(os.Stderr, lines.Text())
		if page := strings.TrimSpace(lines.Text()); strings.HasPrefix(page, "http://") {
			if resp, err := http.Get(page); err == nil {
				_ = resp.Body.Close()
			}
		}
	}
	return cmd.Wait()
}
