package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"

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
	result, err := f.apply(a, e, edit)
	if err != nil {
		return err
	}
	return a.print(result, func(p *render.Printer) { printEditResult(a, p, result) })
}

// apply is edit, but leaves the result for the caller to print.
func (f editFlags) apply(a *app, e *engine.Engine, edit engine.Edit) (*engine.EditResult, error) {
	result, err := e.Resources().Edit(a.ctx, edit, engine.EditOptions{DryRun: f.DryRun})
	if err != nil {
		return nil, a.explainInvalid(err, "Nothing was written.")
	}
	return result, nil
}

// explainInvalid handles an edit that was refused because its result would be invalid. It prints the
// diagnostics and then outcome, and returns exitFailure. It returns any other error, and all with --json, unchanged.
func (a *app) explainInvalid(err error, outcome string) error {
	_, invalid := errors.AsType[resources.Diagnostics](err)
	if !invalid || a.JSON {
		return err
	}
	a.report(err)
	a.err.Line("%s", outcome)
	return exitFailure
}

func printEditResult(a *app, p *render.Printer, result *engine.EditResult) {
	if len(result.Changes) == 0 && result.Kind != "" {
		p.Line("%s is already as you ask.", result.ID)
	}
	printEdit(a, p, result)
	printAuthorityOf(a.err, result)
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
	a.printNotes(result.Notes)
}

// printAuthorityOf shows how an edit changed what agents may do. It leaves out the agents
// that the edit created or deleted, since everything about those has changed.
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
		in, err = os.Open(a.path(name))
		if err == nil {
			defer in.Close()
		}
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(in, resources.MaxFileBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, resources.CodeNotFound.Errorf("cannot read %s: %v", name, pathErr.Err).
			WithHint("name a file, or - for standard input")
	}
	if len(data) > resources.MaxFileBytes {
		return nil, resources.CodeTooLarge.Errorf("%s is larger than the limit of %d MiB", name, resources.MaxFileBytes>>20)
	}
	return data, err
}

// editFromFile gives a resource the whole text of a file.
func (f editFlags) editFromFile(a *app, e *engine.Engine, target engine.EditTarget, mode engine.EditMode, file string) error {
	edit, err := a.textEdit(target, mode, file)
	if err != nil {
		return err
	}
	return f.edit(a, e, edit)
}

func (a *app) textEdit(target engine.EditTarget, mode engine.EditMode, file string) (engine.Edit, error) {
	text, err := a.readFile(file)
	if file == "-" {
		file = "stdin"
	}
	return engine.EditText{Target: target, Mode: mode, Text: text, From: file, Environ: os.Environ()}, err
}

// edits collects the keys that flags set.
type edits []resources.Edit

// set adds an edit if the flag was given.
func set[T any](list *edits, flag *T, path ...string) {
	if flag != nil {
		*list = append(*list, resources.Set(*flag, path...))
	}
}

// given reports whether any flag in a struct of flags was given.
func given(flags any) bool { return !reflect.ValueOf(flags).IsZero() }

func errFileAndFlags() error {
	return usage("--file holds the whole definition, so no flag can set a part of it")
}
