package gate

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// passage is one call on its way from a request to its start.
type passage struct {
	gate *Gate
	tool *Tool
	req  Request

	// The steps fill these in.
	call     tool.Call
	standing Standing
	decision *policy.Decision
	approval string
}

// step takes a call further. It returns an outcome if the call ends there, without running.
type step func(context.Context) (ended *Outcome, err error)

func (p *passage) validate(context.Context) (*Outcome, error) {
	var err error
	p.call, err = p.tool.prepare(p.req.Arguments)
	if err != nil {
		return invalidArguments("invalid arguments for %s: %v", p.tool.Name, err), nil
	}
	return nil, nil
}

func invalidArguments(format string, args ...any) *Outcome {
	return new(failure(journal.CallFailed, resources.CodeInvalidArguments, "", format, args...))
}

// decide applies the policy and the trust of this moment.
func (p *passage) decide(context.Context) (*Outcome, error) {
	p.standing = p.tool.standing(p.call)
	if outcome, barred := p.standing.bars(p.tool); barred {
		p.decision = new(p.standing.Decision)
		return &outcome, nil
	}
	if p.gate.Served == "" && p.tool.HasSideEffects() && strings.Contains(p.req.Arguments, secret.Mask) {
		const why = "%s was not run: its arguments hold a credential or its mask, %s, and would not take effect as meant"
		return invalidArguments(why, p.tool.Name, secret.Mask), nil
	}
	p.decision = new(p.standing.Decision)
	p.call.Trusted = p.standing.Trusted
	if outcome, answered := p.gate.askStandIn(p.tool, p.req, p.call, *p.decision); answered {
		return &outcome, nil
	}
	return nil, nil
}

// heedDenial ends a call that a person has denied, whatever was granted since.
func (p *passage) heedDenial(ctx context.Context) (*Outcome, error) {
	if p.req.Asked == "" {
		return nil, nil
	}
	earlier, err := p.gate.Owner.Journal().Approval(ctx, p.req.Asked)
	if err != nil || earlier.State != journal.Denied {
		return nil, err
	}
	return new(notApproved(p.tool, *p.decision, earlier)), nil
}

// preview lets the tool say what the call would do, or refuse it before anyone is asked.
func (p *passage) preview(ctx context.Context) (*Outcome, error) {
	p.call.Agent = p.gate.Owner.Agent
	p.call.Seen = p.req.Seen
	p.call.ForModel = p.gate.Served == ""
	if p.tool.impl.Preview != nil {
		preview, err := recovered(ctx, p.tool.impl.Preview, p.call)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return new(toolFailure(err)), nil
		}
		p.call.Previewed = preview
	}
	*p.decision = settle(*p.decision, p.req, p.call.Previewed)
	return nil, nil
}

const ruleNeedsPerson = "this change always needs a person"

// settle adjusts the policy's decision on the tool by what is known only of this one call.
func settle(decision policy.Decision, req Request, preview tool.Preview) policy.Decision {
	if preview.NeedsPerson {
		decision = policy.Decision{Verdict: policy.Ask, Rule: ruleNeedsPerson}
	} else if decision.Verdict == policy.Ask && decision.ApprovedBy == "" {
		decision.ApprovedBy = req.ApprovedBy
	}
	if decision.Verdict == policy.Ask && req.Retry {
		decision.ApprovedBy = "resolve --outcome retry"
	}
	return decision
}

// approve gets a person's approval, if the call needs one.
func (p *passage) approve(ctx context.Context) (*Outcome, error) {
	if p.decision.Verdict != policy.Ask || p.decision.ApprovedBy != "" {
		return nil, nil
	}
	approval, err := p.gate.approve(ctx, p.tool, p.req, p.call, p.standing.Programs, *p.decision)
	if err != nil {
		return nil, err
	}
	if approval.State != journal.Approved {
		return new(notApproved(p.tool, *p.decision, approval)), nil
	}
	// A person may take hours, in which the host or the files can change.
	latest := p.tool.standing(p.call)
	if outcome, barred := latest.barsSince(p.standing, p.tool); barred {
		p.req.Asked = approval.ID
		p.decision = &latest.Decision
		return &outcome, nil
	}
	p.call.Trusted = latest.Trusted
	p.call.Shown = true
	p.approval = approval.ID
	p.decision.ApprovedBy = "approval " + approval.ID
	return nil, nil
}

// recordIntent journals that the call starts, and uses up its approval in the same transaction.
func (p *passage) recordIntent(ctx context.Context) (*Outcome, error) {
	if err := cmp.Or(context.Cause(ctx), p.gate.withdraw(ctx, p.req, p.approval)); err != nil {
		return nil, err
	}
	err := p.gate.Owner.Append(ctx, journal.Event{
		Type:        journal.EventCallStarted,
		Call:        p.req.ID,
		Decision:    p.decision,
		Approval:    p.approval,
		SideEffects: p.tool.HasSideEffects(),
		Edits:       p.call.Previewed.Edits,
	})
	if errors.Is(err, journal.ErrApprovalSpent) {
		return new(denial(p.tool.Name+" was not run", err.Error(), "")), nil
	}
	p.req.Asked = ""
	return nil, err
}
