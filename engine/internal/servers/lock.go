package servers

import (
	"context"
	"path"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Find returns the valid server that ref stands for on a command line.
func Find(snapshot *layering.Snapshot, ref string) (*resources.Server, error) {
	entry, err := problem.FindValid(snapshot, resources.KindMCP, ref)
	return snapshot.Servers[entry.Name], err
}

// FindUnlocked is Find, as if a damaged lock were not there. It also returns the snapshot in which it is not.
func FindUnlocked(snapshot *layering.Snapshot, ref string) (*layering.Snapshot, *resources.Server, error) {
	server, err := Find(snapshot, ref)
	entry, _ := snapshot.Find(resources.KindMCP, ref)
	if err == nil || entry.File == "" {
		return snapshot, server, err
	}
	snapshot = snapshot.Project.LoadChanged([]layering.Change{{File: lockFile(entry.File)}}, snapshot.Catalog())
	server, err = Find(snapshot, ref)
	return snapshot, server, err
}

func lockFile(serverFile string) string { return path.Join(path.Dir(serverFile), "tools.lock") }

// LockResult compares a server's tools with its lock. It has the fields of engine.LockResult.
type LockResult struct {
	Server   string
	File     string
	Tools    int
	Missing  bool
	Changes  []mcpclient.Drift
	Warnings []string
}

// Lock requires trust, and pins a server's tools as they are now. With check it only compares.
func (h Host) Lock(ctx context.Context, snapshot *layering.Snapshot, ref string, check bool) (*LockResult, error) {
	_, damage := Find(snapshot, ref)
	if damage != nil && check {
		return nil, damage
	}
	snapshot, server, err := FindUnlocked(snapshot, ref)
	if err == nil {
		err = h.Trust.Require(ctx, trust.Server(snapshot, server))
	}
	if err != nil {
		return nil, err
	}
	session, err := mcpclient.List(ctx, server, h.MCP)
	if err != nil {
		return nil, err
	}
	data := session.Pins().Marshal()
	if h.Secrets.Redact(string(data)) != string(data) {
		return nil, resources.CodeInvalid.
			Errorf("MCP server %q shows a credential in its list of tools, which a lock would store", server.Ref()).
			WithHint("leave out the tool with deny_tools")
	}
	result := &LockResult{
		Server: server.Ref(), File: lockFile(server.Origin.File), Tools: len(session.Tools),
		Missing: server.Lock == nil, Warnings: append([]string{}, session.Warnings...),
	}
	if damage != nil {
		result.Warnings = append(result.Warnings, result.File+" was damaged, so nothing was compared with it: review the new one")
	}
	result.Changes = append([]mcpclient.Drift{}, session.Drift(server.Lock)...)
	if check && !result.Missing && len(result.Changes) > 0 && h.matchesWithoutElicitation(ctx, server) {
		result.Changes = []mcpclient.Drift{}
		result.Tools = len(server.Lock.Tools)
		result.Warnings = append(result.Warnings,
			"MCP server "+server.Ref()+" has other tools for a client that takes questions; `agt mcp lock` pins those")
	}
	if check || !result.Missing && len(result.Changes) == 0 {
		return result, nil
	}
	return result, h.writeLock(ctx, server, layering.Change{File: result.File, Data: data})
}

// matchesWithoutElicitation recognises a lock of the first release, which did not
// tell servers that it takes questions. Some list more tools to a client that does.
func (h Host) matchesWithoutElicitation(ctx context.Context, server *resources.Server) bool {
	options := h.MCP
	options.WithoutElicitation = true
	session, err := mcpclient.List(ctx, server, options)
	return err == nil && len(session.Drift(server.Lock)) == 0
}

func (h Host) writeLock(ctx context.Context, server *resources.Server, change layering.Change) error {
	unlock, err := h.Project.LockLayer(ctx, server.Origin.Layer)
	if err != nil {
		return err
	}
	defer unlock()
	defer h.Reload()
	return h.Project.Apply([]layering.Change{change})
}
