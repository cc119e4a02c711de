package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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

	NoLauncher bool `help:"For claude: start servers without sh. Those that use the project's files then work only from its root."`
}

type exported struct {
	File string `json:"file"`
	// OK is false if --check found the file out of date.
	OK      bool     `json:"ok"`
	Changed []string `json:"changed"`
	// Removed names those of the changed entries whose server is gone.
	Removed []string `json:"removed"`
	Notes   []string `json:"notes"`
}

// exportRecordFile is committed, so that an export in any clone knows which entries agt wrote.
const exportRecordFile = ".ctx/exported.json"

// exportRecord holds [clients.Export.Written] for each client's file.
type exportRecord map[string]map[string]string

func readExportRecord(project layering.Project) (exportRecord, error) {
	data, err := project.Read(exportRecordFile)
	if errors.Is(err, fs.ErrNotExist) {
		return exportRecord{}, nil
	}
	if err != nil {
		return nil, err
	}
	var record exportRecord
	text, err := resources.DecodeText(data)
	if err != nil || json.Unmarshal([]byte(text), &record) != nil || record == nil {
		return nil, resources.CodeInvalid.Errorf("%s is damaged", exportRecordFile).
			WithHint("restore it from git, or delete it: agt then forgets which entries it exported")
	}
	return record, nil
}

// save writes what an export changed in a client's file and in the record.
func (record exportRecord) save(project layering.Project, file string, export clients.Export) error {
	var changes []layering.Change
	if len(export.Changed) > 0 {
		changes = append(changes, layering.Change{File: file, Data: export.Data})
	}
	if !maps.Equal(record[file], export.Written) {
		record[file] = export.Written
		data, err := json.MarshalIndent(record, "", "  ")
		if err != nil {
			return err
		}
		changes = append(changes, layering.Change{File: exportRecordFile, Data: append(data, '\n')})
	}
	return project.Apply(changes)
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
	project := e.Snapshot().Project
	file := client.ProjectFiles[0]
	old, err := project.Read(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", file, err)
	}
	record, err := readExportRecord(project)
	if err != nil {
		return err
	}
	export, err := client.Export(clients.ExportRequest{
		Host: clientHost(e, false), Old: old, Servers: servers, Written: record[file], NoLauncher: c.NoLauncher,
	})
	if err != nil {
		return err
	}
	stale := len(export.Changed) > 0
	if !c.Check {
		if err := record.save(project, file, export); err != nil {
			return err
		}
	}
	result := exported{File: file, OK: !stale || !c.Check, Changed: export.Changed, Removed: export.Removed, Notes: export.Notes}
	return a.printCheck(result, result.OK, func(p *render.Printer) {
		switch {
		case len(servers) == 0 && !stale:
			p.Line("The project has no servers to export.")
		case !stale:
			p.Line("%s is up to date.", p.Cyan(file))
		case c.Check:
			p.Line("%s is %s: %s", p.Cyan(file), p.Red("out of date"), join(export.Changed))
			a.err.Hint("run `agt mcp export " + c.Client + "`")
		default:
			p.Line("Updated %s: %s", p.Cyan(file), join(export.Changed))
			if len(export.Removed) > 0 {
				p.Line("Removed, since agt no longer has them: %s", join(export.Removed))
			}
			if len(old) > 0 {
				a.err.Diff(resources.Mask(udiff.Unified("a/"+file, "b/"+file, string(old), string(export.Data))))
			}
		}
		a.printNotes(export.Notes)
	})
}

// projectServers returns the servers to export. It leaves out the global ones, so that an export is the
// same on every machine. An invalid server is an error: if it were skipped, --check would pass without it.
func projectServers(e *engine.Engine) ([]*resources.Server, error) {
	snapshot := e.Snapshot()
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		if !entry.Valid && entry.Layer != resources.LayerGlobal {
			return nil, snapshot.Problems(entry.ID)
		}
	}
	return slices.DeleteFunc(serversOf(e, false), func(s *resources.Server) bool { return s.Origin.Layer == resources.LayerGlobal }), nil
}
