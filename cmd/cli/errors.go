package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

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

func (a *app) describe(err error) render.Failure {
	if a.opened == nil {
		return render.Describe(err, func(text string) string { return text })
	}
	return render.Describe(err, a.opened.Redact)
}

// report says what went wrong, if anything, and returns the exit status.
func (a *app) report(err error) int {
	if err = cmp.Or(err, a.out.Err()); err == nil {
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
	hint := "see `agt --help`"
	parse, ok := errors.AsType[*kong.ParseError](err)
	word, isExtra := strings.CutPrefix(err.Error(), "unexpected argument ")
	switch {
	case !ok:
	case parse.Context.Selected() != nil:
		command := parse.Context.Selected()
		if hint = fmt.Sprintf("see `agt %s --help`", command.Path()); isExtra && len(command.Positional) > 0 {
			hint = "put quotes around an argument of several words, or " + hint
		}
	case isExtra:
		word, _, _ = strings.Cut(word, ",")
		var meant []string
		for _, leaf := range parse.Context.Model.Leaves(true) {
			if leaf.Name == word {
				meant = append(meant, "`agt "+leaf.Path()+"`")
			}
		}
		if len(meant) > 0 {
			hint = "did you mean " + strings.Join(meant, " or ") + "?"
		}
	}
	return &resources.Error{Code: "usage", Message: err.Error(), Hint: hint}
}

// usage returns the error for flags that do not go together.
func usage(format string, args ...any) error {
	return &resources.Error{Code: "usage", Message: fmt.Sprintf(format, args...)}
}
