package tracing

import (
	"math"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The numbers of the fields are those of
// opentelemetry/proto/trace/v1/trace.proto, which are stable.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// text appends a string field. It replaces invalid UTF-8, for which a collector would refuse the whole batch.
func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(value, "\uFFFD")))
}

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

func (m message) fixed(field protowire.Number, value uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), value)
}

func (m message) attributes(field protowire.Number, attributes []attribute.KeyValue) message {
	for _, a := range attributes {
		keyValue := message{}.text(1, string(a.Key)).bytes(2, encodeValue(a.Value))
		m = m.bytes(field, keyValue)
	}
	return m
}

// encodeRequest returns an ExportTraceServiceRequest. The spans are all of one tracer, and there is at least one.
func encodeRequest(spans []sdk.ReadOnlySpan) message {
	scope := spans[0].InstrumentationScope()
	encodedScope := message{}.text(1, scope.Name).text(2, scope.Version)
	scopeSpans := message{}.bytes(1, encodedScope)
	for _, span := range spans {
		scopeSpans = scopeSpans.bytes(2, encodeSpan(span))
	}
	resource := message{}.attributes(1, spans[0].Resource().Attributes())
	resourceSpans := message{}.bytes(1, resource).bytes(2, scopeSpans)
	return message{}.bytes(1, resourceSpans)
}

func encodeSpan(span sdk.ReadOnlySpan) message {
	traceID := span.SpanContext().TraceID()
	spanID := span.SpanContext().SpanID()
	m := message{}.bytes(1, traceID[:])
	m = m.bytes(2, spanID[:])
	m = m.text(3, span.SpanContext().TraceState().String())
	if parentID := span.Parent().SpanID(); parentID.IsValid() {
		m = m.bytes(4, parentID[:])
	}
	m = m.text(5, span.Name())
	m = m.number(6, uint64(span.SpanKind()))
	m = m.fixed(7, uint64(span.StartTime().UnixNano()))
	m = m.fixed(8, uint64(span.EndTime().UnixNano()))
	m = m.attributes(9, span.Attributes())
	if span.Status().Code == codes.Error {
		const statusCodeError = 2
		status := message{}.text(2, span.Status().Description).number(3, statusCodeError)
		m = m.bytes(15, status)
	}
	return m
}

// encodeValue returns an AnyValue. It knows the types that agt's spans use.
func encodeValue(value attribute.Value) message {
	switch value.Type() {
	case attribute.INT64:
		return message{}.number(3, uint64(value.AsInt64()))
	case attribute.FLOAT64:
		return message{}.fixed(4, math.Float64bits(value.AsFloat64()))
	default:
		return message{}.text(1, value.AsString())
	}
}
