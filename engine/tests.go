package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/suite"
	"github.com/agt/agt/engine/internal/toolset"
)

// What [Tests] takes and returns.
type (
	// TestReport is how all the tests came out.
	TestReport = suite.Report
	// TestResult is how one test came out.
	TestResult = suite.Result
	// TestStatus is "passed", "failed", "stale" or "skipped".
	TestStatus = suite.Status
	// TestFailure is an expectation that did not hold.
	TestFailure = recording.Failure
	// LiveOptions say how tests run with the real model.
	LiveOptions = suite.LiveOptions
)

// The statuses of a test. A stale test fails too.
const (
	TestPassed  = suite.Passed
	TestFailed  = suite.Failed
	TestStale   = suite.Stale
	TestSkipped = suite.Skipped
)

// Tests makes tests from runs, and runs them.
type Tests struct{ host *suite.Host }

// Tests returns the test service.
func (e *Engine) Tests() Tests {
	return Tests{&suite.Host{Runs: e.runs, Editor: e.editor, Serve: e.serveForTest, Home: e.home()}}
}

func (e *Engine) serveForTest(ctx context.Context, tool string, grants policy.Grants) (*toolset.Served, error) {
	return e.Tools().serveOne(ctx, tool, CallOptions{Allow: grants.Allow, Approve: grants.Approve, OnApproval: "deny"})
}

// Record writes a new test, and its recording, from the run that id names.
func (t Tests) Record(ctx context.Context, id, name string) (*EditResult, error) {
	result, err := t.host.Record(ctx, id, name)
	return (*EditResult)(result), err
}

// Replay runs the named tests, or all, from their recordings. It needs no key
// and no trust, starts nothing and changes nothing.
func (t Tests) Replay(ctx context.Context, names ...string) (*TestReport, error) {
	return t.host.Replay(ctx, names)
}

// Live runs the named tests, or all, with the real model. A call that the recording
// has gets its recorded result, any other read-only call is made, and no other is.
// A tool's test is a real call, under the host's policy.
func (t Tests) Live(ctx context.Context, options LiveOptions, names ...string) (*TestReport, error) {
	return t.host.Live(ctx, names, options)
}
