package toolset

import (
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// orderedOutputBytes lets a person see the whole of a result, where a model would get its start.
const orderedOutputBytes = 16 << 20

// Order serves one tool of a server that the host has started by its own order.
// That order is the approval, so only a denial in the host's policy stops a call.
func (h *Host) Order(snapshot *layering.Snapshot, server *resources.Server, impl tool.Tool, caller Caller) (*Served, error) {
	scope, err := h.Named(snapshot, nil, policy.Grants{})
	if err != nil {
		return nil, err
	}
	decision := policy.Decide(scope.Policy, policy.Request{Tool: impl.Name, Needs: impl.Needs, Trusted: true})
	if decision.Verdict == policy.Ask {
		decision.ApprovedBy = "the host's own order"
	}
	unbounded := &resources.Binding{Restrictions: resources.Restrictions{MaxOutputBytes: orderedOutputBytes}}
	bound := gate.Bind(impl, layering.Tool{Name: impl.Name, Server: server, Binding: unbounded}, false, decision)
	return &Served{caller: caller, scope: scope, set: Set{Tools: gate.Tools{bound}}}, nil
}
