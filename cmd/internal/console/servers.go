package console

import (
	"context"
	"net/http"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// probe is the outcome of the last probe of a server.
type probe struct {
	Report  *engine.Probe
	Problem *problem
	version string
}

func serverID(ref string) resources.ID { return resources.ID{Kind: resources.KindMCP, Name: ref} }

func (c *Console) serverVersion(ref string) string {
	entry, _ := c.engine.Snapshot().Entry(serverID(ref))
	return entry.Version
}

func (c *Console) probe(ctx context.Context, ref string) {
	version := c.serverVersion(ref)
	report, err := c.engine.Servers().Probe(ctx, ref)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.probes[ref] = probe{Report: report, Problem: c.problem(err), version: version}
}

// lastProbe returns nil once the server's definition has changed.
func (c *Console) lastProbe(ref string) *probe {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last, ok := c.probes[ref]; ok && last.version == c.serverVersion(ref) {
		return &last
	}
	return nil
}

// probeServer starts only the definition that the person was looking at.
func (c *Console) probeServer(r *http.Request) (page, error) {
	t := target(r)
	if c.engine.Reload(); r.FormValue("version") != c.serverVersion(t.Name) {
		c.notify("The server's file has changed. Read it, then probe again.")
	} else {
		c.probe(r.Context(), t.Name)
	}
	return redirect(resourceLink(serverID(t.Name)))
}

func (c *Console) attachServer(r *http.Request) (page, error) {
	agent := resources.ID{Kind: resources.KindAgent, Name: r.FormValue("agent")}
	entry, _ := c.engine.Snapshot().Entry(agent)
	result, err := c.engine.Resources().Edit(r.Context(), engine.EditKeys{
		Target: engine.EditTarget{Kind: agent.Kind, Name: agent.Name, Global: entry.Layer == resources.LayerGlobal},
		Mode:   engine.EditUpdate, Add: engine.EditLists{MCPs: []string{r.FormValue("name")}},
	}, engine.EditOptions{})
	if err != nil {
		return page{}, err
	}
	c.notify(append([]string{"Attached " + r.FormValue("name") + " to " + agent.Name + "."}, result.Notes...)...)
	return redirect(resourceLink(agent))
}
