package tracing

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
)

// Run traces a run from its start or resume until it next stops. A nil Run traces nothing.
type Run struct {
	*pipeline
	span trace.Span

	mu sync.Mutex
	// latest is the time of the last event, which is when the next request to a model begins.
	latest time.Time
	// fallback names the fallback model that has taken over the current turn, if any.
	fallback string
	// spent is what a failed request has used, until the event that says why it failed.
	spent *model.Usage
	// open holds the unfinished span of each call, by call id: its wait for approval, or its execution.
	open map[string]trace.Span
	// starters holds, by the id of a delegated run, the call that started it.
	starters map[string]string
}

type runKey struct{}

// Begin starts the span of a run. A run that begins under the returned context is traced as its child.
func (t *Tracer) Begin(ctx context.Context, run *journal.State) (context.Context, *Run) {
	p := t.open()
	if p == nil {
		return ctx, nil
	}
	parent := p.outer
	if lead, ok := ctx.Value(runKey{}).(*Run); ok {
		parent = lead.callThatStarted(run.ID)
	}
	conversation := run.ID
	if earlier := run.Earlier(); len(earlier) > 0 {
		conversation = earlier[0].ID
	}
	r := &Run{pipeline: p, latest: time.Now(), open: map[string]trace.Span{}, starters: map[string]string{}}
	r.span = p.start(parent, "invoke_agent", run.Agent, r.latest, trace.SpanKindInternal)
	r.span.SetAttributes(
		attribute.String("gen_ai.agent.name", run.Agent),
		attribute.String("gen_ai.conversation.id", conversation),
		attribute.String("agt.run.id", run.ID),
	)
	if run.Schedule != "" {
		r.span.SetAttributes(attribute.String("agt.schedule.name", run.Schedule))
	}
	if p.content {
		r.span.SetAttributes(attribute.String("gen_ai.input.messages", messagesOf(run.Opening(), "")))
	}
	return context.WithValue(ctx, runKey{}, r), r
}

// callThatStarted returns the span of the call in which a delegated run works.
func (r *Run) callThatStarted(child string) trace.SpanContext {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.open[r.starters[child]], r.span).SpanContext()
}

func (p *pipeline) start(parent trace.SpanContext, operation, subject string, at time.Time, kind trace.SpanKind) trace.Span {
	ctx := trace.ContextWithSpanContext(context.Background(), parent)
	_, span := p.spans.Start(ctx, operation+" "+subject, trace.WithTimestamp(at), trace.WithSpanKind(kind))
	span.SetAttributes(attribute.String("gen_ai.operation.name", operation))
	return span
}

// Observe updates the spans with an event that the run has just stored.
func (r *Run) Observe(run *journal.Record, e journal.Event) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Type {
	case journal.EventTurn, journal.EventSummary:
		r.answered(run, e)
		r.fallback = ""
	case journal.EventSpent:
		r.spent = &e.Usage
		return // The request's span is still to be made, and begins at r.latest.
	case journal.EventFallback:
		r.unanswered(run, journal.ReasonModelError, e)
		r.fallback = e.Model
	case journal.EventAsked:
		r.beginCall("await_approval", run.Call(e.Call), e.Time)
	case journal.EventCallStarted:
		r.beginCall("execute_tool", run.Call(e.Call), e.Time)
		// After a resume, the call goes on with the child that it had.
		if child := run.Call(e.Call).Child; child != "" {
			r.starters[child] = e.Call
		}
	case journal.EventDelegated:
		r.starters[e.Child] = e.Call
	case journal.EventCallFinished:
		r.endCall(run.Call(e.Call), e)
	case journal.EventStopped:
		r.stopped(run, e)
	}
	r.latest = e.Time
}

// End ends the run's span, and those of the calls that it leaves open.
func (r *Run) End() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range r.open {
		span.End()
	}
	r.span.End()
}

func (r *Run) stopped(run *journal.Record, e journal.Event) {
	// A timeout or a cancellation can also cut a request short.
	if run.Reason == journal.ReasonModelError || run.Reason == journal.ReasonUnavailable || r.spent != nil {
		r.unanswered(run, run.Reason, e)
	}
	r.span.SetAttributes(modelAttributes(run.Pin.Model)...)
	r.span.SetAttributes(attribute.String("agt.run.status", string(run.Status)), attribute.String("agt.run.reason", run.Reason))
	switch {
	case run.Status == journal.Failed, run.Reason == journal.ReasonUnavailable, run.Reason == journal.ReasonUncertain:
		r.fail(r.span, run.Reason, run.Detail)
	case run.Status == journal.Completed && r.content:
		answer := model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: run.Output}}}
		r.span.SetAttributes(attribute.String("gen_ai.output.messages", messagesOf(answer, "stop")))
	}
}

