package tracing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// exporter posts spans as OTLP over HTTP. The SDK's own exporter links all of
// gRPC, which would add 11 MB to agt, and 2 ms to the start of every command.
type exporter struct {
	settings *settings
	client   *http.Client
	warn     func(message string)
	// failing is true from a lost batch until one gets through, so that an outage gives only one warning.
	failing atomic.Bool
}

func newExporter(s *settings, warn func(string)) *exporter {
	// A redirect would take the headers, which are credentials, to another address.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &exporter{settings: s, client: &http.Client{Timeout: s.timeout, CheckRedirect: stay}, warn: warn}
}

// ExportSpans drops a batch that the collector does not take. It returns no error, since the SDK would log each one.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := e.post(ctx, encodeRequest(spans))
	if err != nil {
		e.giveUp(err.Error())
	} else {
		e.failing.Store(false)
	}
	return nil
}

func (e *exporter) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.settings.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = e.settings.headers.Clone()
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := e.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // Without the URL, which may hold a key.
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return nil
}

// giveUp warns that spans are lost, unless it has already done so during this outage.
func (e *exporter) giveUp(why string) {
	if !e.failing.Swap(true) {
		e.warn(fmt.Sprintf("traces did not reach the collector at %s: %s", e.settings.endpoint.Host, why))
	}
}

// Shutdown implements [sdk.SpanExporter].
func (e *exporter) Shutdown(context.Context) error { return nil }
