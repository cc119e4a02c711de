package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

type mcpCmd struct {
	List mcpListCmd `cmd:"" group:"Define" help:"List servers." example:"agt mcp list"`
	Info mcpInfoCmd `cmd:"" group:"Define" help:"Show a server's definition." example:"agt mcp info team/tracker"`

	Create   mcpCreateCmd `cmd:"" group:"Define" help:"Register a server by its command, its address or its README's text." example:"agt mcp create calc --probe -- node server.mjs" example:"agt mcp create tracker --url https://tracker.example.com/mcp" example:"agt mcp create files --file files.json"`
	Update   mcpUpdateCmd `cmd:"" group:"Define" help:"Change or replace a server's definition." example:"agt mcp update calc --env DEBUG=1 --watch 'src/**'" example:"agt mcp update files --file files.json"`
	Delete   mcpDeleteCmd `cmd:"" group:"Define" help:"Move a server to the trash." example:"agt mcp delete files"`
	Category categoryCmd  `cmd:"" group:"Define" help:"Manage the folders that group servers." example:"agt mcp category list"`

	Test  mcpTestCmd  `cmd:"" group:"Check" help:"Check a server's definition, starting nothing." example:"agt mcp test files"`
	Probe mcpProbeCmd `cmd:"" group:"Check" help:"Start or reach a server as a run would, and review what it offers." example:"agt mcp probe files"`
	Lock  mcpLockCmd  `cmd:"" group:"Check" help:"Pin servers' tools, so that a run refuses changed ones." example:"agt mcp lock files" example:"agt mcp lock --check --trust"`

	Call   mcpCallCmd   `cmd:"" group:"Try" help:"Call one of a server's tools." example:"agt mcp call calc add a=2 b=3" example:"agt mcp call calc add --args '{\"a\": 2, \"b\": 3}' --trace"`
	Read   mcpReadCmd   `cmd:"" group:"Try" help:"Read one of a server's resources." example:"agt mcp read calc calc://constants"`
	Prompt mcpPromptCmd `cmd:"" group:"Try" help:"Get one of a server's prompts." example:"agt mcp prompt calc explain topic=primes"`

	Login  mcpLoginCmd  `cmd:"" group:"OAuth" help:"Log in to a server in the browser." example:"agt mcp login team/tracker"`
	Logout mcpLogoutCmd `cmd:"" group:"OAuth" help:"Delete a server's stored tokens." example:"agt mcp logout team/tracker"`

	Import mcpImportCmd `cmd:"" group:"Share" help:"Register the servers that other clients already have." example:"agt mcp import --dry-run" example:"agt mcp import --from claude-desktop --global"`
	Export mcpExportCmd `cmd:"" group:"Share" help:"Write the project's servers into another client's file." example:"agt mcp export cursor --check"`
}

// serverArg names a server.
type serverArg struct {
	Ref      string `arg:"" predictor:"server" help:"category/name, or a name that only one server has."`
	Category string `placeholder:"C" help:"The server's category."`
}

func (s serverArg) ref() string {
	if s.Category == "" || strings.HasPrefix(s.Ref, s.Category+"/") {
		return s.Ref
	}
	return s.Category + "/" + s.Ref
}

type mcpTestCmd struct {
	serverArg
	strictFlag
}

func (c mcpTestCmd) Run(a *app, e *engine.Engine) error {
	return c.validate(a, e, c.ref(), resources.KindMCP)
}

type mcpListCmd struct {
	Category string `placeholder:"C" help:"List only this category."`
}

type listedServer struct {
	layering.Entry
	Name        string `json:"name"`
	Category    string `json:"category"`
	Reference   string `json:"reference"`
	Description string `json:"description"`
	Transport   string `json:"transport"`
	Disabled    bool   `json:"disabled"`
	Locked      bool   `json:"locked"`
	target      string
}

func (c mcpListCmd) Run(a *app, e *engine.Engine) error {
	snapshot := e.Snapshot()
	servers := []listedServer{}
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		listed := listedServer{Entry: entry, Name: entry.Name, Category: resources.DefaultCategory, Reference: entry.Name}
		if category, name, ok := strings.Cut(entry.Name, "/"); ok {
			listed.Category, listed.Name = category, name
		}
		if s := snapshot.Servers[entry.Name]; s != nil {
			listed.Description = s.Description
			listed.Transport = s.Transport
			listed.Disabled = s.Disabled
			listed.Locked = s.Lock != nil
			listed.target = s.Target()
		}
		if c.Category == "" || c.Category == listed.Category {
			servers = append(servers, listed)
		}
	}
	return a.print(map[string][]listedServer{"servers": servers}, func(p *render.Printer) {
		if len(servers) == 0 {
			a.err.Line("No MCP servers yet. `agt mcp create NAME -- COMMAND` or `agt mcp import` adds some.")
		}
		table := p.Table()
		for _, s := range servers {
			var state render.Text
			if s.Disabled {
				state = p.Yellow("disabled")
			} else if s.Locked {
				state = "locked"
			}
			table.Row(p.Bold(s.Reference), s.Transport, state, describe(p, s.Entry, s.target), layerMark(p, s.Entry))
		}
		table.Flush()
	})
}

type mcpInfoCmd struct{ serverArg }

func (c mcpInfoCmd) Run(a *app, e *engine.Engine) error {
	entry, err := e.Resources().Find(resources.KindMCP, c.ref())
	if err != nil {
		return err
	}
	snapshot := e.Snapshot()
	s := snapshot.Servers[entry.Name].Masked()
	return a.show(entry, s, nil, func(row addRow) {
		pairs := func(label, format string, values map[string]string) {
			for _, name := range slices.Sorted(maps.Keys(values)) {
				row(label, fmt.Sprintf(format, name, values[name]))
			}
		}
		row("description", s.Description)
		row(s.Transport, s.Target())
		row("cwd", s.Cwd)
		pairs("env", "%s=%s", s.Env)
		row("token from", s.BearerTokenEnvVar)
		pairs("header", "%s: %s", s.HTTPHeaders)
		pairs("header", "%s: $%s", s.EnvHTTPHeaders)
		row("allow_tools", join(s.AllowTools))
		row("deny_tools", join(s.DenyTools))
		if s.Sandbox != nil {
			row("sandbox", s.Sandbox.String())
		}
		row("roots", join(s.Roots))
		row("watch", join(s.Watch))
		flags := map[string]bool{
			"disabled": s.Disabled, "instructions": s.Instructions, "resumable": s.Resumable,
			"trust_read_only_hint": s.TrustReadOnlyHint,
		}
		maps.DeleteFunc(flags, func(_ string, set bool) bool { return !set })
		row("flags", join(slices.Sorted(maps.Keys(flags))))
		if s.Lock != nil {
			row("lock", render.Count(len(s.Lock.Tools), "pinned tool"))
		}
		for _, id := range snapshot.Dependents(entry.ID) {
			row("used by", id.String())
		}
	})
}
