package loop

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const invokeSchema = `{"type":"object","properties":{
"agent":{"type":"string","minLength":1,"description":"The agent to hand the task to."},
"input":{"type":"string","minLength":1,"description":"The task, with all that is needed to do it, and what the answer should hold."}},
"required":["agent","input"],"additionalProperties":false}`

// Task is a call of agent.invoke.
type Task struct {
	Agent string `json:"agent"`
	Input string `json:"input"`
	// Call is the call's id, and Child the run that it has already started, if any.
	Call  string `json:"-"`
	Child string `json:"-"`
}

// Delegator runs the children of a run. It is safe for concurrent use.
type Delegator interface {
	// Invoke takes a task's run to its end, and returns its answer. An error goes to the model, unless it is a [Halt].
	Invoke(context.Context, Task) (string, error)
	// ReadsOnly reports whether nothing that a task for this agent leads to can have side effects.
	ReadsOnly(agent string) bool
}

// Halt says that a child has not ended. Its call is left without a result, and its parent stops with the Cause.
type Halt struct{ Cause error }

func (h Halt) Error() string { return h.Cause.Error() }

// invoker runs a task. The loop passes one to each call, in its context.
type invoker func(context.Context, Task) (string, error)

type invokerKey struct{}

// InvokeTool returns agent.invoke. It lives here because a run must wait whenever its child does.
func InvokeTool() tool.Tool {
	return tool.Tool{
		Name: "agent.invoke",
		Description: "Hand a task to another agent, and get its answer. It sees nothing of this conversation, and spends your budget. " +
			"Make several calls in one turn to have agents that only read work side by side.",
		Version:     "1",
		InputSchema: json.RawMessage(invokeSchema),
		Needs:       []resources.Capability{resources.AgentDelegate},
		Traits:      resources.Traits{Delegates: true},
		Run:         runInvoke,
	}
}

func runInvoke(ctx context.Context, call tool.Call) (tool.Result, error) {
	invoke, inRun := ctx.Value(invokerKey{}).(invoker)
	if !inRun {
		return tool.Result{}, resources.CodeUsage.Errorf("agent.invoke works only in an agent's run")
	}
	var task Task
	if err := json.Unmarshal(call.Arguments, &task); err != nil {
		return tool.Result{}, err
	}
	answer, err := invoke(ctx, task)
	return tool.Result{Text: answer}, err
}

// withInvoker returns the context for a call. If the call's child halts, cancel
// leaves the call without a result, and halted then returns the cause.
func (l *Loop) withInvoker(ctx context.Context, cancel context.CancelCauseFunc, call, child string) (_ context.Context, halted func() error) {
	var halt Halt
	invoke := invoker(func(ctx context.Context, task Task) (string, error) {
		task.Call = call
		task.Child = child
		answer, err := l.Delegator.Invoke(ctx, task)
		if errors.As(err, &halt) {
			cancel(halt.Cause)
		}
		return answer, err
	})
	return context.WithValue(ctx, invokerKey{}, invoke), func() error { return halt.Cause }
}

// delegatesReading reports whether the arguments of a call of agent.invoke name an agent that only reads.
func (l *Loop) delegatesReading(arguments string) bool {
	var task Task
	// Decoding into a struct would take "Agent" for "agent", but the tool's schema refuses that key.
	return json.Unmarshal([]byte(arguments), &task) == nil && l.Delegator.ReadsOnly(task.Agent)
}
