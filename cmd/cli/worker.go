package cli

import (
	"context"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentEnqueueCmd struct {
	inputArgs
	Key string `placeholder:"K" help:"Enqueue at most one run with this key; a repeat returns the first."`
	grantFlags
}

func (c agentEnqueueCmd) Run(a *app, e *engine.Engine) error {
	input, err := c.read(a)
	if err != nil {
		return err
	}
	run, added, err := e.Queue().Enqueue(a.ctx, c.Name, input, engine.EnqueueOptions{Key: c.Key, Model: c.Model, Allow: c.Allow, Approve: c.Approve})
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

type workerCmd struct {
	Concurrency int  `default:"4" placeholder:"N" help:"Advance at most N runs at once (default 4)."`
	Drain       bool `help:"Exit once no run can go on without a person."`
	grantFlags
	ApprovalTTL age  `placeholder:"AGE" help:"How long a request for approval lasts (default 1d)."`
	NoSync      bool `help:"Search the index as it is."`
	Quiet       bool `short:"q" help:"Do not log runs as they start and stop."`
}

// workerLog tells how runs start and stop, and remembers where each stopped.
type workerLog struct {
	app   *app
	quiet bool

	mu sync.Mutex
	// open holds the status of each run that stopped short of its end.
	open   map[string]string
	counts map[string]int
}

func (c workerCmd) Run(a *app, e *engine.Engine) error {
	if c.Concurrency < 1 {
		return usage("--concurrency must be at least 1")
	}
	if len(e.Snapshot().Agents) == 0 {
		if err := a.expectProject(e, true); err != nil {
			return err
		}
	}
	log := &workerLog{
		app: a, quiet: c.Quiet, open: map[string]string{},
		counts: map[string]int{"completed": 0, "failed": 0, "cancelled": 0, "waiting": 0, "interrupted": 0},
	}
	if !c.Drain {
		// Each run syncs what it needs.
		stop, err := followFiles(a, e, true, nil)
		defer stop()
		if err != nil {
			return err
		}
	}
	defer context.AfterFunc(a.ctx, func() { log.line("stopping each run at a safe point; signal again to stop at once") })()
	err := e.Queue().Work(a.ctx, engine.WorkerOptions{
		Concurrency: c.Concurrency, Drain: c.Drain, Allow: c.Allow, Approve: c.Approve,
		ApprovalLifetime: time.Duration(c.ApprovalTTL), NoSync: c.NoSync, OnEvent: log.event,
		OnReady: func() { log.line("worker ready, for %s at once", render.Count(c.Concurrency, "run")) },
	})
	if err != nil {
		return err
	}
	return a.print(log.counts, func(p *render.Printer) {
		p.Printf("%d completed", log.counts["completed"])
		for _, status := range []string{"failed", "cancelled", "waiting", "interrupted"} {
			if n := log.counts[status]; n > 0 {
				p.Printf(", %d %s", n, status)
			}
		}
		p.Line("")
	})
}

func (l *workerLog) line(format string, args ...any) {
	if !l.quiet {
		l.app.err.Line("%s %s", l.app.err.Dim(time.Now().Format(time.DateTime)), render.Sprintf(format, args...))
	}
}

func (l *workerLog) event(run *engine.Run, event engine.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if before, ok := l.open[run.ID]; ok && (event.Type == engine.EventStarted || event.Type == engine.EventStopped) {
		l.counts[before]--
		delete(l.open, run.ID)
	}
	switch event.Type {
	case engine.EventStarted:
		l.line("run %s of %s started: %s", run.ID, run.Agent, render.Brief(run.Input, 60))
	case engine.EventAsked:
		l.line("run %s asks to call %s: `agt approval approve %s` (or deny)", run.ID, run.Call(event.Call).Tool, event.Approval)
	case engine.EventStopped:
		if l.counts[string(run.Status)]++; !run.Status.Final() {
			l.open[run.ID] = string(run.Status)
		}
		switch {
		case run.Status == engine.RunCompleted && len(run.CallsWith(engine.CallDenied)) == 0:
			l.line("run %s %s %s", run.ID, l.app.err.Status(run.Status), l.app.err.Dim("· "+totals(run)))
		case !l.quiet:
			printEnding(l.app.err, run)
		}
	}
}
