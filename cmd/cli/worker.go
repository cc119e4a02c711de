package cli

import (
	"context"
	"sync"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type workerCmd struct {
	Concurrency  int  `default:"4" placeholder:"N" help:"Advance at most N runs at once (default 4)."`
	Drain        bool `help:"Exit once no run can go on without a person."`
	FailOnFailed bool `help:"Exit 1 if any run failed in this worker."`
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
	// open holds the status of each run that has stopped but can go on, so that its count is taken back if it does.
	open map[string]string
	// counts holds the number of runs in each status.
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
	a.attendant.away = true
	log := &workerLog{
		app: a, quiet: c.Quiet, open: map[string]string{},
		counts: map[string]int{"completed": 0, "failed": 0, "cancelled": 0, "waiting": 0, "interrupted": 0},
	}
	if !c.Drain {
		// Follow the resource files but not the index: each run syncs the sources that it needs.
		stop, err := followFiles(a, e, true, nil)
		defer stop()
		if err != nil {
			return err
		}
	}
	cancelNotice := context.AfterFunc(a.ctx, func() {
		log.line("stopping each run at a safe point; signal again to stop at once")
	})
	defer cancelNotice()
	err := e.Queue().Work(a.ctx, engine.WorkerOptions{
		Concurrency: c.Concurrency, Drain: c.Drain, Allow: c.Allow, Approve: c.Approve,
		ApprovalLifetime: time.Duration(c.ApprovalTTL), NoSync: c.NoSync, OnEvent: log.event, OnChildEvent: log.childEvent,
		OnReady: func() { log.line("worker ready, for %s at once", render.Count(c.Concurrency, "run")) },
	})
	if err != nil {
		return err
	}
	passed := !c.FailOnFailed || log.counts["failed"] == 0
	return a.printCheck(log.counts, passed, func(p *render.Printer) {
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

// childEvent logs only a delegated run's requests for approval. The rest is summed up when its root run stops.
func (l *workerLog) childEvent(run *engine.Run, event engine.Event) {
	if event.Type == engine.EventAsked {
		l.event(run, event)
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
		l.counts[string(run.Status)]++
		if !run.Status.Final() {
			l.open[run.ID] = string(run.Status)
		}
		switch {
		case run.Status == engine.RunCompleted && len(run.TreeCallsWith(engine.CallDenied)) == 0:
			l.line("run %s %s %s", run.ID, l.app.err.Status(run.Status), l.app.err.Dim("· "+totals(run)))
		case !l.quiet:
			printEnding(l.app.err, run)
		}
	}
}