// fail marks a span as failed. The detail may quote a prompt or a file, so it is sent only if content was asked for.
func (r *Run) fail(span trace.Span, kind, detail string) {
	if !r.content {
		detail = ""
	}
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, cmp.Or(detail, kind))
}

// beginRequest starts the span of a request to a model, which began at the last event.
func (r *Run) beginRequest(name string) trace.Span {
	_, id, _ := strings.Cut(name, "/")
	span := r.start(r.span.SpanContext(), "chat", cmp.Or(id, name), r.latest, trace.SpanKindClient)
	span.SetAttributes(modelAttributes(name)...)
	return span
}

// modelAttributes takes a name of the form "provider/model".
func modelAttributes(name string) []attribute.KeyValue {
	provider, id, _ := strings.Cut(name, "/")
	attributes := []attribute.KeyValue{attribute.String("gen_ai.provider.name", provider)}
	if id != "" {
		attributes = append(attributes, attribute.String("gen_ai.request.model", id))
	}
	return attributes
}

func setUsage(span trace.Span, used model.Usage) {
	span.SetAttributes(
		attribute.Int("gen_ai.usage.input_tokens", used.InputTokens),
		attribute.Int("gen_ai.usage.output_tokens", used.OutputTokens),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", used.CachedTokens),
		attribute.Int("gen_ai.usage.cache_creation.input_tokens", used.CacheWriteTokens),
	)
	if used.CostUSD != nil {
		span.SetAttributes(attribute.Float64("agt.usage.cost_usd", *used.CostUSD))
	}
}

// answered records the span of a request that the model answered.
func (r *Run) answered(run *journal.Record, e journal.Event) {
	span := r.beginRequest(cmp.Or(e.Model, run.Pin.Model))
	setUsage(span, e.Usage)
	if e.Message != nil && r.content {
		finishReason := "stop"
		if len(e.Message.Calls()) > 0 {
			finishReason = "tool_call"
		}
		span.SetAttributes(attribute.String("gen_ai.output.messages", messagesOf(*e.Message, finishReason)))
	}
	span.End(trace.WithTimestamp(e.Time))
}

// unanswered records the span of a request to the model that failed.
func (r *Run) unanswered(run *journal.Record, kind string, e journal.Event) {
	span := r.beginRequest(cmp.Or(r.fallback, run.Pin.Model))
	if r.spent != nil {
		setUsage(span, *r.spent)
		r.spent = nil
	}
	r.fail(span, kind, e.Text)
	span.End(trace.WithTimestamp(e.Time))
}

// beginCall starts a span for a call. It first ends the call's open span, such as its wait for approval.
func (r *Run) beginCall(operation string, call *journal.Call, at time.Time) {
	if earlier := r.open[call.ID]; earlier != nil {
		earlier.End(trace.WithTimestamp(at))
	}
	span := r.start(r.span.SpanContext(), operation, call.Tool, at, trace.SpanKindInternal)
	span.SetAttributes(
		attribute.String("gen_ai.tool.name", call.Tool),
		attribute.String("gen_ai.tool.call.id", call.ID),
		attribute.String("gen_ai.tool.type", "function"),
	)
	if r.content {
		span.SetAttributes(attribute.String("gen_ai.tool.call.arguments", shorten(call.Arguments)))
	}
	r.open[call.ID] = span
}

func (r *Run) endCall(call *journal.Call, e journal.Event) {
	// A call that was denied, or whose arguments were wrong, never started. Give it a span of zero length.
	if r.open[call.ID] == nil || e.Decision != nil {
		r.beginCall("execute_tool", call, e.Time)
	}
	span := r.open[call.ID]
	delete(r.open, call.ID)
	var result string
	if e.Result != nil {
		result = shorten(e.Result.Text)
	}
	if e.Outcome != journal.CallCompleted {
		r.fail(span, string(e.Outcome), result)
	} else if r.content {
		span.SetAttributes(attribute.String("gen_ai.tool.call.result", result))
	}
	span.End(trace.WithTimestamp(e.Time))
}
