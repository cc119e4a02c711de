package console

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/agt/agt/resources"
)

// sandboxRule is one list of [agent.sandbox], as the agent form shows it.
type sandboxRule struct {
	Key, Label, Example string
	Entries             []string
}

func sandboxRules(sandbox *resources.Sandbox) []sandboxRule {
	sandbox = cmp.Or(sandbox, &resources.Sandbox{})
	return []sandboxRule{
		{"write", "Writes", "A folder; . is the whole project", sandbox.Write},
		{"read", "Also reads", "Such as ~/go/pkg/mod", sandbox.Read},
		{"network", "Reaches hosts", "Such as example.com:443", sandbox.Network},
		{"env", "Gets variables", "Such as GOFLAGS", sandbox.Env},
	}
}

// SandboxRules returns the lists of the agent's sandbox, empty ones too.
func (f *agentForm) SandboxRules() []sandboxRule { return sandboxRules(f.Sandbox) }

// submittedSandbox returns nil if every list is empty.
func submittedSandbox(r *http.Request) *resources.Sandbox {
	list := func(key string) []string { return entries(field(r, "sandbox_"+key), "\n") }
	sandbox := &resources.Sandbox{Write: list("write"), Read: list("read"), Network: list("network"), Env: list("env")}
	if len(sandbox.Write)+len(sandbox.Read)+len(sandbox.Network)+len(sandbox.Env) == 0 {
		return nil
	}
	return sandbox
}

func sandboxEdits(was, now *resources.Sandbox) (edits []resources.Edit) {
	before := sandboxRules(was)
	for i, rule := range sandboxRules(now) {
		edits = append(edits, listEdits(before[i].Entries, rule.Entries, "agent", "sandbox", rule.Key)...)
	}
	return edits
}

// entries splits a field into its parts that are not blank.
func entries(text, separator string) (parts []string) {
	for part := range strings.SplitSeq(text, separator) {
		part = strings.TrimSpace(part)
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
