package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const (
	maxMessageRunes = 300
	// minSecretLength keeps a header such as "X-Title: agt" from masking ordinary words.
	minSecretLength = 8

	hintBaseURL  = "check provider, base_url and api in config.toml"
	hintLater    = "try again later"
	hintOverflow = "send less, or choose a model with a larger context window"
)

// kind says what can be done about a failure.
type kind int

const (
	permanent    kind = iota
	rejected          // permanent for this request, but a simpler one may succeed
	unknownModel      // permanent for this model
	unreachable       // permanent, unless the server has answered before
	transient         // worth retrying now
	unavailable       // worth retrying later
	overflow          // past the context window
)

type failure struct {
	cause resources.Error
	kind  kind
	// status and report are the server's own account, if it gave one.
	status int
	report Report
	// wait is what the provider asked for, if anything.
	wait time.Duration
}

func (f *failure) Error() string { return f.cause.Message }

func (f *failure) Unwrap() error { return &f.cause }

func (f *failure) Is(target error) bool {
	return target == model.ErrUnavailable && (f.kind == transient || f.kind == unavailable) ||
		target == model.ErrContextWindow && f.kind == overflow ||
		target == model.ErrUnknownModel && f.kind == unknownModel
}

// refusedKey reports whether the server refused the key. AWS answers 403, not 401, to a token that has expired.
func (f *failure) refusedKey() bool {
	return f.status == http.StatusUnauthorized || f.status == http.StatusForbidden && f.report.Mentions("expired")
}

func (c *Client) fail(kind kind, what, hint string) *failure {
	cause := resources.Error{Code: string(resources.CodeFailed), Message: "the model at " + c.BaseURL + " " + what, Hint: hint}
	return &failure{kind: kind, cause: cause}
}

// Rejection reports whether err is a server's refusal of the request as it was
// sent, and returns the server's reason.
func Rejection(err error) (Report, bool) {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.status == 0 || f.kind != rejected && f.kind != permanent {
		return Report{}, false
	}
	return f.report, true
}

// Broken reports an answer that ended before it was whole.
func (c *Client) Broken() error {
	return c.fail(transient, "broke off before its answer was complete", hintLater)
}

// Overflowed reports an answer that ended because the context window was full.
// That answer is paid for, so return its usage beside the error.
func (c *Client) Overflowed() error {
	return c.fail(overflow, "filled its context window before its answer was complete", hintOverflow)
}

// Unreadable reports an answer that does not follow the API, and why.
func (c *Client) Unreadable(why string) error {
	return c.fail(permanent, "sent an answer that does not follow its API: "+why, hintBaseURL)
}

// Decode reads a part of an answer. Its error names the field at fault, but
// quotes nothing.
func (c *Client) Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return c.Unreadable("it is not JSON")
	}
	return c.Unreadable(c.short(fmt.Sprintf("%s cannot be this %s", cmp.Or(mismatch.Field, "the whole"), mismatch.Value)))
}

// Reported classifies an error that arrived, as JSON, inside a stream.
func (c *Client) Reported(data []byte) error { return c.classify(http.StatusOK, readReport(data)) }

func (c *Client) classify(status int, r Report) *failure {
	var said string
	if status < http.StatusMultipleChoices {
		status = r.streamStatus()
	} else {
		said = fmt.Sprintf(" (HTTP %d)", status)
	}
	if r.Message != "" {
		said += ": " + c.short(r.Message)
	}
	f := c.failureFor(status, r, said)
	f.status = status
	f.report = r
	return f
}

// failureFor decides a failure's kind, message and hint. The message ends with said, which quotes the server.
func (c *Client) failureFor(status int, r Report, said string) *failure {
	outOfQuota := r.Mentions("insufficient_quota", "billing_error", "credit balance", "usage limit")
	// llama.cpp and Ollama answer 500 to input that they will never take.
	hopeless := status == http.StatusNotImplemented || r.Mentions("not supported", "too large", "more system memory")
	switch {
	case status == http.StatusUnauthorized:
		return c.unauthorized()
	case status == http.StatusPaymentRequired || outOfQuota:
		return c.fail(unavailable, "is out of quota"+said, "check the plan and billing of your account")
	case status == http.StatusTooManyRequests:
		return c.fail(transient, "is rate limited"+said, hintLater)
	case status == http.StatusRequestEntityTooLarge || r.isOverflow():
		return c.fail(overflow, "was sent more than it can take"+said, hintOverflow)
	case r.isUnknownModel(status):
		return c.fail(unknownModel, "was not found"+said, "check model in config.toml")
	case status == http.StatusForbidden && c.lastKey() != "":
		return c.fail(permanent, "denied access to "+c.keyName()+said, "check what the key may use")
	// OpenRouter answers 404 when no provider of the model takes images, or tools.
	case status == http.StatusNotFound && !r.Mentions("that support") || status == http.StatusMethodNotAllowed:
		return c.fail(permanent, "was not found"+said,
			`check model and base_url in config.toml; a server that has only Chat Completions needs api = "chat"`)
	case status == http.StatusRequestTimeout || status == http.StatusConflict,
		status >= http.StatusInternalServerError && !hopeless:
		return c.fail(transient, "failed"+said, hintLater)
	}
	return c.fail(rejected, "rejected the request"+said, cmp.Or(r.hint(), "check the model's settings in config.toml"))
}

// unauthorized leaves out the provider's message, which often quotes a part of the key.
func (c *Client) unauthorized() *failure {
	switch {
	case c.keys != nil:
		return c.fail(permanent, "refused "+c.keyName()+" (HTTP 401)", "check that the command prints a valid key for this provider")
	case c.lastKey() != "":
		return c.fail(permanent, "refused "+c.keyName()+" (HTTP 401)", "export a valid key for this provider")
	case len(c.headers) > 0:
		return c.fail(permanent, "did not accept the headers that were sent (HTTP 401)",
			"check http_headers and env_http_headers, or name a key's variable in api_key_env")
	}
	return c.fail(permanent, "needs an API key (HTTP 401), and none was sent", "name its variable in api_key_env, and export it")
}

// short makes a server's text safe to show: one bounded line without the key
// or a header's value.
func (c *Client) short(text string) string {
	if key := c.lastKey(); key != "" {
		text = strings.ReplaceAll(text, key, "***")
	}
	for _, value := range c.headers {
		secret := value[strings.LastIndexByte(value, ' ')+1:] // without a scheme, such as Bearer
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxMessageRunes {
		return string(line[:maxMessageRunes]) + "…"
	}
	return string(line)
}
