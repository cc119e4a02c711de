package cli

import (
	"io"
	"os"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// runFlags are those of run and resume.
type runFlags struct {
	callFlags
	FailOnDenied bool `help:"Exit 1 if any call was denied."`
	NoSync       bool `help:"Search the index as it is."`
	Quiet        bool `short:"q" help:"Do not show tool activity."`
}

// follow shows a run as start advances it, and then how it stopped.
func (f runFlags) follow(a *app, start func(engine.RunOptions) (*engine.Run, error)) error {
	calls, err := f.options(a)
	if err != nil {
		return err
	}
	live := &liveRun{app: a, quiet: f.Quiet}
	options := engine.RunOptions{CallOptions: calls, NoSync: f.NoSync, OnEvent: live.event}
	if !a.JSON {
		options.OnText = live.text
	}
	run, err := start(options)
	live.endLine()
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
		status, result.Error = exitFailure, &resources.Error{Code: run.Reason, Message: run.Detail, Hint: strings.Join(nextSteps(run), "; ")}
	case f.FailOnDenied && len(run.CallsWith(engine.CallDenied)) > 0:
		status, result.Error = exitFailure, &resources.Error{Code: "denied", Message: "a call was denied, and --fail-on-denied is set"}
	}
	err = a.print(result, func(p *render.Printer) {
		if run.Output != "" && !live.streamed {
			p.Indented("", run.Output)
		}
	})
	if err != nil {
		return err
	}
	if !f.Quiet || status != nil {
		printEnding(a.err, run)
	}
	return status
}

// inputArgs are what an agent is asked.
type inputArgs struct {
	Name  string `arg:"" predictor:"agent" help:"The agent."`
	Input string `arg:"" optional:"" help:"What to do; - reads it from stdin."`
	Stdin bool   `help:"Append the text piped to stdin."`
	Model string `placeholder:"ALIAS" predictor:"model" help:"Use this model in place of the agent's."`
}

func (c inputArgs) read(a *app) (string, error) {
	if c.Input != "-" && !c.Stdin {
		if c.Input == "" {
			return "", usage("say what agent %s should do, or pass - to read that from stdin", c.Name)
		}
		return c.Input, nil
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, engine.MaxInputBytes+1))
	if err != nil || len(data) > engine.MaxInputBytes {
		return string(data), err
	}
	// Stdin is spent, but the person who piped into it can still be asked.
	if terminal, err := os.Open("/dev/tty"); err == nil {
		a.person = newPerson(terminal, a.err)
	}
	piped, err := resources.DecodeText(data)
	if c.Input == "-" || c.Input == "" {
		return piped, err
	}
	return c.Input + "\n\n" + piped, err
}

type agentRunCmd struct {
	inputArgs
	runFlags
}

func (c agentRunCmd) Run(a *app, e *engine.Engine) error {
	input, err := c.read(a)
	if err != nil {
		return err
	}
	return c.follow(a, func(options engine.RunOptions) (*engine.Run, error) {
		options.Model = c.Model
		return e.Runs().Start(a.ctx, c.Name, input, options)
	})
}

type runArg struct {
	ID string `arg:"" name:"run" predictor:"run" help:"A run's id, or the start of it."`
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
