// Package suite makes tests from runs, and runs them: offline from their
// recordings, or live with the real model.
package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Host is what tests take from the program around them.
type Host struct {
	Runs   *run.Host
	Editor *manage.Editor
	// Serve makes a tool ready for real calls, under the host's policy and these grants. It asks nobody for approval.
	Serve func(ctx context.Context, tool string, grants policy.Grants) (*toolset.Served, error)
	// Home is the user's home folder, which no recording names.
	Home string
}

// Status is how a test came out.
type Status string

// The statuses. A stale test fails too.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Stale   Status = "stale"
	Skipped Status = "skipped"
)

// Result is how one test came out.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says in a line why the test did not pass, and Hint what to do.
	Reason string `json:"reason"`
	Hint   string `json:"hint,omitempty"`
	File   string `json:"file"`
	// Failures are the expectations that did not hold.
	Failures []recording.Failure `json:"failures,omitempty"`
	// Difference is a unified diff of the first thing that makes the recording stale, if that is a text.
	Difference string `json:"difference,omitempty"`
	// Diagnostics are the errors in the test's files, or in those that it depends on.
	Diagnostics  resources.Diagnostics `json:"diagnostics,omitempty"`
	Milliseconds int64                 `json:"milliseconds"`

	// The rest is for a live test.

	Runs   int `json:"runs,omitempty"`
	Passes int `json:"passes,omitempty"`
	// Usage is that of all the runs, and Recorded that of the recording as it was before.
	Usage    model.Usage `json:"usage,omitzero"`
	Recorded model.Usage `json:"recorded_usage,omitzero"`
	// Updated says that the recording has been rewritten.
	Updated bool `json:"updated,omitempty"`
}

// Report is how all the tests came out.
type Report struct {
	// OK says that no test failed or was stale.
	OK       bool                  `json:"ok"`
	Tests    []Result              `json:"tests"`
	Warnings resources.Diagnostics `json:"warnings"`
	// Usage and Recorded add up those of the tests that ran live.
	Usage    model.Usage `json:"usage,omitzero"`
	Recorded model.Usage `json:"recorded_usage,omitzero"`
}

// newReport lists the named tests, or all. A test that is not valid has already failed.
func newReport(snapshot *layering.Snapshot, names []string) (*Report, error) {
	for _, name := range names {
		if _, err := snapshot.Find(resources.KindTest, name); err != nil {
			return nil, err
		}
	}
	report := &Report{Tests: []Result{}, Warnings: resources.Diagnostics{}}
	for _, entry := range snapshot.Entries {
		if entry.Kind != resources.KindTest || len(names) > 0 && !slices.Contains(names, entry.Name) {
			continue
		}
		result := Result{Name: entry.Name, File: entry.File}
		if entry.Valid {
			report.Warnings = append(report.Warnings, snapshot.Problems(entry.ID)...)
		} else {
			result.broken(snapshot.Problems(entry.ID).Causes())
		}
		report.Tests = append(report.Tests, result)
	}
	return report, nil
}

func (r *Report) finish() *Report {
	r.OK = true
	var used, recorded []model.Usage
	for _, result := range r.Tests {
		r.OK = r.OK && (result.Status == Passed || result.Status == Skipped)
		if result.Runs > 0 && result.Usage != (model.Usage{}) {
			used = append(used, result.Usage)
			recorded = append(recorded, result.Recorded)
		}
	}
	r.Usage = recording.Total(used...)
	r.Recorded = recording.Total(recorded...)
	return r
}

func (r *Result) broken(problems resources.Diagnostics) {
	r.Status = Failed
	r.Diagnostics = slices.DeleteFunc(problems, func(d resources.Diagnostic) bool { return d.Severity != resources.SeverityError })
	r.Reason = fmt.Sprintf("%s: %s", r.Diagnostics[0].Position, r.Diagnostics[0].Message)
}

func (r *Result) stale(d difference) {
	r.Status = Stale
	r.Reason = d.what
	r.Difference = d.diff
	r.Hint = "renew it with `" + recording.RenewCommand(r.Name) + "`"
}

const overrideHint = "to test this project's agent, copy the test to .ctx/tests with `override = true`, and record it"

// skipInLayer is for a stale test of a shared layer. It was recorded with another
// project's model and files, and cannot be renewed here.
func (r *Result) skipInLayer(layer string) {
	r.Status = Skipped
	r.Reason = fmt.Sprintf("the layer %s recorded it in another setting: %s", layer, r.Reason)
	r.Difference = ""
	r.Hint = overrideHint
}

// judged passes the test, unless there are failures.
func (r *Result) judged(failures []recording.Failure) {
	r.Status = Passed
	r.Failures = failures
	if len(failures) == 0 {
		return
	}
	const maxGot = 200
	got := excerpt.Start(strings.Join(strings.Fields(failures[0].Got), " "), maxGot)
	r.Status = Failed
	r.Reason = fmt.Sprintf("%s: expected %s, got %s", failures[0].Key, failures[0].Expected, got)
}

func interrupted(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return resources.CodeInterrupted.Errorf("the tests were interrupted")
}
