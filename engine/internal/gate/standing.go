package gate

import (
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Standing is what the host says of one call, at one moment.
type Standing struct {
	Decision policy.Decision
	// Trusted says whether the host trusts the tool's binding, with its files as they now are.
	Trusted bool
	// Programs holds the hashes of the project's files that the call's command
	// names. An approval covers them. It is nil only for a tool that runs no command.
	Programs map[string]string
	// Refusal, if not nil, says why the call cannot be made, whoever approves it.
	Refusal error
}

// standing asks the host about a call. A tool that was denied when it was bound
// stays denied, since callers have sorted their tools by that decision.
func (t *Tool) standing(call tool.Call) Standing {
	if t.Recheck == nil || t.Decision.Verdict == policy.Deny {
		return Standing{Decision: t.Decision, Trusted: t.trusted}
	}
	return t.Recheck(call)
}

// bars returns the outcome of a call that must not be made.
func (s Standing) bars(t *Tool) (Outcome, bool) {
	switch {
	case s.Decision.Verdict == policy.Deny:
		return denial(t.Name+" is denied", s.Decision.Why(), ""), true
	case s.Refusal != nil:
		return toolFailure(s.Refusal), true
	}
	return Outcome{}, false
}

// barsSince is bars for a call that a person approved under an earlier standing.
func (s Standing) barsSince(shown Standing, t *Tool) (Outcome, bool) {
	if outcome, barred := s.bars(t); barred {
		return outcome, true
	}
	for _, programs := range []map[string]string{shown.Programs, s.Programs} {
		for file := range programs {
			if shown.Programs[file] != s.Programs[file] {
				const format = "%s was not run: %s changed while the call waited for approval; make the call again"
				return failure(journal.CallDenied, resources.CodeChanged, "", format, t.Name, file), true
			}
		}
	}
	return Outcome{}, false
}
