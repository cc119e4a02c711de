package acp

import (
	"fmt"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// The protocol's error codes.
const (
	codeInvalidParams = -32602
	codeInternal      = -32603
	codeNotFound      = -32002
)

// failure returns err as the protocol's error. Editors show its message, so
// that also says what to do. e is nil if no project is open.
func failure(e *engine.Engine, err error) error {
	redact := func(text string) string { return text }
	folder := "the project"
	if e != nil {
		redact = e.Redact
		folder = e.Snapshot().Project.Root
	}
	described := render.Describe(err, redact).Error
	code := codeInternal
	hint := described.Hint
	switch resources.CodeOf(&described) {
	case resources.CodeUsage, resources.CodeTooLarge:
		code = codeInvalidParams
	case resources.CodeNotFound:
		code = codeNotFound
	case resources.CodeUntrusted:
		hint = fmt.Sprintf("run `agt trust` in a terminal in %s, then send the message again", folder)
	case resources.CodeMissingKey:
		hint = `agt has the editor's environment: start the editor where that variable is set, ` +
			`or add it to "env" in the editor's settings for this agent`
	}
	message := described.Message
	if hint != "" {
		message += "\n\nhint: " + hint
	}
	return protocol.NewRequestError(code, message, nil)
}
