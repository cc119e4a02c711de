package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// app is what a command's Run method gets. A Run method that also takes an
// *engine.Engine gets the open project.
type app struct {
	*globals
	ctx     context.Context
	options engine.Options
	// out takes results; err takes progress, notes and prompts.
	out, err *render.Printer
	// person is nil where there is nobody to ask.
	person *person

	opened *engine.Engine
}

func newApp(ctx context.Context, options engine.Options, flags *globals) *app {
	a := &app{globals: flags, ctx: ctx, options: options, out: render.New(os.Stdout), err: render.New(os.Stderr)}
	a.person = newPerson(os.Stdin, a.err)
	return a
}

// engine opens the project, once.
func (a *app) engine() (*engine.Engine, error) {
	if a.opened != nil {
		return a.opened, nil
	}
	options := a.options
	if a.Config != "" {
		options.ConfigFile = a.Config
	}
	options.NoGlobal = options.NoGlobal || a.NoGlobal
	options.Trust = options.Trust || a.TrustAll
	if options.ConfirmTrust == nil {
		options.ConfirmTrust = a.confirmTrust
	}
	if options.Warn == nil {
		options.Warn = a.warn
	}
	var err error
	a.opened, err = engine.Open(a.Dir, options)
	return a.opened, err
}

func (a *app) close() {
	if a.opened != nil {
		if err := a.opened.Close(); err != nil {
			a.warn(err.Error())
		}
	}
}

// expectProject warns where there is no project. For a check that would
// otherwise pass for ever in the wrong folder, it fails.
func (a *app) expectProject(e *engine.Engine, isCheck bool) error {
	snapshot := e.Snapshot()
	if hasProject(snapshot) {
		return nil
	}
	err := &resources.Error{Code: "not_found", Message: "there is no agt project in or above " + snapshot.Project.Root, Hint: "name its folder with -C, or run `agt init`"}
	if isCheck {
		return err
	}
	a.warn(err.Message)
	return nil
}

// hasProject does not count a folder that holds only agt's data, which any command may leave.
func hasProject(snapshot *layering.Snapshot) bool {
	names, err := os.ReadDir(snapshot.Project.Dir)
	onlyData := len(names) == 1 && names[0].Name() == "data"
	return err == nil && !onlyData ||
		slices.ContainsFunc(snapshot.Entries, func(entry layering.Entry) bool { return entry.Layer == resources.LayerProject })
}

// path resolves a path from the command line against -C.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}

// print writes a command's result: as JSON with --json, and otherwise by text.
func (a *app) print(result any, text func(*render.Printer)) error {
	if !a.JSON {
		text(a.out)
		return nil
	}
	encoded, err := render.JSON(result, "  ")
	if err == nil {
		_, err = fmt.Print(encoded)
	}
	return err
}

func (a *app) warn(message string) { a.err.Line("%s %s", a.err.Yellow("warning:"), message) }
