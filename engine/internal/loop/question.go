package loop

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const askImplementation = "builtin.user_ask"

const askSchema = `{"type":"object","properties":{
"question":{"type":"string","minLength":1,"maxLength":4000,"description":"One question, with all that is needed to answer it."},
"choices":{"type":"array","maxItems":12,"items":{"type":"string","minLength":1,"maxLength":200},
"description":"Likely answers. The person may give another."}},"required":["question"],"additionalProperties":false}`

// asker gets the answer to a question. The loop passes one to each call, in its context.
type asker func(journal.Question) (string, error)

type askerKey struct{}

// AskTool returns user.ask. It lives here because its work is to make the run wait.
func AskTool() tool.Tool {
	return tool.Tool{
		Name:           "user.ask",
		Implementation: askImplementation,
		Description: "Ask the person a question, and wait for the answer. " +
			"Use it for a choice that is theirs to make, and not for what your other tools can find out.",
		Version:     "1",
		InputSchema: json.RawMessage(askSchema),
		Needs:       []resources.Capability{resources.ReadOnly},
		Run:         runAsk,
	}
}

func runAsk(ctx context.Context, call tool.Call) (tool.Result, error) {
	ask, inRun := ctx.Value(askerKey{}).(asker)
	if !inRun {
		return tool.Result{}, resources.CodeUsage.Errorf("user.ask works only in an agent's run")
	}
	var in struct {
		Question string   `json:"question"`
		Choices  []string `json:"choices"`
	}
	if err := json.Unmarshal(call.Arguments, &in); err != nil {
		return tool.Result{}, err
	}
	answer, err := ask(journal.Question{Text: in.Question, Choices: in.Choices})
	return tool.Result{Text: answer}, err
}

// withAsker returns the context for a call. If the call asks a question that
// gets no answer, the context ends, which leaves the call without a result.
func (l *Loop) withAsker(ctx context.Context, callID string) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	ask := asker(func(question journal.Question) (string, error) {
		question.Call = callID
		if l.Gate.Owner.Delegated() {
			question.Agent = l.Gate.Owner.Agent
		}
		answer, err := l.awaitAnswer(ctx, question)
		if err != nil {
			cancel(err)
		}
		return answer, err
	})
	return context.WithValue(ctx, askerKey{}, ask), cancel
}

func (l *Loop) awaitAnswer(ctx context.Context, question journal.Question) (string, error) {
	// The run waits from here, so its clock stops, and a follow-up can answer even if this process dies.
	asked := journal.Event{
		Type:     journal.EventQuestion,
		Call:     question.Call,
		Question: &question,
		Status:   journal.Waiting,
		Reason:   journal.ReasonQuestion,
	}
	if err := l.Gate.Owner.Append(ctx, asked); err != nil {
		return "", err
	}
	unanswered := Stop{Status: journal.Waiting, Reason: journal.ReasonQuestion}
	if l.Ask == nil {
		return "", unanswered
	}
	answer, err := l.Ask(ctx, question)
	if err != nil || strings.TrimSpace(answer) == "" {
		return "", unanswered
	}
	return answer, l.Gate.Owner.Append(ctx, journal.Event{Type: journal.EventReplied, Call: question.Call, Status: journal.Running})
}
