package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/terminal"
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
	// screen shows the status and the text being typed, below the output of both streams.
	screen *terminal.Screen
	// person is nil where there is nobody to ask.
	person *person
	// attendant shows the progress that MCP servers report, and passes on their questions.
	attendant *attendant

	// opened is nil until the engine method has opened the project.
	opened *engine.Engine
}

func newApp(ctx context.Context, options engine.Options, flags *globals) *app {
	a := &app{globals: flags, ctx: ctx, options: options, out: render.New(os.Stdout), err: render.New(os.Stderr)}
	a.screen = terminal.NewScreen(os.Stderr)
	if a.err.IsTerminal() {
		a.err.Redirect(a.screen.Above(os.Stderr))
	}
	if a.out.IsTerminal() {
		a.out.Redirect(a.screen.Above(os.Stdout))
	}
	a.person = a.personAt(os.Stdin)
	a.attendant = newAttendant(a)
	return a
}

// engine opens the project, once.
func (a *app) engine() (*engine.Engine, error) {
	if a.opened != nil {
		return a.opened, nil
	}
	var err error
	a.opened, err = engine.Open(a.Dir, a.engineOptions())
	return a.opened, err
}

// engineOptions returns the host's options, with what the global flags add.
func (a *app) engineOptions() engine.Options {
	options := a.options
	if a.Config != "" {
		options.ConfigFile = a.Config
	}
	options.NoGlobal = options.NoGlobal || a.NoGlobal
	options.Trust = options.Trust || a.TrustAll
	if options.ConfirmTrust == nil {
		options.ConfirmTrust = a.confirmTrust
	}
	if options.AskForServer == nil {
		options.AskForServer = a.attendant.ask
	}
	if options.OnProgress == nil {
		options.OnProgress = a.attendant.progress
	}
	if options.Warn == nil {
		options.Warn = a.warn
	}
	return options
}

func (a *app) close() {
	if a.opened != nil {
		if err := a.opened.Close(); err != nil {
			a.warn(err.Error())
		}
	}
}

// expectProject warns if there is no project. If isCheck is set it returns an error
// instead, because a check that is run in the wrong folder would otherwise always pass.
func (a *app) expectProject(e *engine.Engine, isCheck bool) error {
	snapshot := e.Snapshot()
	if hasProject(snapshot) {
		return nil
	}
	err := resources.CodeNotFound.Errorf("there is no agt project in or above %s", snapshot.Project.Root).
		WithHint("name its folder with -C, or run `agt init`")
	if isCheck {
		return err
	}
	a.warn(err.Message)
	return nil
}

// hasProject reports whether the snapshot is of a project that someone has set up.
// A .ctx folder that holds only agt's data does not count, since any command may create one.
func hasProject(snapshot *layering.Snapshot) bool {
	names, err := os.ReadDir(snapshot.Project.Dir)
	onlyData := len(names) == 1 && names[0].Name() == "data"
	if err == nil && !onlyData {
		return true
	}
	return slices.ContainsFunc(snapshot.Entries, func(entry layering.Entry) bool { return entry.Layer != resources.LayerGlobal })
}

// path resolves a path from the command line against -C.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}

// realDir returns the folder that -C names in the form that the project's root has: absolute, and with no symlink.
func (a *app) realDir() (string, error) {
	dir, err := filepath.Abs(a.Dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// print writes a command's result: as JSON with --json, and otherwise by calling text.
func (a *app) print(result any, text func(*render.Printer)) error {
	if !a.JSON {
		text(a.out)
		return nil
	}
	encoded, err := render.JSON(result, "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(a.out, encoded)
	return err
}

// printCheck is print for a command that can fail after it has a result. Unless passed is set, the command exits 1.
func (a *app) printCheck(result any, passed bool, text func(*render.Printer)) error {
	if err := a.print(result, text); err != nil {
		return err
	}
	if !passed {
		return exitFailure
	}
	return nil
}

func (a *app) printNotes(notes []string) {
	for _, note := range notes {
		a.err.Line("%s %s", a.err.Dim("note:"), note)
	}
}

func (a *app) warn(message string) { a.err.Line("%s %s", a.err.Yellow("warning:"), message) }
