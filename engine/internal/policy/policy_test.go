package policy

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/agt/agt/resources"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

type capabilities = []resources.Capability

func agent(allow, ask capabilities) *resources.Agent {
	return &resources.Agent{Permissions: resources.Permissions{Allow: allow, RequireApproval: ask}}
}

func TestDecide(t *testing.T) {
	read, write := capabilities{resources.ReadOnly}, capabilities{resources.WorkspaceWrite}
	hostWith := func(p resources.Policy) Host { return Host{Policies: []*resources.Policy{&p}} }
	for name, tc := range map[string]struct {
		host     Host
		req      Request
		want     Verdict
		approved bool
	}{
		"reads run by default":         {req: Request{Needs: read, Agent: agent(read, nil)}, want: Allow},
		"writes ask by default":        {req: Request{Needs: write, Agent: agent(write, nil)}, want: Ask},
		"the agent leaves it out":      {host: Host{Grants: Grants{Allow: write}}, req: Request{Needs: write, Agent: agent(read, nil)}, want: Deny},
		"the agent asks":               {host: Host{Grants: Grants{Allow: write}}, req: Request{Needs: write, Agent: agent(nil, write)}, want: Ask},
		"the flag needs no trust":      {host: Host{Grants: Grants{Allow: write}}, req: Request{Needs: write, Agent: agent(write, nil)}, want: Allow},
		"the file needs trust":         {host: hostWith(resources.Policy{Allow: write}), req: Request{Needs: write}, want: Ask},
		"the file reaches the trusted": {host: hostWith(resources.Policy{Allow: write}), req: Request{Needs: write, Trusted: true}, want: Allow},
		"no needs":                     {want: Deny},
		"a denial beats the flag": {
			host: Host{Policies: []*resources.Policy{{Deny: write}}, Grants: Grants{Allow: write}}, req: Request{Needs: write}, want: Deny,
		},
		"a glob crosses a category": {
			host: Host{Grants: Grants{Approve: []string{"mcp.*"}}}, req: Request{Tool: "mcp.team/tracker.add", Needs: write}, want: Ask, approved: true,
		},
		"approve_tools needs trust": {
			host: hostWith(resources.Policy{ApproveTools: []string{"*"}}), req: Request{Tool: "notes.add", Needs: write}, want: Ask,
		},
	} {
		if got := Decide(tc.host, tc.req); got.Verdict != tc.want || (got.ApprovedBy != "") != tc.approved || got.Rule == "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func drawCapabilities(t *rapid.T, least int) capabilities {
	return rapid.SliceOfN(rapid.SampledFrom(resources.Capabilities()), least, 4).Draw(t, "capabilities")
}

func draw(t *rapid.T) (Host, Request) {
	globs := rapid.SliceOfN(rapid.SampledFrom([]string{"*", "a.*", "b"}), 0, 1)
	host := Host{
		Policies: []*resources.Policy{{
			Allow: drawCapabilities(t, 0), RequireApproval: drawCapabilities(t, 0), Deny: drawCapabilities(t, 0),
			ApproveTools: globs.Draw(t, "approve_tools"),
		}},
		Grants: Grants{Allow: drawCapabilities(t, 0), Approve: globs.Draw(t, "approve")},
	}
	return host, Request{
		Tool: "a.b", Needs: drawCapabilities(t, 1), Trusted: rapid.Bool().Draw(t, "trusted"),
		Agent: agent(drawCapabilities(t, 0), drawCapabilities(t, 0)),
	}
}

func TestNoAgentWidensTheHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, req := draw(t)
		with := Decide(host, req)
		req.Agent = nil
		if without := Decide(host, req); with.Verdict.strictness() < without.Verdict.strictness() {
			t.Fatalf("the host says %+v, but with the agent it is %+v", without, with)
		}
	})
}

func TestNoHostWidensTheAgent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, req := draw(t)
		verdict, permissions := Decide(host, req).Verdict, req.Agent.Permissions
		for _, need := range req.Needs {
			allowed, asked := slices.Contains(permissions.Allow, need), slices.Contains(permissions.RequireApproval, need)
			if (asked && verdict == Allow) || (!allowed && !asked && verdict != Deny) {
				t.Fatalf("%s is %s under %+v", need, verdict, permissions)
			}
		}
	})
}

func TestADelegatedCallIsAsStrictAsForTheStrictestAgent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, req := draw(t)
		strictest := Decide(host, req).Verdict.strictness()
		for range rapid.IntRange(1, resources.MaxDelegationDepth).Draw(t, "depth") {
			alone := Request{Tool: req.Tool, Needs: req.Needs, Trusted: req.Trusted, Agent: agent(drawCapabilities(t, 0), drawCapabilities(t, 0))}
			strictest = max(strictest, Decide(host, alone).Verdict.strictness())
			req.Ancestors = append(req.Ancestors, alone.Agent)
		}
		if d := Decide(host, req); d.Verdict.strictness() != strictest {
			t.Fatalf("the chain gets %+v, and its strictest agent alone has strictness %d", d, strictest)
		}
	})
}

func TestAnotherNeedNeverLoosens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, req := draw(t)
		before := Decide(host, req)
		req.Needs = append(req.Needs, drawCapabilities(t, 1)...)
		if after := Decide(host, req); after.Verdict.strictness() < before.Verdict.strictness() {
			t.Fatalf("%+v became %+v", before, after)
		}
	})
}

func TestUntrustedFilesGetOnlyReadsAndFlags(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, req := draw(t)
		host.Grants, req.Trusted = Grants{}, false
		// To delegate is to do nothing yet: each call of the child is decided by itself.
		doing := slices.DeleteFunc(slices.Clone(req.Needs), func(c resources.Capability) bool { return c == resources.AgentDelegate })
		if d := Decide(host, req); d.ApprovedBy != "" || (d.Verdict == Allow && !ReadOnly(doing)) {
			t.Fatalf("%v got %+v", req.Needs, d)
		}
	})
}
