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
	f := Failure{Error: resources.Error{Code: string(resources.CodeFailed), Message: redact(err.Error())}}
	known, isKnown := errors.AsType[*resources.Error](err)
	switch {
	case isKnown:
		f.Error.Code = known.Code
		f.Error.Hint = redact(known.Hint)
	case errors.As(err, &f.Diagnostics) && len(f.Diagnostics) > 0:
		f.Error.Code = string(resources.CodeInvalid)
		f.Error.Hint = redact(f.Diagnostics[0].Hint)
	case errors.Is(err, context.DeadlineExceeded):
		f.Error.Code = string(resources.CodeTimeout)
	case errors.Is(err, context.Canceled):
		f.Error.Code = string(resources.CodeInterrupted)
		f.Error.Message = "interrupted"
	}
	return f
}
