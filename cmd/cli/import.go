package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/cmd/internal/clients"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpImportCmd struct {
	File string `arg:"" optional:"" help:"A client's file. By default, all that the project has; with --global, all of your own."`
	From string `placeholder:"CLIENT" help:"claude, claude-desktop, cursor, vscode, codex, gemini, opencode, windsurf, zed or copilot."`
	editFlags
}

func (c mcpImportCmd) Run(a *app, e *engine.Engine) error {
	im := newImport(a, e, resources.KindMCP, c.editFlags)
	for name, server := range clients.Names(serversOf(e, c.Global)) {
		im.versions[name] = clients.Version(server)
	}
	files, err := im.host.Find(a.realPath(c.File), c.From)
	if err != nil {
		return err
	}
	importer := clients.Importer{Host: im.host}
	for _, file := range files {
		data, err := clients.ReadFile(file.Path)
		if err != nil {
			return err
		}
		servers, err := importer.Servers(file, data)
		if err != nil {
			return err
		}
		im.queue(file.Path, servers...)
	}
	return im.run("servers")
}

type agentImportCmd struct {
	Path string `arg:"" help:"A Claude Code subagent, or a folder of them."`
	editFlags
}

func (c agentImportCmd) Run(a *app, e *engine.Engine) error {
	im := newImport(a, e, resources.KindAgent, c.editFlags)
	snapshot := e.Snapshot()
	known := clients.Known{Servers: clients.Names(serversOf(e, c.Global))}
	for name, model := range snapshot.Config.Models {
		if !c.Global || model.Origin.Layer == resources.LayerGlobal {
			known.Models = append(known.Models, name)
		}
	}
	for _, skill := range append(e.Skills().List(), e.Skills().Unlisted()...) {
		if skill.Valid && (!c.Global || skill.Layer == resources.LayerGlobal) {
			known.Skills = append(known.Skills, skill.Name)
		}
	}
	for name, agent := range snapshot.Agents {
		if !c.Global || agent.Origin.Layer == resources.LayerGlobal {
			im.versions[name] = agent.Origin.Version
		}
	}
	path := a.realPath(c.Path)
	files, err := clients.MarkdownFiles(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file != path && clients.IsSkill(file) {
			a.err.Line("Skipped %s: it is a skill, not a subagent.", im.host.Display(file))
			continue
		}
		data, err := clients.ReadFile(file)
		if err != nil {
			return err
		}
		if file == path || clients.IsSubagent(data) { // a folder may have a README
			im.queue(file, clients.Subagent(im.host.Display(file), data, known))
		}
	}
	return im.run("agents")
}

// realPath resolves a path from the command line against realDir. An empty name stays empty.
func (a *app) realPath(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	dir, _ := a.realDir() // It cannot fail: the project was just opened from there.
	return filepath.Join(dir, name)
}

// serversOf returns the valid servers in effect, or only the global ones.
func serversOf(e *engine.Engine, onlyGlobal bool) (servers []*resources.Server) {
	all := e.Snapshot().Servers
	for _, ref := range slices.Sorted(maps.Keys(all)) {
		if !onlyGlobal || all[ref].Origin.Layer == resources.LayerGlobal {
			servers = append(servers, all[ref])
		}
	}
	return servers
}

func clientHost(e *engine.Engine, global bool) clients.Host {
	home, _ := os.UserHomeDir() // without one, no user-wide file is found
	return clients.Host{Root: e.Snapshot().Project.Root, Home: home, Getenv: os.Getenv, Global: global}
}
