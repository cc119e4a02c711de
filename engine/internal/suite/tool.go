package suite

import (
	"context"
	"encoding/json"
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/resources"
)

// callTool runs a tool's test once.
func (h *Host) callTool(ctx context.Context, test *resources.Test, grants policy.Grants) Result {
	began := time.Now()
	failures, err := h.callAndJudge(ctx, test, grants)
	outcome := Result{Name: test.Name, File: test.Origin.File, Milliseconds: time.Since(began).Milliseconds()}
	if err == nil {
		outcome.judged(failures)
		return outcome
	}
	redact := h.Runs.Secrets().Redact
	outcome.Status = Failed
	outcome.Reason = redact(err.Error())
	outcome.Hint = redact(resources.HintOf(err))
	return outcome
}

// callAndJudge returns an error if the call got no answer. A test that expects a
// failure must not pass because its call was held back, or its server is broken.
func (h *Host) callAndJudge(ctx context.Context, test *resources.Test, grants policy.Grants) ([]recording.Failure, error) {
	served, err := h.Serve(ctx, test.Tool, grants)
	if err != nil {
		return nil, err
	}
	defer served.Close()
	arguments := test.Arguments
	if arguments == nil {
		arguments = json.RawMessage("{}")
	}
	result, err := served.Call(ctx, test.Tool, arguments, false)
	if err != nil {
		if !isToolsAnswer(err) || served.Tools().Find(test.Tool) == nil {
			return nil, err
		}
		result.Text = err.Error()
	}
	return recording.JudgeCall(test, result, err != nil), nil
}

func isToolsAnswer(err error) bool {
	switch resources.CodeOf(err) {
	case "", resources.CodeDenied, resources.CodeApprovalRequired, resources.CodeUntrusted, resources.CodeChanged,
		resources.CodeUncertain, resources.CodeTimeout, resources.CodeUnavailable:
		return false
	}
	return true
}
