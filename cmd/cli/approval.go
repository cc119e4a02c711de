package cli

import (
	"cmp"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type approvalCmd struct {
	List    approvalListCmd    `cmd:"" help:"List the calls that wait, with their full arguments." example:"agt approval list"`
	Approve approvalApproveCmd `cmd:"" help:"Let one call run, once." example:"agt approval approve 9c1e"`
	Deny    approvalDenyCmd    `cmd:"" help:"Refuse a call. Its run goes on without it." example:"agt approval deny 9c1e --reason 'Change the test, not the code.'"`
}

type approvalListCmd struct{}

func (approvalListCmd) Run(a *app, e *engine.Engine) error {
	approvals, err := e.Approvals().List(a.ctx)
	if err != nil {
		return err
	}
	return a.print(map[string][]engine.Approval{"approvals": approvals}, func(p *render.Printer) {
		if len(approvals) == 0 {
			a.err.Line("No call waits for approval.")
		}
		for _, approval := range approvals {
			printApproval(p, approval)
		}
	})
}

type approvalArg struct {
	ID string `arg:"" predictor:"approval" help:"An approval's id, or the start of it."`
}

func printDecided(a *app, e *engine.Engine, approval engine.Approval) error {
	return a.print(approval, func(p *render.Printer) {
		p.Line("%s %s %s", p.Status(approval.State), approval.Tool, render.Brief(string(approval.Arguments), 100))
		run, _, err := e.Runs().Get(a.ctx, cmp.Or(approval.Root, approval.Run))
		if err == nil && run.NeedsResume() {
			a.err.Hint("go on with `agt agent resume " + run.ID + "`")
		}
	})
}

type approvalApproveCmd struct{ approvalArg }

func (c approvalApproveCmd) Run(a *app, e *engine.Engine) error {
	approval, err := e.Approvals().Decide(a.ctx, c.ID, true)
	if err != nil {
		return err
	}
	return printDecided(a, e, approval)
}

type approvalDenyCmd struct {
	approvalArg
	Reason string `placeholder:"TEXT" help:"Tell the model why, or what to do instead."`
}

func (c approvalDenyCmd) Run(a *app, e *engine.Engine) error {
	approval, err := e.Approvals().Deny(a.ctx, c.ID, c.Reason)
	if err != nil {
		return err
	}
	return printDecided(a, e, approval)
}
