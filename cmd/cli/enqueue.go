package cli

import (
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentEnqueueCmd struct {
	inputArgs
	Key string `placeholder:"K" help:"Enqueue at most one run with this key; a repeat returns the first."`
	worktreeFlag
	grantFlags
}

func (c agentEnqueueCmd) Run(a *app, e *engine.Engine) error {
	input, err := c.read(a, "agent "+c.Name)
	if err != nil {
		return err
	}
	options := engine.EnqueueOptions{Key: c.Key, Worktree: c.Worktree, Model: c.Model, Allow: c.Allow, Approve: c.Approve}
	run, added, err := e.Queue().Enqueue(a.ctx, c.Name, input, options)
	if err != nil {
		return err
	}
	if !added {
		a.err.Line("Nothing was added: the key %q already has a run.", c.Key)
	}
	return a.print(run, func(p *render.Printer) {
		p.Line("run %s %s", run.ID, p.Status(run.Status))
		if added {
			a.err.Hint("`agt worker` runs it")
		}
	})
}
