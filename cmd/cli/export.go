package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/cmd/internal/clients"
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type mcpExportCmd struct {
	Client string `arg:"" enum:"claude,cursor,vscode" help:"claude, cursor or vscode."`
	Check  bool   `help:"Write nothing, and fail if the client's file is out of date."`
}

type exported struct {
	File string `json:"file"`
	// OK is false if --check found the file out of date.
	OK      bool     `json:"ok"`
	Changed []string `json:"changed"`
	Notes   []string `json:"notes"`
}

func (c mcpExportCmd) Run(a *app, e *engine.Engine) error {
	client, err := clients.Named(c.Client)
	if err != nil {
		return err
	}
	servers, err := projectServers(e)
	if err != nil {
		return err
	}
	project, file := e.Snapshot().Project, client.ProjectFiles[0]
	old, err := project.Read(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", file, err)
	}
	export, err := client.Export(clientHost(e, false), old, servers)
	if err != nil {
		return err
	}
	stale := len(export.Changed) > 0
	if stale && !c.Check {
		if err := project.Apply([]layering.Change{{File: file, Data: export.Data}}); err != nil {
			return err
		}
	}
	result := exported{File: file, OK: !stale || !c.Check, Changed: export.Changed, Notes: export.Notes}
	err = a.print(result, func(p *render.Printer) {
		switch {
		case len(servers) == 0:
			p.Line("The project has no servers to export.")
		case !stale:
			p.Line("%s is up to date.", p.Cyan(file))
		case c.Check:
			p.Line("%s is %s: %s", p.Cyan(file), p.Red("out of date"), join(export.Changed))
			a.err.Hint("run `agt mcp export " + c.Client + "`")
		default:
			p.Line("Updated %s: %s", p.Cyan(file), join(export.Changed))
			if len(old) > 0 {
				a.err.Diff(resources.Mask(udiff.Unified("a/"+file, "b/"+file, string(old), string(export.Data))))
			}
		}
		for _, note := range export.Notes {
			a.err.Line("%s %s", a.err.Dim("note:"), note)
		}
	})
	if err == nil && !result.OK {
		return exitFailure
	}
	return err
}

// projectServers leaves out the global servers, so that an export is the same
// on every machine. A broken server is an error, or --check would pass without it.
func projectServers(e *engine.Engine) ([]*resources.Server, error) {
	snapshot := e.Snapshot()
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		if !entry.Valid && entry.Layer == resources.LayerProject {
			return nil, snapshot.Problems(entry.ID)
		}
	}
	return slices.DeleteFunc(serversOf(e, false), func(s *resources.Server) bool { return s.Origin.Layer != resources.LayerProject }), nil
}
