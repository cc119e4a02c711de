package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// offer is a tool, a resource or a prompt of a server, with the form that tries it.
type offer struct {
	// Kind is "tool", "resource" or "prompt".
	Kind, Name, Description string
	Fields                  []formField
}

// trial is the last use of one of a server's offers.
type trial struct {
	Kind, Name string
	Problem    *problem
	// Kind decides which of these is set.
	Result   *engine.ServerResult
	Contents []engine.ResourceContents
	Prompt   *engine.FilledPrompt

	typed url.Values
	wire  *wire
}

// serverPage is where a person tries what a server offers.
type serverPage struct {
	resources.ID
	Version string
	Probe   *probe
	Offers  []offer
	// Chosen is the offer whose form is shown, and Trial its last use. Either may be nil.
	Chosen *offer
	Trial  *trial
	Wire   []wireLine
}

func serverLink(ref string) string { return (&url.URL{Path: "/servers/" + ref}).EscapedPath() }

func (c *Console) showServer(r *http.Request) (page, error) {
	entry, err := c.engine.Snapshot().Find(resources.KindMCP, r.PathValue("name"))
	if err != nil {
		return page{}, err
	}
	data := serverPage{ID: entry.ID, Version: entry.Version, Probe: c.lastProbe(entry.Name)}
	data.Wire = data.Probe.wire.all()
	kind, name := r.FormValue("kind"), r.FormValue("offer")
	var typed url.Values
	last := data.Probe.trial
	if last != nil && last.Kind == kind && last.Name == name {
		data.Trial = last
		data.Wire = last.wire.all()
		typed = last.typed
	}
	data.Offers = offersOf(data.Probe.Report)
	i := slices.IndexFunc(data.Offers, func(o offer) bool { return o.Kind == kind && o.Name == name })
	if i >= 0 {
		data.Chosen = &data.Offers[i]
		for j, f := range data.Chosen.Fields {
			if typed != nil {
				data.Chosen.Fields[j].Values = typedInto(typed, f.Name)
			}
		}
	}
	return page{template: "server", Section: "resources", Title: entry.Name, Data: data}, nil
}

func offersOf(report *engine.Probe) (offers []offer) {
	if report == nil {
		return nil
	}
	for _, tool := range report.Tools {
		o := offer{Kind: "tool", Name: tool.Name, Description: tool.Description}
		for _, p := range tool.Parameters() {
			o.Fields = append(o.Fields, fieldOfParameter(p))
		}
		offers = append(offers, o)
	}
	for _, resource := range slices.Concat(report.Resources, report.ResourceTemplates) {
		uri := resource.URI + resource.URITemplate // It has one of them.
		address := formField{Name: "uri", Label: "URI", Required: true, Values: []string{uri}}
		offers = append(offers, offer{Kind: "resource", Name: uri, Description: resource.Description, Fields: []formField{address}})
	}
	for _, prompt := range report.Prompts {
		o := offer{Kind: "prompt", Name: prompt.Name, Description: prompt.Description}
		for _, a := range prompt.Arguments {
			o.Fields = append(o.Fields, formField{Name: a.Name, Label: a.Name, Description: a.Description, Required: a.Required})
		}
		offers = append(offers, o)
	}
	return offers
}

func fieldOfParameter(p engine.ServerParameter) formField {
	types := slices.DeleteFunc(slices.Clone(p.Types), func(kind string) bool { return kind == "null" })
	f := formField{Name: p.Name, Label: p.Name, Description: p.Description, Required: p.Required, Type: strings.Join(types, " or ")}
	for _, value := range p.Values {
		f.Options = append(f.Options, option{Value: value, Label: value})
	}
	if f.Type == "array" || f.Type == "object" {
		f.Hint = "as JSON"
	}
	return f
}

// tryServer calls a tool, reads a resource or fills in a prompt, unless the server's definition has changed since the page showed it.
func (c *Console) tryServer(r *http.Request) (page, error) {
	ref := r.FormValue("name")
	t := &trial{Kind: r.FormValue("kind"), Name: r.FormValue("offer"), typed: r.PostForm, wire: newWire()}
	if !c.isAsShown(r) {
		return page{redirect: serverLink(ref), keepsDraft: true}, nil
	}
	servers := c.engine.Servers().Traced(t.wire.add)
	err := t.run(r.Context(), servers, ref)
	t.Problem = c.problem(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.probes[ref]
	last.trial = t
	c.probes[ref] = last
	query := url.Values{"kind": {t.Kind}, "offer": {t.Name}}
	return redirect(serverLink(ref) + "?" + query.Encode() + "#chosen")
}

func (t *trial) run(ctx context.Context, servers engine.Servers, ref string) (err error) {
	if err := servers.RequireTrust(ctx, ref); err != nil {
		return err
	}
	var pairs []string
	for control := range t.typed {
		name, isField := strings.CutPrefix(control, "field.")
		if !isField {
			continue
		}
		for _, value := range typedInto(t.typed, name) {
			pairs = append(pairs, name+"="+value)
		}
	}
	switch t.Kind {
	case "resource":
		t.Contents, err = servers.Read(ctx, ref, strings.TrimSpace(t.typed.Get("field.uri")))
	case "prompt":
		t.Prompt, err = servers.Prompt(ctx, ref, t.Name, pairs)
	default:
		t.Result, err = servers.Call(ctx, ref, t.Name, engine.ServerArguments{Pairs: pairs})
	}
	return err
}
