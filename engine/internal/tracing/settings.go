package tracing

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultEndpoint = "http://localhost:4318"
	defaultTimeout  = 10 * time.Second
	defaultPatience = 500 * time.Millisecond
)

// settings holds the standard OTEL_ variables for exporting. The SDK itself reads those for sampling and batching.
type settings struct {
	endpoint *url.URL
	headers  http.Header
	// timeout bounds a request, and patience the wait for the last one when agt ends.
	timeout, patience time.Duration
	// content says that spans include prompts, answers, and the arguments and results of calls.
	content bool
}

// readSettings returns nil unless traces are asked for.
func readSettings(getenv func(string) string, secret func(string)) (*settings, error) {
	option := func(name string) string {
		return cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporters := strings.Split(strings.ReplaceAll(getenv("OTEL_TRACES_EXPORTER"), " ", ""), ",")
	wanted := slices.Contains(exporters, "otlp") || exporters[0] == "" && option("ENDPOINT") != ""
	if !wanted || strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	if option("PROTOCOL") == "grpc" {
		return nil, errors.New("agt speaks OTLP over HTTP; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, and use that port (usually 4318)")
	}
	s := &settings{timeout: defaultTimeout, patience: defaultPatience}
	var err error
	s.endpoint, err = readEndpoint(getenv)
	if err != nil {
		return nil, err
	}
	s.headers, err = parseHeaders(option("HEADERS"), secret)
	if err != nil {
		return nil, err
	}
	if text := option("TIMEOUT"); text != "" {
		milliseconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil || milliseconds == 0 {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_TIMEOUT is %q, and must be a number of milliseconds above 0", text)
		}
		s.timeout = time.Duration(milliseconds) * time.Millisecond
		s.patience = s.timeout
	}
	capture := strings.ToLower(getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	s.content = capture == "true" || capture == "span_only" || capture == "span_and_event"
	return s, nil
}

func readEndpoint(getenv func(string) string) (*url.URL, error) {
	base := cmp.Or(getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), defaultEndpoint)
	address := cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimSuffix(base, "/")+"/v1/traces")
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as " + defaultEndpoint)
	}
	return endpoint, nil
}

// parseHeaders reads "name=value,name=value", where the values are percent-encoded.
func parseHeaders(list string, secret func(string)) (http.Header, error) {
	headers := http.Header{}
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, encoded, hasValue := strings.Cut(entry, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !hasValue || err != nil {
			return nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS must look like name=value,name=value, with any % in a value written as %25")
		}
		secret(value)
		headers.Set(strings.TrimSpace(name), value)
	}
	return headers, nil
}
