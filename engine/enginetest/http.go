package enginetest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/agt/agt/engine/model"
)

// object is a JSON object in a reply.
type object = map[string]any

// ServeHTTP plays the script over OpenAI's Responses and Chat Completions
// APIs and Ollama's own, streaming or not, at any path that ends in /responses,
// /chat/completions or /api/chat. A turn that fails with [model.ErrUnavailable] is an
// exhausted quota; any other failure is a 400.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var reply func(http.ResponseWriter, httpRequest, model.Response)
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		reply = replyResponses
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		reply = replyChat
	case strings.HasSuffix(r.URL.Path, "/api/chat"):
		reply = replyOllama
	default:
		http.NotFound(w, r)
		return
	}
	var body httpRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		replyError(w, err)
		return
	}
	req := body.neutral()
	resp, err := m.Generate(r.Context(), req)
	if err != nil {
		replyError(w, err)
		return
	}
	for _, part := range resp.Message.Parts {
		if part.Call != nil {
			part.Call.Tool = offeredName(part.Call.Tool, req.Tools)
		}
	}
	reply(w, body, resp)
}

// offeredName finds the name under which a client offers a tool: with agt's
// hash suffix, unchanged, with other punctuation, or behind a prefix.
func offeredName(name string, tools []model.Tool) string {
	sum := sha256.Sum256([]byte(name))
	hash, plain := fmt.Sprintf("_%x", sum[:4]), underscored(name)
	for _, matches := range []func(string) bool{
		func(offered string) bool { return strings.HasSuffix(offered, hash) },
		func(offered string) bool { return offered == name },
		func(offered string) bool { return underscored(offered) == plain },
		func(offered string) bool { return strings.HasSuffix(underscored(offered), "_"+plain) },
	} {
		for _, tool := range tools {
			if matches(tool.Name) {
				return tool.Name
			}
		}
	}
	return name
}

func underscored(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "_")
}

func replyError(w http.ResponseWriter, err error) {
	status, code := http.StatusBadRequest, "invalid_request"
	switch {
	case errors.Is(err, model.ErrUnavailable):
		status, code = http.StatusTooManyRequests, "insufficient_quota"
	case errors.Is(err, model.ErrContextWindow):
		code = "context_length_exceeded"
	}
	writeJSON(w, status, object{"error": object{"type": code, "code": code, "message": err.Error()}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}

func writeEvent(w http.ResponseWriter, event object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := event["type"]; ok {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event) // events hold only strings and numbers
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
}
