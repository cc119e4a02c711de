package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// grantFlags are what the host gives beyond its policy.
type grantFlags struct {
	Allow   []resources.Capability `placeholder:"CAP" enum:"read_only,workspace_write,process_execute,network,external_side_effect,resource_management" help:"Allow a capability beyond host policy. An agent's own permissions still apply."`
	Approve []string               `placeholder:"GLOB" sep:"none" help:"Approve ahead the calls of the tools that match."`
}

func (f grantFlags) grants() engine.CallOptions {
	return engine.CallOptions{Allow: f.Allow, Approve: f.Approve}
}

// callFlags also say how a person is asked for more.
type callFlags struct {
	grantFlags
	OnApproval     string `placeholder:"MODE" help:"When a call needs a person: ask (default on a terminal), deny (default elsewhere), wait (for another process to decide) or park (exit 3, to resume later)."`
	NonInteractive bool   `help:"Never prompt: calls that need a person are denied."`
	ApprovalTTL    age    `placeholder:"AGE" help:"How long a request for approval lasts (default 1d)."`
}

func (f callFlags) options(a *app) (engine.CallOptions, error) {
	options := f.grants()
	options.OnApproval, options.ApprovalLifetime = f.OnApproval, time.Duration(f.ApprovalTTL)
	options.Announce = func(approval engine.Approval) {
		printApproval(a.err, approval)
		a.err.Line("waiting for `agt approval approve %s` (or deny)", approval.ID)
	}
	if f.NonInteractive {
		a.person = nil
		if options.OnApproval = cmp.Or(f.OnApproval, "deny"); f.OnApproval == "ask" {
			return options, usage("--non-interactive and --on-approval ask do not go together")
		}
	}
	if a.person != nil {
		options.Prompt = a.promptApproval
	}
	return options, nil
}

func (a *app) promptApproval(ctx context.Context, approval engine.Approval) engine.Answer {
	printApproval(a.err, approval)
	question := "Run it? [y]es, [N]o, [a]lways for this tool in this run:"
	if approval.NeedsPerson {
		question = "Run it? [y]es, [N]o:"
	}
	switch a.person.ask(ctx, question) {
	case "y", "yes":
		return engine.AnswerYes
	case "a", "always":
		return engine.AnswerYesToTool
	}
	return engine.AnswerNo
}

// printApproval shows all that a person is asked to allow, with nothing cut.
func printApproval(p *render.Printer, approval engine.Approval) {
	name := p.Bold(approval.Tool)
	if approval.Implementation != approval.Tool {
		name = render.Sprintf("%s (%s)", name, approval.Implementation)
	}
	p.Line("\n%s %s", p.Yellow("approval "+approval.ID+":"), name)
	p.Line("  %s", p.Dim(strings.TrimSpace(approval.Agent+" run "+approval.Run)+"; "+approval.Rule))
	arguments, _ := render.JSON(approval.Arguments, "  ")
	p.Indented("  ", arguments)
	p.Diff(approval.Diff)
	for _, note := range approval.Notes {
		p.Line("  %s %s", p.Yellow("!"), note)
	}
}

type approvalCmd struct {
	List    approvalListCmd    `cmd:"" help:"List the calls that wait, with their full arguments." example:"agt approval list"`
	Approve approvalApproveCmd `cmd:"" help:"Let one call run, once." example:"agt approval approve 9c1e"`
	Deny    approvalDenyCmd    `cmd:"" help:"Refuse a call. Its run goes on without it." example:"agt approval deny 9c1e"`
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

func (c approvalArg) decide(a *app, e *engine.Engine, approve bool) error {
	approval, err := e.Approvals().Decide(a.ctx, c.ID, approve)
	if err != nil {
		return err
	}
	return a.print(approval, func(p *render.Printer) {
		p.Line("%s %s %s", p.Status(approval.State), approval.Tool, render.Brief(string(approval.Arguments), 100))
		if run, _, err := e.Runs().Get(a.ctx, approval.Run); err == nil && run.Kind == "direct" && run.OnApproval == "park" {
			a.err.Hint("go on with `agt agent resume " + run.ID + "`")
		}
	})
}

type approvalApproveCmd struct{ approvalArg }

func (c approvalApproveCmd) Run(a *app, e *engine.Engine) error { return c.decide(a, e, true) }

type approvalDenyCmd struct{ approvalArg }

func (c approvalDenyCmd) Run(a *app, e *engine.Engine) error { return c.decide(a, e, false) }
