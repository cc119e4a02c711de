package suite

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const defaultParallel = 4

// LiveOptions say how tests run with the real model.
type LiveOptions struct {
	// Update rewrites each recording from its test's first run, whether or not that passed.
	Update bool
	// Repeat is how often each test runs, and Parallel how many runs go at once. They default to 1 and 4.
	Repeat   int
	Parallel int
	// Model is an alias to use in place of each agent's.
	Model string
	// Allow and Approve are grants for the tests of tools, as in a run. No agent's test gets them.
	Allow   []resources.Capability
	Approve []string
	// OnRun, if set, is told of each run that has ended, one at a time, and of how many there are in all.
	OnRun func(run Result, done, total int)
}

// Live runs the named tests, or all, with the real model. An agent's test makes no call with side effects.
// An error means that an agent could not start. The recordings that were rewritten by then stay.
func (h *Host) Live(ctx context.Context, names []string, options LiveOptions) (*Report, error) {
	snapshot := h.Runs.Files.Snapshot()
	report, err := newReport(snapshot, names)
	if err != nil {
		return nil, err
	}
	l := &live{host: h, options: options, scrubber: h.scrubber(snapshot.Project)}
	var trials []trial
	for i := range report.Tests {
		result := &report.Tests[i]
		if result.Status == "" {
			trials = append(trials, l.plan(snapshot.Tests[result.Name], result)...)
		}
	}
	l.total = len(trials)
	if options.Update {
		report.Warnings = append(report.Warnings, unrenewable(snapshot, report.Tests)...)
	}

	// Real calls may depend on each other's effects, so they go one at a time, in the tests' order.
	grants := policy.Grants{Allow: options.Allow, Approve: options.Approve}
	for _, t := range trials {
		if t.test.Tool != "" && ctx.Err() == nil {
			l.add(t.result, h.callTool(ctx, t.test, grants))
		}
	}
	running, runCtx := errgroup.WithContext(ctx)
	running.SetLimit(cmp.Or(options.Parallel, defaultParallel))
	for _, t := range trials {
		if t.test.Tool == "" {
			running.Go(func() error { return l.try(runCtx, t) })
		}
	}
	err = running.Wait()
	if err := cmp.Or(interrupted(ctx), err); err != nil {
		return nil, err
	}
	return report.finish(), nil
}

// unrenewable warns of each recording that an update leaves as it is, because a shared layer holds it.
func unrenewable(snapshot *layering.Snapshot, results []Result) resources.Diagnostics {
	var warnings resources.Diagnostics
	for _, result := range results {
		test := snapshot.Tests[result.Name]
		if test == nil || test.Tool != "" || test.Origin.Layer.Shared() == "" {
			continue
		}
		warning := test.Origin.Warnf([]string{"test", "name"}, overrideHint,
			"its recording is not renewed: only the repository of the layer %s can do that", test.Origin.Layer.Shared())
		warnings = append(warnings, warning)
	}
	return warnings
}

type live struct {
	host     *Host
	options  LiveOptions
	scrubber scrubber

	// preparing lets one agent start at a time, so that a person is asked for trust once.
	preparing sync.Mutex
	refusal   error

	// mu guards the results and the count.
	mu          sync.Mutex
	done, total int
}

// trial is one run of a test.
type trial struct {
	test *resources.Test
	// earlier is the test's recording, or nil.
	earlier *recording.Recording
	updates bool
	// result is the test's, which all its trials add to.
	result *Result
}

// plan returns a test's trials. If it has none, its result says why.
func (l *live) plan(test *resources.Test, result *Result) []trial {
	earlier, damage := recording.Of(test)
	// A newer recording is not damaged: to rewrite it would lose what a later agt put there.
	mayReplace := l.options.Update && !recording.IsNewer(test)
	if damage != nil && !mayReplace {
		result.broken(damage)
		return nil
	}
	if earlier != nil {
		result.Recorded = earlier.Usage()
	}
	// Only its own repository renews the recordings of a shared layer.
	updates := l.options.Update && test.Origin.Layer.Shared() == ""
	trials := make([]trial, max(l.options.Repeat, 1))
	for i := range trials {
		trials[i] = trial{test: test, earlier: earlier, updates: updates && i == 0, result: result}
	}
	return trials
}

func (l *live) prepare(ctx context.Context, agent string) (*run.Rehearsal, error) {
	l.preparing.Lock()
	defer l.preparing.Unlock()
	if err := cmp.Or(l.refusal, ctx.Err()); err != nil {
		return nil, err
	}
	rehearsal, err := l.host.Runs.Rehearse(ctx, agent, l.options.Model)
	l.refusal = err
	return rehearsal, err
}

func (l *live) try(ctx context.Context, t trial) error {
	rehearsal, err := l.prepare(ctx, t.test.Agent)
	if err != nil {
		return err
	}
	defer rehearsal.Close()
	began := time.Now()
	standIn := newUnderstudy(l.scrubber, t.earlier, rehearsal.Offer())
	transcript, err := rehearsal.Run(ctx, l.scrubber.restore(t.test.Input), nil, standIn.answer)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	outcome := Result{Name: t.test.Name, File: t.result.File, Milliseconds: time.Since(began).Milliseconds()}
	outcome.Usage = transcript.Record.TreeUsage()
	if record := transcript.Record; isRepeatable(record) {
		l.conclude(ctx, t, l.scrubber.scrub(recordingOf(transcript)), &outcome)
	} else {
		outcome.Status = Failed
		outcome.Reason = fmt.Sprintf("the run did not finish (%s): %s", record.Reason, record.Detail)
	}
	l.add(t.result, outcome)
	return nil
}

// conclude judges a run as a replay would judge its recording. It saves the recording if the trial is
// one that updates it.
func (l *live) conclude(ctx context.Context, t trial, rec *recording.Recording, outcome *Result) {
	outcome.judged(recording.Judge(t.test, rec))
	if !t.updates {
		return
	}
	data, err := rec.Marshal()
	if err == nil {
		target := manage.Target{Kind: resources.KindTest, Name: t.test.Name, Global: t.test.Origin.Layer == resources.LayerGlobal}
		_, err = l.host.Editor.Edit(context.WithoutCancel(ctx), manage.Record{Target: target, Recording: data}, false)
	}
	outcome.Updated = err == nil
	if err != nil {
		outcome.Status = Failed
		outcome.Reason = "its recording was not written: " + err.Error()
		outcome.Hint = resources.HintOf(err)
		outcome.Failures = nil
	}
}

// add counts a run in its test's result. The first run that fails says why the test did.
func (l *live) add(result *Result, outcome Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if result.Status != Failed {
		result.Status = outcome.Status
		result.Reason = outcome.Reason
		result.Hint = outcome.Hint
		result.Failures = outcome.Failures
	}
	if result.Runs == 0 {
		result.Usage = outcome.Usage
	} else {
		result.Usage = recording.Total(result.Usage, outcome.Usage)
	}
	result.Runs++
	if outcome.Status == Passed {
		result.Passes++
	}
	result.Milliseconds += outcome.Milliseconds
	result.Updated = result.Updated || outcome.Updated
	l.done++
	if l.options.OnRun != nil {
		l.options.OnRun(outcome, l.done, l.total)
	}
}
