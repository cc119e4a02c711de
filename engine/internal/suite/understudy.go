package suite

import (
	"sync"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/resources"
)

// understudy stands in for the tools of a live test.
type understudy struct {
	scrubber scrubber

	mu sync.Mutex
	// recorded holds the results of each distinct call, in order. The last one serves all further calls.
	recorded map[callKey][]recording.Call
}

type callKey struct{ tool, arguments string }

// newUnderstudy takes from an earlier recording, which may be nil, the calls of the tools that still work as they did.
func newUnderstudy(s scrubber, earlier *recording.Recording, now run.Offer) *understudy {
	u := &understudy{scrubber: s, recorded: map[callKey][]recording.Call{}}
	if earlier == nil {
		return u
	}
	unchanged := map[string]bool{}
	for _, t := range toolsOf(now) {
		was, _ := earlier.Tool(t.Name)
		unchanged[t.Name] = was.Implementation == t.Implementation && was.Binding == t.Binding
	}
	for _, call := range earlier.Calls() {
		if unchanged[call.Tool] && call.Status != string(journal.CallPending) {
			key := callKey{call.Tool, string(s.json(call.Arguments))}
			u.recorded[key] = append(u.recorded[key], call)
		}
	}
	return u
}

func (u *understudy) take(key callKey) (recording.Call, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	calls := u.recorded[key]
	if len(calls) == 0 {
		return recording.Call{}, false
	}
	if len(calls) > 1 {
		u.recorded[key] = calls[1:]
	}
	return calls[0], true
}

// answer is a [gate.StandIn] that lets only a read-only call through to its tool. It answers for delegated runs too.
func (u *understudy) answer(t *gate.Tool, req gate.Request, decision policy.Decision) (gate.Outcome, bool) {
	call, found := u.take(callKey{t.Name, string(u.scrubber.json(argumentsOf(req.Arguments)))})
	// A recording keeps no images. And a denial says nothing once the agent no longer asks.
	lacksMedia := len(call.Media) > 0 && t.ReadOnly()
	denialIsOver := call.Status == string(journal.CallDenied) && call.AskedBy == recording.AskedByAgent && !decision.AskedByAgent()
	switch {
	case found && !lacksMedia && !denialIsOver && !readsSkill(t):
		call.Result = u.scrubber.restore(call.Result)
		return outcomeOf(call), true
	case t.HasSideEffects():
		return notRun(t, "this is a test, in which nothing has side effects"), true
	case t.Implementation == loop.AskTool().Implementation:
		return notRun(t, "this is a test, in which there is nobody to ask"), true
	}
	return gate.Outcome{}, false
}

func notRun(t *gate.Tool, why string) gate.Outcome {
	err := resources.CodeDenied.Errorf("%s was not run: %s. Go on as well as you can without it.", t.Name, why)
	return gate.Outcome{Status: journal.CallDenied, Err: err}
}
