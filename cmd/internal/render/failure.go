package render

import (
	"context"
	"errors"

	"github.com/agt/agt/resources"
)

// Failure is an error as the command line, the server and the console report it.
type Failure struct {
	Error       resources.Error       `json:"error"`
	Diagnostics resources.Diagnostics `json:"diagnostics,omitempty"`
}

// Describe finds an error's code and hint. redact masks credentials.
func Describe(err error, redact func(string) string) Failure {
	f := Failure{Error: resources.Error{Code: "failed", Message: redact(err.Error())}}
	known, isKnown := errors.AsType[*resources.Error](err)
	switch {
	case isKnown:
		f.Error.Code, f.Error.Hint = known.Code, redact(known.Hint)
	case errors.As(err, &f.Diagnostics) && len(f.Diagnostics) > 0:
		f.Error.Code, f.Error.Hint = "invalid", redact(f.Diagnostics[0].Hint)
	case errors.Is(err, context.DeadlineExceeded):
		f.Error.Code = "timeout"
	case errors.Is(err, context.Canceled):
		f.Error.Code, f.Error.Message = "interrupted", "interrupted"
	}
	return f
}
