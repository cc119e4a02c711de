package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const (
	maxMessageRunes = 300
	hintBaseURL     = "check provider, base_url and api in config.toml"
	hintLater       = "try again later"
)

// kind says what can be done about a failure.
type kind int

const (
	permanent   kind = iota
	rejected         // permanent for this request, but a plainer one may pass
	unreachable      // permanent, unless the server has answered before
	transient        // worth retrying now
	unavailable      // worth retrying later
	overflow         // past the context window
)

type failure struct {
	cause resources.Error
	kind  kind
	// wait is what the provider asked for, if anything.
	wait time.Duration
}

func (f *failure) Error() string { return f.cause.Message }

func (f *failure) Unwrap() error { return &f.cause }

func (f *failure) Is(target error) bool {
	return target == model.ErrUnavailable && (f.kind == transient || f.kind == unavailable) ||
		target == model.ErrContextWindow && f.kind == overflow
}

func (c *Client) fail(kind kind, what, hint string) *failure {
	return &failure{kind: kind, cause: resources.Error{Code: "failed", Message: "the model at " + c.BaseURL + " " + what, Hint: hint}}
}

// Broken reports an answer that ended before it was whole.
func (c *Client) Broken() error {
	return c.fail(transient, "broke off before its answer was complete", hintLater)
}

// Unreadable reports an answer that does not follow the API.
func (c *Client) Unreadable() error {
	return c.fail(permanent, "sent an answer that does not follow its API", hintBaseURL)
}

// Reported classifies an error that arrived, as JSON, inside a stream.
func (c *Client) Reported(data []byte) error { return c.classify(http.StatusOK, readReport(data)) }

// report is a provider's account of an error.
type report struct {
	Message string
	Codes   string
	Status  int
}

// readReport reads {"error":{…}}, {"error":"…"}, {"detail":"…"} or a bare error object.
func readReport(data []byte) report {
	var body struct {
		Error, Code           json.RawMessage
		Message, Detail, Type string
	}
	_ = json.Unmarshal(data, &body) // keeps the fields that have the expected type
	if len(body.Error) > 0 && body.Error[0] == '{' {
		return readReport(body.Error)
	}
	_ = json.Unmarshal(body.Error, &body.Message)
	status, _ := strconv.Atoi(string(body.Code))
	return report{Message: cmp.Or(body.Message, body.Detail), Codes: body.Type + " " + string(body.Code), Status: status}
}

func (r report) mentions(phrases ...string) bool {
	text := strings.ToLower(r.Codes + " " + r.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// streamStatus is the HTTP status that an error inside a stream stands for.
func (r report) streamStatus() int {
	switch {
	case r.Status >= http.StatusBadRequest:
		return r.Status
	case r.mentions("rate_limit"):
		return http.StatusTooManyRequests
	case r.mentions("invalid", "policy", "permission", "not_found"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (c *Client) classify(status int, r report) *failure {
	var said string
	if status < http.StatusMultipleChoices {
		status = r.streamStatus()
	} else {
		said = fmt.Sprintf(" (HTTP %d)", status)
	}
	if r.Message != "" {
		said += ": " + c.short(r.Message)
	}
	switch {
	case status == http.StatusUnauthorized && c.Key == "":
		return c.fail(permanent, "needs an API key (HTTP 401), and none was sent", "name its variable in api_key_env, and export it")
	case status == http.StatusUnauthorized: // the provider's message often quotes a part of the key
		return c.fail(permanent, "refused "+c.keyName()+" (HTTP 401)", "export a valid key for this provider")
	case status == http.StatusPaymentRequired || r.mentions("insufficient_quota", "billing_error", "credit balance", "usage limit"):
		return c.fail(unavailable, "is out of quota"+said, "check the plan and billing of your account")
	case status == http.StatusTooManyRequests:
		return c.fail(transient, "is rate limited"+said, hintLater)
	case status == http.StatusRequestEntityTooLarge || r.mentions("context_length", "context length", "context window",
		"context size", "context limit", "prompt is too long", "maximum number of tokens"):
		return c.fail(overflow, "was sent more than it can take"+said, "send less, or choose a model with a larger context window")
	case status == http.StatusForbidden && c.Key != "":
		return c.fail(permanent, "denied access to "+c.keyName()+said, "check what the key may use")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return c.fail(permanent, "was not found"+said, `check model and base_url in config.toml; a server that has only Chat Completions needs api = "chat"`)
	// llama.cpp answers 500 to input that it will never take.
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError && status != http.StatusNotImplemented &&
		!r.mentions("not supported", "too large"):
		return c.fail(transient, "failed"+said, hintLater)
	}
	return c.fail(rejected, "rejected the request"+said, "check the model's settings in config.toml")
}

// short makes a server's text safe to show: one bounded line without the key.
func (c *Client) short(text string) string {
	if c.Key != "" {
		text = strings.ReplaceAll(text, c.Key, "***")
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxMessageRunes {
		return string(line[:maxMessageRunes]) + "…"
	}
	return string(line)
}
