package policy

import (
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestTheAgentIsNamedWhereNoFlagWouldHelp(t *testing.T) {
	needs := []resources.Capability{resources.Network, resources.ExternalSideEffect}
	agent := &resources.Agent{Name: "a", Permissions: resources.Permissions{Allow: needs[:1], RequireApproval: needs[1:]}}
	decision := Decide(Host{}, Request{Needs: needs, Agent: agent})
	const want = "not to be asked, run `agt agent update a --allow external_side_effect`, " +
		"and start it with `agt agent run a INPUT --allow network,external_side_effect`"
	if !strings.HasPrefix(decision.Rule, "the agent requires") || decision.Remedy != want {
		t.Errorf("got %+v", decision)
	}
	host := Host{Policies: []*resources.Policy{{Deny: needs[:1]}}}
	if decision := Decide(host, Request{Needs: needs, Agent: agent}); strings.Contains(decision.Remedy, "agt agent") {
		t.Errorf("no command overrides the host's deny, but got %+v", decision)
	}
}
