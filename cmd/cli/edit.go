package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// editFlags are the flags of every command that writes resources.
type editFlags struct {
	Global bool `help:"Write to the global layer, which all your projects see."`
	DryRun bool `help:"Show what would change, and write nothing."`
}

func (f editFlags) target(kind resources.Kind, name string) engine.EditTarget {
	return engine.EditTarget{Kind: kind, Name: name, Global: f.Global}
}

func (f editFlags) edit(a *app, e *engine.Engine, edit engine.Edit) error {
	result, err := e.Resources().Edit(a.ctx, edit, engine.EditOptions{DryRun: f.DryRun})
	if _, invalid := errors.AsType[resources.Diagnostics](err); invalid && !a.JSON {
		a.report(err)
		a.err.Line("Nothing was written.")
		return exitFailure
	} else if err != nil {
		return err
	}
	return a.print(result, func(p *render.Printer) {
		if len(result.Changes) == 0 && result.Kind != "" {
			p.Line("%s is already as you ask.", result.ID)
		}
		printEdit(a, p, result)
		printAuthorityOf(a.err, result)
	})
}

func printEdit(a *app, p *render.Printer, result *engine.EditResult) {
	verbs := map[string]string{"added": "Created", "modified": "Updated", "deleted": "Deleted"}
	if result.DryRun {
		verbs = map[string]string{"added": "Would create", "modified": "Would update", "deleted": "Would delete"}
	}
	for _, change := range result.Changes {
		p.Line("%s %s", verbs[change.Change], p.Cyan(change.File))
	}
	if result.DryRun {
		p.Diff(result.Diff)
	}
	a.err.Diagnostics(result.Warnings)
	for _, note := range result.Notes {
		a.err.Line("%s %s", a.err.Dim("note:"), note)
	}
}

// printAuthorityOf leaves out agents that come or go whole, as that is no news.
func printAuthorityOf(p *render.Printer, result *engine.EditResult) {
	whole := map[resources.ID]bool{}
	for _, change := range result.Changes {
		whole[resources.ID{Kind: change.Kind, Name: change.Name}] = change.Change != "modified"
	}
	for _, change := range result.Authority {
		style := p.Green
		if change.Direction == "widened" {
			style = p.Yellow
		}
		if !whole[resources.ID{Kind: change.Kind, Name: change.Agent}] {
			p.Line("%s %s %s", style(change.Direction+":"), change.Agent, change.What)
		}
	}
}

type deleteFlags struct {
	Recursive bool `short:"r" help:"Also delete what refers to it."`
	editFlags
}

func (f deleteFlags) delete(a *app, e *engine.Engine, kind resources.Kind, name string) error {
	return f.edit(a, e, engine.EditDelete{Target: f.target(kind, name), Recursive: f.Recursive})
}

// readFile reads a file named on the command line, or stdin for "-". It stops
// just past the size that any resource may have.
func (a *app) readFile(name string) ([]byte, error) {
	in := os.Stdin
	var err error
	if name != "-" {
		if in, err = os.Open(a.path(name)); err == nil {
			defer in.Close()
		}
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(in, resources.MaxFileBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &resources.Error{Code: "not_found", Message: fmt.Sprintf("cannot read %s: %v", name, pathErr.Err), Hint: "name a file, or - for standard input"}
	}
	if len(data) > resources.MaxFileBytes {
		return nil, &resources.Error{Code: "too_large", Message: fmt.Sprintf("%s is larger than the limit of %d MiB", name, resources.MaxFileBytes>>20)}
	}
	return data, err
}

// editFromFile gives a resource the whole text of a file.
func (f editFlags) editFromFile(a *app, e *engine.Engine, target engine.EditTarget, mode engine.EditMode, file string) error {
	text, err := a.readFile(file)
	if err != nil {
		return err
	}
	if file == "-" {
		file = "stdin"
	}
	return f.edit(a, e, engine.EditText{Target: target, Mode: mode, Text: text, From: file})
}

// edits collects the keys that flags set.
type edits []resources.Edit

// set adds an edit if the flag was given.
func set[T any](list *edits, flag *T, path ...string) {
	if flag != nil {
		*list = append(*list, resources.Set(*flag, path...))
	}
}
