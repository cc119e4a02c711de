package console

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/agt/agt/engine"
)

const listedRuns = 100

func (c *Console) listRuns(r *http.Request) (page, error) { return c.runsPage(r, nil) }

// runsPage keeps what was typed into the form that failed with problem.
func (c *Console) runsPage(r *http.Request, failure error) (page, error) {
	runs, err := c.engine.Runs().List(r.Context(), engine.RunFilter{Limit: listedRuns})
	return page{template: "runs", Section: "runs", Title: "Runs", Problem: c.problem(failure), Data: struct {
		Agents       []string
		Agent, Input string
		Runs         []*engine.Run
	}{slices.Sorted(maps.Keys(c.engine.Snapshot().Agents)), r.FormValue("agent"), field(r, "input"), runs}}, err
}

// launch advances a run in the background, and returns its id once it is
// under way. Its calls wait for a decision from any page or terminal.
func (c *Console) launch(advance func(context.Context, engine.RunOptions) (*engine.Run, error)) (string, error) {
	type outcome struct {
		id  string
		err error
	}
	first := make(chan outcome, 1)
	var once sync.Once
	report := func(o outcome) (isFirst bool) {
		once.Do(func() { first <- o; isFirst = true })
		return isFirst
	}
	options := engine.RunOptions{OnEvent: func(run *engine.Run, _ engine.Event) { report(outcome{id: run.ID}) }}
	options.OnApproval = "wait"
	c.runs.Go(func() {
		if run, err := advance(c.ctx, options); err == nil {
			report(outcome{id: run.ID})
		} else if !report(outcome{err: err}) {
			c.notify("A run stopped short: " + c.problem(err).Message)
		}
	})
	o := <-first
	return o.id, o.err
}

func (c *Console) startRun(r *http.Request) (page, error) {
	agent, input := r.FormValue("agent"), field(r, "input")
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Start(ctx, agent, input, options)
	})
	if err != nil {
		return c.runsPage(r, err)
	}
	return redirect("/runs/" + id)
}

func (c *Console) resumeRun(r *http.Request) (page, error) {
	id := r.PathValue("id")
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Resume(ctx, id, options)
	})
	return page{redirect: "/runs/" + id}, err
}

func (c *Console) cancelRun(r *http.Request) (page, error) {
	return toRun(c.engine.Runs().Cancel(r.Context(), r.PathValue("id")))
}

func (c *Console) resolveCall(r *http.Request) (page, error) {
	return toRun(c.engine.Runs().Resolve(r.Context(), r.PathValue("id"), r.FormValue("call"), r.FormValue("outcome")))
}

func toRun(run *engine.Run, err error) (page, error) {
	if err != nil {
		return page{}, err
	}
	return redirect("/runs/" + run.ID)
}

func (c *Console) showRun(r *http.Request) (page, error) {
	run, events, err := c.engine.Runs().Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	approvals, err := c.engine.Approvals().List(r.Context())
	approvals = slices.DeleteFunc(approvals, func(a engine.Approval) bool { return a.Run != run.ID })
	stopped := run.Status == engine.RunInterrupted || run.Status == engine.RunWaiting && !run.Live
	return page{template: "run", Section: "runs", Title: "Run " + run.ID, Data: struct {
		*engine.Run
		Steps     []step
		Approvals []engine.Approval
		Uncertain []*engine.Call
		Resumable bool
	}{
		run, timeline(run, events), approvals, run.CallsWith(engine.CallUncertain),
		stopped && len(run.CallsWith(engine.CallUncertain)) == 0 && run.Pin != nil && run.Pin.NotResumable == "",
	}}, err
}
