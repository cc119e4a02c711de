package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// remedy names every step after which an agent could make a call unasked. A
// decision names one rule, which would leave the others to be found by trial.
func remedy(host Host, req Request) string {
	for _, ancestor := range req.Ancestors {
		for _, need := range req.Needs {
			if decision := byAncestor(ancestor, need); decision.Verdict != Allow {
				return fmt.Sprintf("every agent in the chain must allow %s: %s", need, decision.Why())
			}
		}
	}
	var steps, inAgent, leftOut, onHost []string
	for _, need := range req.Needs {
		switch byAgent(req.Agent, need).Verdict {
		case Deny:
			leftOut = append(leftOut, string(need))
			inAgent = append(inAgent, string(need))
		case Ask:
			inAgent = append(inAgent, string(need))
		}
		switch decision := byHost(host, need, req.Trusted); decision.Verdict {
		case Deny:
			return "only the host can change this: " + decision.Why()
		case Ask:
			onHost = append(onHost, string(need))
		}
	}
	update := "agt agent update " + req.Agent.Name
	if req.Agent.Origin.Layer == resources.LayerGlobal {
		update += " --global"
	}
	if layer := req.Agent.Origin.Layer.Shared(); layer != "" && len(inAgent) > 0 {
		return fmt.Sprintf("the agent is in the shared layer %q: copy its file to .ctx/agents, add `override = true`, and allow %s there",
			layer, strings.Join(inAgent, ", "))
	}
	if len(inAgent) > 0 {
		steps = append(steps, fmt.Sprintf("run `%s --allow %s`", update, strings.Join(inAgent, ",")))
	}
	if len(onHost) > 0 {
		root := append(slices.Clip(req.Ancestors), req.Agent)[0]
		steps = append(steps, fmt.Sprintf("start it with `agt agent run %s INPUT --allow %s`", root.Name, strings.Join(onHost, ",")))
	}
	unasked := "not to be asked, " + strings.Join(steps, ", and ")
	if len(leftOut) == 0 {
		return unasked
	}
	return fmt.Sprintf("to be asked each time, run `%s --require-approval %s`; %s", update, strings.Join(leftOut, ","), unasked)
}
