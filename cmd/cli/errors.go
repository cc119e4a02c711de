package cli

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/resources"
)

// exitStatus is the error of a command that has already printed what went wrong. It only sets the exit status.
type exitStatus int

const (
	exitFailure exitStatus = 1
	exitUsage   exitStatus = 2
	exitWaiting exitStatus = 3
	// exitClosedPipe is what a shell reports for a program that SIGPIPE ended.
	exitClosedPipe exitStatus = 141
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func (a *app) describe(err error) render.Failure {
	if a.opened == nil {
		return render.Describe(err, func(text string) string { return text })
	}
	return render.Describe(err, a.opened.Redact)
}

// failures is the error of a command that went on after some of its items had failed.
type failures []error

func (f failures) Error() string   { return errors.Join(f...).Error() }
func (f failures) Unwrap() []error { return f }

func (a *app) printError(err error) {
	if several, ok := errors.AsType[failures](err); ok {
		for _, one := range several {
			a.printError(one)
		}
		return
	}
	f := a.describe(err)
	if len(f.Diagnostics) > 0 {
		a.err.Diagnostics(f.Diagnostics)
		return
	}
	a.err.Line("%s %s", a.err.Red("error:"), f.Error.Message)
	a.err.Hint(f.Error.Hint)
}

// report says what went wrong, if anything, and returns the exit status.
func (a *app) report(err error) int {
	lost := a.out.Err()
	if errors.Is(lost, syscall.EPIPE) {
		return int(exitClosedPipe)
	}
	if lost != nil {
		a.err.Line("%s the output is incomplete: %s", a.err.Red("error:"), lost)
		return int(exitFailure)
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	f := a.describe(err)
	// If this write fails, the exit status still reports the failure.
	_ = a.print(f, func(*render.Printer) { a.printError(err) })
	if resources.CodeOf(&f.Error) == resources.CodeUsage {
		return int(exitUsage)
	}
	return int(exitFailure)
}

// usage returns the error for a wrong command line, which exits 2.
func usage(format string, args ...any) error {
	return resources.CodeUsage.Errorf(format, args...)
}
