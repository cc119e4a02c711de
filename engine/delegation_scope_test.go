package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/resources"
)

const allPermissions = "allow = ['read_only', 'workspace_write', 'process_execute', 'network', 'external_side_effect', 'agent_delegate']"

func TestWhatALeadsToolsLeaveOfAChilds(t *testing.T) {
	bindings := map[string]string{
		"docs.read":   "builtin.scoped_file_read'\n[restrictions]\npaths = ['docs']",
		"api.read":    "builtin.scoped_file_read'\n[config]\nroot = 'docs/api'",
		"src.read":    "builtin.scoped_file_read'\n[restrictions]\npaths = ['src']",
		"docs.write":  "builtin.scoped_file_write'\n[restrictions]\npaths = ['docs/**']",
		"wiki.search": "builtin.retrieval.search'\n[restrictions]\nsources = ['filesystem:wiki']",
		"mail.search": "builtin.retrieval.search'\n[config]\nsource = 'filesystem:mail'",
		"unit":        "builtin.process_exec'\n[fixed]\nargv = ['go', 'test']",
	}
	for _, c := range []struct{ lead, child, want string }{
		{"", "workspace.read", "all"},
		{"docs.read", "workspace.read", "docs"},
		{"docs.read src.read", "workspace.list", "docs, src"},
		{"docs.read workspace.read", "workspace.list", "all"},
		{"api.read", "docs.read", "docs/api"},
		{"docs.read", "src.read", "denied"},
		{"docs.read", "search", "docs"},
		{"docs.read", "workspace.write", "docs"},
		{"docs.read", "shell", "denied"},
		{"docs.read process.exec", "workspace.read", "docs"},
		{"docs.write", "workspace.read", "all"},
		{"docs.write workspace.read", "workspace.move", "docs/**"},
		{"docs.write", "shell", "writes docs and reaches no host"},
		{"docs.write", "process.exec", "denied"},
		{"wiki.search", "get", "filesystem:wiki"},
		{"wiki.search", "mail.search", "denied"},
		{"", "process.exec", "all"},
		{"unit", "unit", "all"},
		{"unit", "process.exec", "denied"},
		{"shell", "process.exec", "denied"},
		{"shell", "shell", "writes nothing and reaches no host"},
		{"process.exec", "unit", "all"},
	} {
		f := newTeam(t, team{
			"tester": {tools: strings.Fields(c.lead), delegates: []string{"child"}, permissions: allPermissions},
			"child":  {tools: []string{c.child}, permissions: allPermissions, extra: "[agent.sandbox]\nwrite = ['.']"},
		})
		f.write(".ctx/config.toml", f.read(".ctx/config.toml")+"[connectors.filesystem.wiki]\nroot = '.'\n[connectors.filesystem.mail]\nroot = '.'\n")
		for name, rest := range bindings {
			f.write(".ctx/tools/"+strings.ReplaceAll(name, ".", "-")+".toml", fmt.Sprintf("[tool]\nname = %q\nimplementation = '%s\n", name, rest))
		}
		f.Reload()
		delegates, err := f.Tools().Delegates("tester")
		must(t, err)
		info := delegates[0].Tools[0]
		got := cmp.Or(strings.Join(slices.Concat(info.Sources, info.Paths), ", "), "all")
		if info.Sandbox != nil {
			got = info.Sandbox.String()
		}
		if info.Verdict == "deny" {
			got = "denied"
		}
		if got != c.want {
			t.Errorf("under a lead with %q, %s has %q, want %q", c.lead, c.child, got, c.want)
		}
	}
}

