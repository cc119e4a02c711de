package cli

import (
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpLockCmd struct {
	Ref      string `arg:"" optional:"" predictor:"server" help:"A server; by default, all of the project's that are enabled."`
	Category string `placeholder:"C" help:"The server's category."`
	Check    bool   `help:"Write nothing, and exit 1 if a lock is missing or differs."`
}

// refs returns the servers to lock or check. It includes invalid ones, so that their errors are reported.
func (c mcpLockCmd) refs(e *engine.Engine) (refs []string) {
	if c.Ref != "" {
		return []string{serverArg{c.Ref, c.Category}.ref()}
	}
	snapshot := e.Snapshot()
	for _, entry := range entriesOf(snapshot, resources.KindMCP) {
		server := snapshot.Servers[entry.Name]
		wanted := server == nil || !server.Disabled && (c.Category == "" || c.Category == server.Category)
		// A shared layer brings its locks, which can be checked here but not written.
		pinnedByLayer := c.Check && entry.Layer.Shared() != "" && len(entry.Files) > 1
		if wanted && (entry.Layer == resources.LayerProject || pinnedByLayer) {
			refs = append(refs, entry.Name)
		}
	}
	return refs
}

func (c mcpLockCmd) Run(a *app, e *engine.Engine) error {
	refs := c.refs(e)
	if len(refs) == 0 {
		if err := a.expectProject(e, c.Check); err != nil {
			return err
		}
	}
	if err := e.Servers().RequireTrust(a.ctx, refs...); err != nil {
		return err
	}
	result := struct {
		OK      bool                 `json:"ok"`
		Servers []*engine.LockResult `json:"servers"`
		Error   *resources.Error     `json:"error,omitempty"`
	}{OK: true, Servers: []*engine.LockResult{}}
	var failed failures
	for _, ref := range refs {
		lock, err := e.Servers().Lock(a.ctx, ref, c.Check)
		if err != nil {
			failed = append(failed, err)
			continue
		}
		result.Servers = append(result.Servers, lock)
		if c.Check && (lock.Missing || len(lock.Changes) > 0) {
			result.OK = false
		}
		if !a.JSON {
			c.printLock(a, lock)
		}
	}
	if len(failed) > 0 {
		if !a.JSON {
			return failed
		}
		result.OK = false
		result.Error = new(a.describe(failed).Error)
	}
	return a.printCheck(result, result.OK, func(*render.Printer) {
		if len(refs) == 0 {
			a.err.Line("The project has no MCP server to lock.")
		} else if !result.OK {
			a.err.Hint("if this is expected, run `agt mcp lock` and commit the result")
		}
	})
}

func (c mcpLockCmd) printLock(a *app, lock *engine.LockResult) {
	p := a.out
	name := p.Bold(lock.Server)
	tools := render.Count(lock.Tools, "tool")
	for _, warning := range lock.Warnings {
		a.warn(warning)
	}
	switch {
	case !lock.Missing && len(lock.Changes) == 0:
		p.Line("%s: %s, as pinned", name, tools)
	case !c.Check:
		p.Line("%s: pinned %s in %s", name, tools, p.Cyan(lock.File))
	case lock.Missing:
		p.Line("%s: %s", name, p.Red("has no lock"))
	default:
		p.Line("%s: %s %s", name, p.Red("differs from"), p.Cyan(lock.File))
	}
	if lock.Missing {
		return
	}
	for _, change := range lock.Changes {
		p.Line("  %s %s", changeMark(p, change.Change), change.Tool)
		p.Diff(change.Diff)
	}
}
