package recording

import (
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// JudgeCall returns the expectations of a tool's test that a result does not meet.
// The result's text stands for the answer, also where it tells of a failure.
func JudgeCall(test *resources.Test, result tool.Result, failed bool) []Failure {
	j := judge{test: test}
	if failed {
		j.status(&Recording{Status: "failed", Reason: result.Text})
	} else {
		j.status(&Recording{Status: Completed})
	}
	if len(j.failures) == 0 {
		j.answer(result.Text)
		j.result(&Recording{Status: Completed, Turns: []Turn{{Text: result.Text}}, Result: result.JSON})
	}
	return j.failures
}