func TestAChildsSandboxAllowsExactlyWhatAllInItsChainDo(t *testing.T) {
	t.Parallel()
	// Each entry maps to the entries that it includes, beside itself.
	rules := map[string]map[string][]string{
		"write":   {".": {"docs", "docs/api", "src"}, "docs": {"docs/api"}, "docs/api": nil, "src": nil},
		"read":    {"~/go": {"~/go/pkg"}, "~/go/pkg": nil, "~/.cache": nil},
		"network": {"*.example.com": {"api.example.com", "api.example.com:443"}, "api.example.com": {"api.example.com:443"}, "api.example.com:443": nil},
		"env":     {"CI": nil, "LANGUAGE": nil},
	}
	allows := func(box *resources.Sandbox, key, entry string) bool {
		list := map[string][]string{"write": box.Write, "read": box.Read, "network": box.Network, "env": box.Env}[key]
		return slices.ContainsFunc(list, func(outer string) bool { return outer == entry || slices.Contains(rules[key][outer], entry) })
	}
	random := rand.New(rand.NewPCG(20, 7))
	names := []string{"tester", "middle", "leaf"}
	for range 30 {
		members := team{}
		for i, name := range names {
			m := member{tools: []string{"shell"}, permissions: allPermissions, extra: "[agent.sandbox]\n"}
			for _, key := range slices.Sorted(maps.Keys(rules)) {
				entries := slices.DeleteFunc(slices.Sorted(maps.Keys(rules[key])), func(string) bool { return random.IntN(2) == 0 })
				m.extra += key + " = " + tomlList(entries) + "\n"
			}
			if i+1 < len(names) {
				m.delegates = names[i+1 : i+2]
			}
			members[name] = m
		}
		f := newTeam(t, members)
		delegates, err := f.Tools().Delegates("tester")
		must(t, err)
		held := delegates[1].Tools[0].Sandbox
		for key, entries := range rules {
			for entry := range entries {
				all := !slices.ContainsFunc(names, func(name string) bool { return !allows(f.Snapshot().Agents[name].Sandbox, key, entry) })
				if allows(held, key, entry) != all {
					t.Fatalf("the leaf's sandbox %s, but whether all may %s %s is %v: %v", held, key, entry, all, members)
				}
			}
		}
	}
}

func TestPolicyReachesAChildOnlyThroughTrustedAgents(t *testing.T) {
	f := newTeam(t, team{"tester": leadOf("writer"), "writer": callerOf("workspace.create", `{"path":"new.txt","text":"x"}`)})
	policy := filepath.Join(f.Snapshot().Project.GlobalDir, "policy.toml")
	must(t, os.WriteFile(policy, []byte("allow = ['workspace_write']\n"), 0o600))
	for _, step := range []struct {
		trusted string
		want    engine.CallStatus
	}{{"agent/writer", engine.CallDenied}, {"agent/tester", engine.CallCompleted}} {
		_, untrusted, err := f.Trust().List()
		must(t, err)
		must(t, f.Trust().Grant(t.Context(), slices.DeleteFunc(untrusted, func(item *engine.TrustItem) bool { return item.ID != step.trusted })))
		if call := f.start(engine.RunOptions{}).Children[0].Calls[0]; call.Status != step.want {
			t.Errorf("once %s is trusted, the child's call is %s: %s", step.trusted, call.Status, call.Rule)
		}
	}
	f.write(".ctx/agents/tester.toml", leadOf("writer", "other").file("tester"))
	must(t, os.Remove(filepath.Join(f.dir, "new.txt")))
	f.write(".ctx/agents/other.toml", member{}.file("other"))
	f.Reload()
	if call := f.start(engine.RunOptions{}).Children[0].Calls[0]; call.Status != engine.CallDenied {
		t.Errorf("the lead is still trusted with another list of delegates: the child's call is %s", call.Status)
	}
}

func TestARootNeedsTheTrustOfItsTreeAtItsStart(t *testing.T) {
	f := newTeam(t, team{"tester": leadOf("middle"), "middle": leadOf("leaf"), "leaf": {tools: []string{"shell"}}})
	_, err := f.Runs().Start(t.Context(), "tester", "go", engine.RunOptions{})
	for _, name := range []string{"tester", "middle", "leaf"} {
		if resources.CodeOf(err) != resources.CodeUntrusted || strings.Count(err.Error(), "agent/"+name) != 1 {
			t.Errorf("the error should name agent %s once: %v", name, err)
		}
	}
}

func TestAClientCannotDelegate(t *testing.T) {
	f := newTeam(t, team{"tester": leadOf("child"), "child": {model: enginetest.Script(enginetest.Say("ran"))}})
	box, err := f.Tools().Open(t.Context(), "tester", engine.CallOptions{})
	must(t, err)
	defer box.Close()
	_, err = box.Call(t.Context(), "agent.invoke", []byte(`{"agent":"child","input":"go"}`))
	if resources.CodeOf(err) != resources.CodeUsage || len(box.List()) != 0 {
		t.Errorf("a client is offered %v, and its call gives %v", box.List(), err)
	}
}
