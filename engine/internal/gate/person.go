package gate

import (
	"context"

	"github.com/agt/agt/engine/internal/journal"
)

type runningCallKey struct{}

// runningCall is in the context of each call that a gate executes.
type runningCall struct {
	gate *Gate
	id   string
}

// RunOf returns the id of the run that makes the call of ctx, or "".
func RunOf(ctx context.Context) string {
	if call, ok := ctx.Value(runningCallKey{}).(runningCall); ok {
		return call.gate.Owner.ID
	}
	return ""
}

// AwaitPerson journals that the call of ctx has put a question to a person, which stops its run's
// clock. done journals whether the person answered, but not what they wrote. A journal that fails is
// left for the end of the call to report.
func AwaitPerson(ctx context.Context, question string) (done func(outcome string)) {
	call, ok := ctx.Value(runningCallKey{}).(runningCall)
	if !ok {
		return func(string) {}
	}
	record := func(kind journal.EventType, text string) {
		event := journal.Event{Type: kind, Call: call.id, Text: cut(call.gate.Secrets.Redact(text), servedResultBytes)}
		_ = call.gate.Owner.Append(context.WithoutCancel(ctx), event)
	}
	record(journal.EventInputAsked, question)
	return func(outcome string) { record(journal.EventInputGiven, outcome) }
}
