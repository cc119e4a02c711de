package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxReportDepth is deeper than any gateway wraps an error.
	maxReportDepth = 8
	// maxReportItems is how many items of a list of errors are read. A message has no room for more.
	maxReportItems = 10
)

// Report is a provider's account of an error.
type Report struct {
	Message string
	Codes   string
	Status  int
}

// IsError says whether the value of an "error" field reports one.
func IsError(value json.RawMessage) bool {
	switch string(value) {
	case "", "null", "false", `""`, "{}":
		return false
	}
	return true
}

// readReport finds the message and the codes in an error of any provider's
// shape. Text that is not JSON, such as a proxy's page, gives an empty report.
func readReport(data []byte) Report { return readNested(data[:min(len(data), maxErrorBytes)], 0) }

func readNested(data []byte, depth int) Report {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || depth > maxReportDepth {
		return Report{}
	}
	switch data[0] {
	case '"': // perhaps the JSON of another server's error
		text := decode[string](data)
		if inner := readNested([]byte(text), depth+1); inner.Message != "" {
			return inner
		}
		return Report{Message: text}
	case '[': // Gemini's errors, and a validator's list of faults
		var all Report
		items := decode[[]json.RawMessage](data)
		for _, item := range items[:min(len(items), maxReportItems)] {
			all = all.join("; ", readNested(item, depth+1))
		}
		return all
	}
	return decode[errorObject](data).report(depth + 1)
}

// errorObject has the fields in which providers put the parts of an error.
type errorObject struct {
	Error, Message, Detail, Code, Status json.RawMessage
	Type, Param                          string
	// Msg and Loc are one fault that a validator found, and the path to it.
	Msg string
	Loc []any
	// Metadata holds what OpenRouter was told by the provider behind it.
	Metadata struct{ Raw json.RawMessage }
}

func (o errorObject) report(depth int) Report {
	var said Report
	for _, field := range []json.RawMessage{o.Error, o.Message, o.Detail} {
		inner := readNested(field, depth)
		if strings.Contains(said.Message, inner.Message) {
			inner.Message = ""
		}
		said = said.join(": ", inner)
	}
	if o.Msg != "" {
		path := make([]string, len(o.Loc))
		for i, step := range o.Loc {
			path[i] = fmt.Sprint(step)
		}
		said = said.join(": ", Report{Message: strings.Join(path, ".")}).join(": ", Report{Message: o.Msg})
	}
	own := Report{Codes: strings.Join([]string{o.Type, o.Param, string(o.Code), string(o.Status)}, " ")}
	code, _ := strconv.Atoi(strings.Trim(string(o.Code), `"`))
	if code >= http.StatusBadRequest && code < 600 { // Mistral's codes are numbers of its own
		own.Status = code
	}
	return own.join("", said).join(": ", readNested(o.Metadata.Raw, depth))
}

func (r Report) join(separator string, more Report) Report {
	if r.Message == "" || more.Message == "" {
		separator = ""
	}
	return Report{
		Message: r.Message + separator + more.Message,
		Codes:   strings.TrimSpace(r.Codes + " " + more.Codes),
		Status:  cmp.Or(r.Status, more.Status),
	}
}

// Mentions says whether the message or the codes hold any of the lower-case phrases.
func (r Report) Mentions(phrases ...string) bool {
	text := strings.ToLower(r.Codes + " " + r.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// RefusesField says whether the server does not take the field at all, as
// opposed to the value that it was given.
func (r Report) RefusesField(names ...string) bool {
	return r.Mentions(names...) &&
		r.Mentions("extra_forbidden", "not permitted", "not allowed", "unknown", "unrecognized", "unsupported", "not supported")
}

func (r Report) isOverflow() bool {
	return r.Mentions("context_length", "context length", "context window", "context_window", "context size", "context limit",
		"prompt is too long", "prompt too long", "input is too long", "maximum number of tokens", "maximum prompt length",
		"maximum model length", "model token limit")
}

func (r Report) isUnknownModel(status int) bool {
	if status >= http.StatusInternalServerError {
		return false
	}
	if r.Mentions("model_not_found", "deploymentnotfound", "model_decommissioned", "invalid_model", "invalid model",
		"unknown model", "not a valid model", "model identifier is invalid", "no endpoints found for") {
		return true
	}
	return status == http.StatusNotFound && r.Mentions("model") &&
		r.Mentions("not found", "not_found", "does not exist", "deprecated", "no longer")
}

// streamStatus is the HTTP status that an error inside a stream stands for.
func (r Report) streamStatus() int {
	switch {
	case r.Status != 0:
		return r.Status
	case r.Mentions("rate_limit"):
		return http.StatusTooManyRequests
	case r.Mentions("invalid", "policy", "permission", "not_found"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// hint names the setting that a rejection is about.
func (r Report) hint() string {
	const where = " in the model's table in config.toml"
	switch {
	case r.Mentions("'tools'") && r.Mentions("too long", "maximum number"):
		return "give the agent fewer tools: OpenAI takes at most 128"
	case r.Mentions("not support tools", "support tool use"):
		return "choose a model that can call tools, with agt model use MODEL"
	case r.Mentions("temperature"):
		return "change or remove temperature" + where
	case r.Mentions("think", "effort"):
		return "change or remove reasoning_effort" + where
	case r.Mentions("max_tokens", "max_completion_tokens", "max_output_tokens"):
		return "change max_output_tokens" + where
	case r.Mentions("more system memory", "out of memory"):
		return "lower context_window" + where + ", or choose a smaller model"
	}
	return ""
}
