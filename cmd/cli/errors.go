package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/resources"
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

const (
	exitFailure exitStatus = 1
	exitUsage   exitStatus = 2
	exitWaiting exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// failure is the JSON form of an error.
type failure struct {
	Error       resources.Error       `json:"error"`
	Diagnostics resources.Diagnostics `json:"diagnostics,omitempty"`
}

func (a *app) describe(err error) failure {
	f := failure{Error: resources.Error{Code: "failed", Message: err.Error()}}
	if known, ok := errors.AsType[*resources.Error](err); ok {
		f.Error.Code, f.Error.Hint = known.Code, known.Hint
	} else if errors.As(err, &f.Diagnostics) && len(f.Diagnostics) > 0 {
		f.Error.Code, f.Error.Hint = "invalid", f.Diagnostics[0].Hint
	} else if errors.Is(err, context.Canceled) {
		f.Error.Code, f.Error.Message = "interrupted", "interrupted"
	}
	if a.opened != nil {
		f.Error.Message, f.Error.Hint = a.opened.Redact(f.Error.Message), a.opened.Redact(f.Error.Hint)
	}
	return f
}

// report says what went wrong, if anything, and returns the exit status.
func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	f := a.describe(err)
	// If stdout is gone too, the exit status is all that is left to tell.
	_ = a.print(f, func(*render.Printer) {
		if len(f.Diagnostics) > 0 {
			a.err.Diagnostics(f.Diagnostics)
			return
		}
		a.err.Line("%s %s", a.err.Red("error:"), f.Error.Message)
		a.err.Hint(f.Error.Hint)
	})
	if f.Error.Code == "usage" {
		return int(exitUsage)
	}
	return int(exitFailure)
}

func usageError(err error) error {
	command := "agt"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context.Selected() != nil {
		command += " " + parse.Context.Selected().Path()
	}
	return &resources.Error{Code: "usage", Message: err.Error(), Hint: fmt.Sprintf("see `%s --help`", command)}
}

// usage returns the error for flags that do not go together.
func usage(format string, args ...any) error {
	return &resources.Error{Code: "usage", Message: fmt.Sprintf(format, args...)}
}
