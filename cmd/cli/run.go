package cli

import (
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// runFlags are those of run, continue and resume.
type runFlags struct {
	callFlags
	FailOnDenied bool `help:"Exit 1 if any call was denied."`
	NoSync       bool `help:"Search the index as it is."`
	Quiet        bool `short:"q" help:"Do not show tool activity."`
}

// endingPrinter says how a run stopped.
type endingPrinter func(*render.Printer, *engine.Run)

// follow calls start, which starts or resumes a run. It shows the run as it goes, and then how it stopped.
func (f runFlags) follow(a *app, start func(engine.RunOptions) (*engine.Run, error)) error {
	return f.followTo(a, start, printEnding)
}

// followTo is follow with another way to say how the run stopped.
func (f runFlags) followTo(a *app, start func(engine.RunOptions) (*engine.Run, error), ending endingPrinter) error {
	a.attendant.quiet = f.Quiet
	calls, err := f.options(a)
	if err != nil {
		return err
	}
	live := startLiveRun(a, f.Quiet)
	options := engine.RunOptions{CallOptions: calls, NoSync: f.NoSync, OnEvent: live.event, OnChildEvent: live.childEvent}
	if options.Review != nil && (f.OnApproval == "" || f.OnApproval == "ask") {
		options.Ask = a.promptQuestion
	}
	if !a.JSON {
		options.OnText = live.text
	}
	run, err := start(options)
	live.stop()
	if err != nil {
		return err
	}
	result := struct {
		*engine.Run
		Error *resources.Error `json:"error,omitempty"`
	}{Run: run}
	var status error
	switch {
	case run.Status == engine.RunWaiting:
		status = exitWaiting
	case run.Status != engine.RunCompleted:
		status = exitFailure
		result.Error = &resources.Error{Code: run.Reason, Message: run.Detail, Hint: strings.Join(nextSteps(run), "; ")}
	case f.FailOnDenied && len(run.TreeCallsWith(engine.CallDenied)) > 0:
		status = exitFailure
		result.Error = resources.CodeDenied.Errorf("a call was denied, and --fail-on-denied is set")
	}
	err = a.print(result, func(*render.Printer) {
		live.printAnswer(run.Output)
	})
	if err != nil {
		return err
	}
	if !f.Quiet || status != nil {
		ending(a.err, run)
	}
	return status
}

type worktreeFlag struct {
	Worktree bool `help:"Work on a new branch, in a checkout of its own, and commit there."`
}

type agentRunCmd struct {
	inputArgs
	worktreeFlag
	messageFlags
	runFlags
}

func (c agentRunCmd) Run(a *app, e *engine.Engine) error {
	input, err := c.read(a, "agent "+c.Name)
	if err != nil {
		return err
	}
	if !c.Quiet {
		warnOfWithheldTools(a, e, c.Name)
	}
	return c.follow(a, func(options engine.RunOptions) (*engine.Run, error) {
		options.Model = c.Model
		options.Worktree = c.Worktree
		if err := c.addTo(a, &options); err != nil {
			return nil, err
		}
		return e.Runs().Start(a.ctx, c.Name, input, options)
	})
}

// warnOfWithheldTools warns of the tools that an agent lists but its own permissions deny.
// The model is never offered them, so no denied call would reveal the mistake.
func warnOfWithheldTools(a *app, e *engine.Engine, name string) {
	agent := e.Snapshot().Agents[name]
	if agent == nil {
		return
	}
	tools, _ := e.Tools().List(name) // the run reports what is wrong
	for _, t := range tools {
		if t.Verdict == "deny" && t.File == agent.Origin.File && slices.Contains(agent.Tools, t.Name) {
			a.warn(t.Name + " is not offered: " + t.Why())
			a.err.Hint(t.Remedy)
		}
	}
	if agent.Delegation != nil {
		warnOfWithheldBelow(a, e, name)
	}
}

type runArg struct {
	ID string `arg:"" name:"run" predictor:"run" help:"A run's id, or the start of it; last is the newest run."`
}

type agentResumeCmd struct {
	runArg
	runFlags
}

func (c agentResumeCmd) Run(a *app, e *engine.Engine) error {
	return c.follow(a, func(options engine.RunOptions) (*engine.Run, error) { return e.Runs().Resume(a.ctx, c.ID, options) })
}

type agentResolveCmd struct {
	runArg
	Call    string `placeholder:"ID" help:"The call; needed only where several are uncertain."`
	Outcome string `required:"" enum:"done,retry" placeholder:"done|retry" help:"done: it took effect. retry: it did not, so make it again."`
}

func (c agentResolveCmd) Run(a *app, e *engine.Engine) error {
	run, err := e.Runs().Resolve(a.ctx, c.ID, c.Call, c.Outcome)
	if err != nil {
		return err
	}
	return a.print(run, func(p *render.Printer) { printEnding(p, run) })
}

type agentCancelCmd struct{ runArg }

func (c agentCancelCmd) Run(a *app, e *engine.Engine) error {
	run, err := e.Runs().Cancel(a.ctx, c.ID)
	if err != nil {
		return err
	}
	return a.print(run, func(p *render.Printer) { printEnding(p, run) })
}
