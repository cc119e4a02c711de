package engine

import (
	"context"
	"encoding/json"
	"path"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Servers probes, pins and logs in to MCP servers. A ref is as on a command line.
type Servers struct{ engine *Engine }

// Servers returns the MCP server service.
func (e *Engine) Servers() Servers { return Servers{e} }

func (s Servers) find(ref string) (*layering.Snapshot, *resources.Server, error) {
	snapshot := s.engine.Snapshot()
	entry, err := valid(snapshot, resources.KindMCP, ref)
	return snapshot, snapshot.Servers[entry.Name], err
}

// trusted is find, for a use that needs the host's trust.
func (s Servers) trusted(ctx context.Context, ref string) (*resources.Server, error) {
	snapshot, server, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	return server, s.engine.Trust().require(ctx, trust.Server(snapshot, server))
}

// RequireTrust fails unless the servers are trusted, asking the host once where it can.
func (s Servers) RequireTrust(ctx context.Context, refs ...string) error {
	var items []*TrustItem
	for _, ref := range refs {
		snapshot, server, err := s.find(ref)
		if err != nil {
			return err
		}
		items = append(items, trust.Server(snapshot, server))
	}
	return s.engine.Trust().require(ctx, items...)
}

// Probe is what a server offers.
type Probe struct {
	Server   string `json:"server"`
	Product  string `json:"product,omitempty"`
	Protocol string `json:"protocol"`
	// Tools are those that allow_tools and deny_tools admit.
	Tools []ProbedTool `json:"tools"`
	// Withheld are the tools whose schemas cannot be used: a Name and a Reason each.
	Withheld []mcpclient.Withheld `json:"withheld"`
	Warnings []string             `json:"warnings"`
}

// ProbedTool is a tool as its server describes it.
type ProbedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	// ReadOnly is the server's own claim.
	ReadOnly bool `json:"read_only"`
}

// Probe connects as a run would, lists the tools, calls none and disconnects.
// It is the host's order to start the server, so it needs no trust, and records none.
func (s Servers) Probe(ctx context.Context, ref string) (*Probe, error) {
	_, server, err := s.find(ref)
	if err != nil {
		return nil, err
	}
	return s.probe(ctx, server)
}

func (s Servers) probe(ctx context.Context, server *resources.Server) (*Probe, error) {
	session, err := mcpclient.List(ctx, server, s.engine.mcpOptions())
	if err != nil {
		return nil, err
	}
	secrets := s.engine.secrets()
	probe := &Probe{
		Server: server.Ref(), Product: session.Product, Protocol: session.Protocol,
		Tools: []ProbedTool{}, Withheld: append([]mcpclient.Withheld{}, session.Withheld...), Warnings: []string{},
	}
	for _, t := range session.Tools {
		probe.Tools = append(probe.Tools, ProbedTool{t.Name, secrets.Redact(t.Description), secrets.RedactJSON(t.InputSchema), t.ReadOnlyHint()})
	}
	if err := session.Enforce(server.Lock); err != nil {
		probe.Warnings = append(probe.Warnings, "a run would refuse it: "+withHint(err))
	}
	probe.Warnings = append(probe.Warnings, session.Warnings...)
	return probe, nil
}

// LockResult compares a server's tools with its lock.
type LockResult struct {
	Server string `json:"server"`
	File   string `json:"file"`
	Tools  int    `json:"tools"`
	// Missing says that the server had no lock.
	Missing bool `json:"missing"`
	// Changes name a Tool and its Change each: "added", "removed", or "changed", with a Diff.
	Changes  []mcpclient.Drift `json:"changes"`
	Warnings []string          `json:"warnings"`
}

// Lock pins a trusted server's tools as they are now. With check it only compares.
func (s Servers) Lock(ctx context.Context, ref string, check bool) (*LockResult, error) {
	server, err := s.trusted(ctx, ref)
	if err != nil {
		return nil, err
	}
	session, err := mcpclient.List(ctx, server, s.engine.mcpOptions())
	if err != nil {
		return nil, err
	}
	data := (&resources.Lock{Tools: session.Tools}).Marshal()
	if s.engine.Redact(string(data)) != string(data) {
		return nil, refuse("invalid", "leave out the tool with deny_tools", "MCP server %q shows a credential in its list of tools, which a lock would store", server.Ref())
	}
	result := &LockResult{
		Server: server.Ref(), File: path.Join(path.Dir(server.Origin.File), "tools.lock"), Tools: len(session.Tools),
		Missing: server.Lock == nil, Warnings: append([]string{}, session.Warnings...),
	}
	var pinned []resources.RemoteTool
	if server.Lock != nil {
		pinned = server.Lock.Tools
	}
	result.Changes = append([]mcpclient.Drift{}, mcpclient.Compare(pinned, session.Tools)...)
	if check || !result.Missing && len(result.Changes) == 0 {
		return result, nil
	}
	return result, s.writeLock(ctx, server, layering.Change{File: result.File, Data: data})
}

func (s Servers) writeLock(ctx context.Context, server *resources.Server, change layering.Change) error {
	project := s.engine.project
	unlock, err := project.LockLayer(ctx, server.Origin.Layer)
	if err != nil {
		return err
	}
	defer unlock()
	defer s.engine.Reload()
	return project.Apply([]layering.Change{change})
}

// LoginOptions says how to log in: Visit, which gets a person to a page; and
// optionally ClientID, ClientSecret, Scopes and the Port to come back to.
type LoginOptions = mcpclient.LoginOptions

// Login authorizes agt at a trusted server with OAuth, and stores the tokens in the global folder.
func (s Servers) Login(ctx context.Context, ref string, options LoginOptions) error {
	server, err := s.trusted(ctx, ref)
	if err != nil {
		return err
	}
	s.engine.secrets().Add(options.ClientSecret)
	session, err := mcpclient.Login(ctx, server, s.engine.mcpOptions(), options)
	if err == nil {
		session.Close()
	}
	return err
}

// Logout deletes a server's stored tokens, and reports whether there were any.
func (s Servers) Logout(ctx context.Context, ref string) (bool, error) {
	_, server, err := s.find(ref)
	if err != nil {
		return false, err
	}
	return mcpclient.Logout(ctx, server, s.engine.mcpOptions())
}
