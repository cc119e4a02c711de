// Package tracing sends runs to an OpenTelemetry collector, as spans in the GenAI conventions.
//
// Spans are made from a run's events, so every driver is traced alike, and a span holds
// nothing that the journal would not. Sending happens in the background, and never fails a run.
package tracing

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// Tracer traces runs, if the environment asks for that. It does nothing before the first run.
type Tracer struct {
	Getenv  func(name string) string
	Version string
	// Secret is called with each credential that is read, so that it can be masked in output.
	Secret func(value string)
	Warn   func(message string)

	mu     sync.Mutex
	opened bool
	// pipeline is nil if no traces are sent.
	pipeline *pipeline
}

// pipeline takes spans to the collector.
type pipeline struct {
	*settings
	provider *sdk.TracerProvider
	spans    trace.Tracer
	exporter *exporter
	// outer is the span of whatever started agt, such as a CI job. It may be invalid.
	outer trace.SpanContext
}

// open returns the pipeline, and sets it up at the first call. It returns nil if the environment
// does not ask for traces, and also, after a warning, if the settings cannot work.
func (t *Tracer) open() *pipeline {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened {
		return t.pipeline
	}
	t.opened = true
	s, err := readSettings(t.Getenv, t.Secret)
	if err != nil {
		t.Warn("no traces are sent: " + err.Error())
	}
	if s != nil {
		t.pipeline = t.newPipeline(s)
	}
	return t.pipeline
}

func (t *Tracer) newPipeline(s *settings) *pipeline {
	// A malformed entry of OTEL_RESOURCE_ATTRIBUTES is left out, and the SDK reports it.
	service, _ := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", "agt"), attribute.String("service.version", t.Version)),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	)
	p := &pipeline{settings: s, exporter: newExporter(s, t.Warn)}
	p.provider = sdk.NewTracerProvider(sdk.WithBatcher(p.exporter), sdk.WithResource(service))
	p.spans = p.provider.Tracer("agt", trace.WithInstrumentationVersion(t.Version))
	inherited := propagation.MapCarrier{"traceparent": t.Getenv("TRACEPARENT"), "tracestate": t.Getenv("TRACESTATE")}
	p.outer = trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), inherited))
	return p
}

// Close sends the spans that are left. It gives up soon on a collector that does not answer.
func (t *Tracer) Close() {
	t.mu.Lock()
	p := t.pipeline
	t.pipeline = nil
	t.opened = false
	t.mu.Unlock()
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), p.patience)
	defer cancel()
	if p.provider.Shutdown(ctx) != nil {
		p.exporter.giveUp("it did not answer within " + p.patience.String() + "; OTEL_EXPORTER_OTLP_TIMEOUT sets a longer wait")
	}
}
