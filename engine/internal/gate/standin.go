package gate

import (
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
)

// StandIn answers for tools in a test. It gets each call whose arguments are valid
// and that the policy does not deny. If it gives an outcome, the tool is not
// previewed, approved or run. Calls may reach it concurrently.
type StandIn func(t *Tool, req Request, decision policy.Decision) (outcome Outcome, answered bool)

func (g *Gate) askStandIn(t *Tool, req Request, call tool.Call, decision policy.Decision) (Outcome, bool) {
	if g.StandIn == nil {
		return Outcome{}, false
	}
	outcome, answered := g.StandIn(t, req, decision)
	outcome.Result = g.bound(outcome.Result, call.Restrictions.MaxOutputBytes)
	return outcome, answered
}

// NeededPerson reports whether a decision asked for approval because of what its call would change.
func NeededPerson(decision policy.Decision) bool { return decision.Rule == ruleNeedsPerson }
