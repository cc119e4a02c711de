package console

import (
	"context"
	"net/http"
	"net/url"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// probe is the outcome of the last probe of a server. It is empty if there has been none.
type probe struct {
	Report  *engine.Probe
	Problem *problem
	// Untrusted says that the console may not start the server as it is now.
	Untrusted bool

	version string
	wire    *wire
	// trial is nil until one of the server's offers is tried.
	trial *trial
}

func serverID(ref string) resources.ID { return resources.ID{Kind: resources.KindMCP, Name: ref} }

func (c *Console) serverVersion(ref string) string {
	entry, _ := c.engine.Snapshot().Entry(serverID(ref))
	return entry.Version
}

// probe connects to a server, if it is trusted, and stores the outcome for lastProbe.
func (c *Console) probe(ctx context.Context, ref string) {
	outcome := probe{version: c.serverVersion(ref), wire: newWire()}
	servers := c.engine.Servers().Traced(outcome.wire.add)
	if err := servers.RequireTrust(ctx, ref); err != nil {
		c.notify("The server was not started: " + c.problem(err).Message)
		return
	}
	report, err := servers.Probe(ctx, ref)
	outcome.Report = report
	outcome.Problem = c.problem(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.probes[ref] = outcome
}

// lastProbe returns the outcome of a server's last probe. It is empty if the server's definition has changed since.
func (c *Console) lastProbe(ref string) *probe {
	c.mu.Lock()
	last := c.probes[ref]
	c.mu.Unlock()
	if last.version != c.serverVersion(ref) {
		last = probe{}
	}
	last.Untrusted = resources.CodeOf(c.engine.Servers().RequireTrust(c.ctx, ref)) == resources.CodeUntrusted
	return &last
}

// isAsShown reports whether a form's server has the definition that the person was looking at, and tells them if not.
func (c *Console) isAsShown(r *http.Request) bool {
	c.engine.Reload()
	if r.FormValue("version") != c.serverVersion(r.FormValue("name")) {
		c.notify("The server's file has changed, so it was not started. Read it, then probe again.")
		return false
	}
	return true
}

func (c *Console) probeServer(r *http.Request) (page, error) {
	ref := r.FormValue("name")
	if c.isAsShown(r) {
		c.probe(r.Context(), ref)
	}
	if r.FormValue("from") == "server" {
		return redirect(serverLink(ref))
	}
	return redirect(resourceLink(serverID(ref)))
}

// attachServer adds a server to an agent. The file of a shared layer's agent is read-only,
// so for such an agent it opens the editor on an override that has the server.
func (c *Console) attachServer(r *http.Request) (page, error) {
	agent := resources.ID{Kind: resources.KindAgent, Name: r.FormValue("agent")}
	entry, _ := c.engine.Snapshot().Entry(agent)
	if entry.Layer.Shared() != "" {
		return redirect(overrideLink(agent) + "?attach=" + url.QueryEscape(r.FormValue("name")))
	}
	edit := engine.EditKeys{
		Target: engine.EditTarget{Kind: agent.Kind, Name: agent.Name, Global: entry.Layer == resources.LayerGlobal},
		Mode:   engine.EditUpdate,
		Add:    engine.EditLists{MCPs: []string{r.FormValue("name")}},
	}
	result, err := c.engine.Resources().Edit(r.Context(), edit, engine.EditOptions{})
	if err != nil {
		return page{}, err
	}
	c.notify("Attached " + r.FormValue("name") + " to " + agent.Name + ".")
	c.notifyOfAuthority(result.Authority)
	c.notifyOfRemarks(result)
	return redirect(resourceLink(agent))
}
