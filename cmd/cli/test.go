package cli

import (
	"fmt"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const maxRepeat = 1000

type testCmd struct {
	Names    []string `arg:"" optional:"" name:"name" predictor:"test" help:"Run only these tests."`
	JUnit    string   `name:"junit" placeholder:"FILE" help:"Also write a JUnit report."`
	Verbose  bool     `short:"v" help:"List the tests that pass or are skipped too."`
	Live     bool     `help:"Ask the real model. An agent's test makes no call with side effects; a tool's test is a real call."`
	Update   bool     `help:"With --live: rewrite the recordings."`
	Repeat   *int     `placeholder:"N" help:"With --live: run each test N times, for a pass rate."`
	Model    string   `placeholder:"ALIAS" predictor:"model" help:"With --live: use this model in place of each agent's."`
	Parallel *int     `placeholder:"N" help:"With --live: how many runs go at once; 4 by default."`
	grantFlags
}

func (c testCmd) Run(a *app, e *engine.Engine) error {
	options, err := c.liveOptions()
	if err != nil {
		return err
	}
	if err := a.expectProject(e, true); err != nil {
		return err
	}
	began := time.Now()
	var report *engine.TestReport
	if c.Live {
		options.OnRun = func(run engine.TestResult, done, total int) { printTestProgress(a.err, run, done, total) }
		report, err = e.Tests().Live(a.ctx, options, c.Names...)
	} else {
		report, err = e.Tests().Replay(a.ctx, c.Names...)
	}
	if err != nil {
		return err
	}
	// A report that cannot be written must not hide the results, which may have cost money.
	var unwritten error
	if c.JUnit != "" {
		unwritten = writeJUnit(a.path(c.JUnit), report)
	}
	err = a.print(report, func(p *render.Printer) {
		a.err.Diagnostics(report.Warnings)
		printTestReport(p, report, c.Verbose, time.Since(began))
	})
	if c.Model != "" {
		c.warnOfStaleRecordings(a, e, report)
	}
	if unwritten != nil {
		a.printError(unwritten)
	}
	if err == nil && (unwritten != nil || !report.OK) {
		return exitFailure
	}
	return err
}

// warnOfStaleRecordings warns of the recordings that were just made with --model. If their agent
// uses another model, they are stale from the start.
func (c testCmd) warnOfStaleRecordings(a *app, e *engine.Engine, live *engine.TestReport) {
	var updated, stale []string
	for _, result := range live.Tests {
		if result.Updated {
			updated = append(updated, result.Name)
		}
	}
	if len(updated) == 0 {
		return
	}
	replayed, err := e.Tests().Replay(a.ctx, updated...)
	if err != nil {
		return // the next `agt test` reports it
	}
	for _, result := range replayed.Tests {
		if result.Status == engine.TestStale {
			stale = append(stale, result.Name)
		}
	}
	if len(stale) > 0 {
		a.warn(fmt.Sprintf("recorded with model %s, which the agent does not use, and so already stale: %s", c.Model, join(stale)))
		a.err.Hint(fmt.Sprintf("keep that model with `agt agent update NAME --model %s`, or record again without --model", c.Model))
	}
}

func (c testCmd) liveOptions() (engine.LiveOptions, error) {
	options := engine.LiveOptions{Update: c.Update, Model: c.Model, Allow: c.Allow, Approve: c.Approve}
	if !c.Live && len(c.Allow)+len(c.Approve) > 0 {
		return options, usage("--allow and --approve are for the tests of tools, and need --live")
	}
	if !c.Live && (c.Update || c.Model != "" || c.Repeat != nil || c.Parallel != nil) {
		return options, resources.CodeUsage.Errorf("--update, --repeat, --model and --parallel need --live").
			WithHint("add --live, which asks the real model")
	}
	for _, count := range []*int{c.Repeat, c.Parallel} {
		if count != nil && (*count < 1 || *count > maxRepeat) {
			return options, usage("--repeat and --parallel take a number from 1 to %d", maxRepeat)
		}
	}
	if c.Repeat != nil {
		options.Repeat = *c.Repeat
	}
	if c.Parallel != nil {
		options.Parallel = *c.Parallel
	}
	return options, nil
}

type agentRecordCmd struct {
	runArg
	Name string `arg:"" help:"The new test's name."`
}

func (c agentRecordCmd) Run(a *app, e *engine.Engine) error {
	result, err := e.Tests().Record(a.ctx, c.ID, c.Name)
	if err != nil {
		return err
	}
	a.warn("the recording holds the prompt, the input and every tool result, and will be committed with the test. " +
		"What looks like a credential is masked; read it before you commit.")
	return a.print(result, func(p *render.Printer) {
		printEdit(a, p, result)
		a.err.Hint(fmt.Sprintf("say under [expect] what a good answer must have, then run `agt test %s`", c.Name))
	})
}
