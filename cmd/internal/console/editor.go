package console

import (
	"maps"
	"net/http"
	"slices"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// editor is the page of one resource, new or not.
type editor struct {
	resources.ID
	Global bool
	// Revision is that of the file that the text began as; empty for a new resource.
	Revision string
	Text     string
	// Agent is set where the agent form stands in for the text.
	Agent *agentForm

	// OnDisk is the file as it is now.
	OnDisk engine.ResourceText
	// Checked is what saving would do.
	Checked *engine.EditResult
	Tools   []engine.ToolInfo
	UsedBy  []resources.ID
	Probe   *probe
	// Attachable names the agents that do not have this server yet.
	Attachable []string
}

// starterText is what the editor of a new resource begins with.
func starterText(kind resources.Kind) string {
	switch kind {
	case resources.KindTool:
		return "[tool]\nname = \"docs.read\"\nimplementation = \"builtin.scoped_file_read\"\ndescription = \"Read a file under docs/\"\n\n[config]\nroot = \"docs\"\n"
	case resources.KindSchedule:
		return "[schedule]\nname = \"nightly\"\nagent = \"\"\ninput = \"\"\ncron = \"0 3 * * *\"\ntimezone = \"UTC\"\n"
	case resources.KindProfile:
		return "agent = { description = \"\", tools = { \"search\", \"get\" } }\n\nfunction agent.resolve(args, config, context)\n    return { system = \"\" }\nend\n"
	}
	return ""
}

func (c *Console) newResource(r *http.Request) (page, error) {
	kind := resources.Kind(r.PathValue("kind"))
	if !slices.ContainsFunc(kindGroups(), func(g kindGroup) bool { return g.Kind == kind }) {
		return notFound(r)
	}
	ed := editor{ID: resources.ID{Kind: kind}, Text: starterText(kind)}
	if kind == resources.KindAgent {
		ed.Agent = c.agentForm(newAgent())
	}
	return c.editorPage(ed, nil), nil
}

func (c *Console) showResource(r *http.Request) (page, error) {
	file, err := c.engine.Resources().Read(engine.EditTarget{Kind: resources.Kind(r.PathValue("kind")), Name: r.PathValue("name")})
	if err != nil {
		return page{}, err
	}
	ed := editor{ID: file.ID, Global: file.Layer == resources.LayerGlobal, Revision: file.Revision, Text: file.Text}
	// The form can stand only for a file that parses.
	if agent, problems := resources.ParseAgent(resources.Source{File: file.File, Data: []byte(file.Text)}); file.Kind == resources.KindAgent &&
		!problems.HasErrors() && agent.Harness == "" && r.FormValue("view") != "text" {
		ed.Agent = c.agentForm(agent)
	}
	return c.editorPage(ed, nil), nil
}

// editorPage adds what is known of the resource as it is saved.
func (c *Console) editorPage(ed editor, err error) page {
	p := page{template: "editor", Section: "resources", Title: "New " + string(ed.Kind), Problem: c.problem(err)}
	if ed.Revision != "" {
		snapshot := c.engine.Snapshot()
		p.Title, ed.UsedBy = ed.Name, snapshot.Dependents(ed.ID)
		// What is invalid or gone has no tools, and its diagnostics say why.
		ed.OnDisk, _ = c.engine.Resources().Read(engine.EditTarget{Kind: ed.Kind, Name: ed.Name, Global: ed.Global})
		switch ed.Kind {
		case resources.KindAgent, resources.KindProfile:
			ed.Tools, _ = c.engine.Tools().List(ed.Name)
		case resources.KindMCP:
			ed.Probe = c.lastProbe(ed.Name)
			ed.Attachable = slices.DeleteFunc(slices.Sorted(maps.Keys(snapshot.Agents)), func(name string) bool {
				return slices.Contains(ed.UsedBy, resources.ID{Kind: resources.KindAgent, Name: name})
			})
		}
	}
	p.Data = ed
	return p
}

func target(r *http.Request) engine.EditTarget {
	return engine.EditTarget{
		Kind: resources.Kind(r.FormValue("kind")), Name: r.FormValue("name"),
		Global: r.FormValue("global") != "", Revision: r.FormValue("revision"),
	}
}

// submitted returns the editor as the person left it, and the edit that it asks for.
func (c *Console) submitted(r *http.Request) (editor, engine.Edit) {
	t := target(r)
	if revision := r.FormValue("overwrite"); revision != "" {
		t.Revision = revision
	}
	ed := editor{ID: resources.ID{Kind: t.Kind, Name: t.Name}, Global: t.Global, Revision: t.Revision, Text: field(r, "text")}
	mode := engine.EditUpdate
	if t.Revision == "" {
		mode = engine.EditCreate
	}
	if !r.Form.Has("prompt") {
		return ed, engine.EditText{Target: t, Mode: mode, Text: []byte(ed.Text)}
	}
	agent := submittedAgent(r)
	ed.Agent = c.agentForm(agent)
	edit := agentEdit(c.savedAgent(t), agent)
	edit.Target, edit.Mode = t, mode
	return ed, edit
}

// checkResource says what a save would do, as the person types.
func (c *Console) checkResource(r *http.Request) (page, error) {
	ed, edit := c.submitted(r)
	var err error
	ed.Checked, err = c.engine.Resources().Edit(r.Context(), edit, engine.EditOptions{DryRun: true})
	return page{template: "editor", fragment: "verdict", Data: ed, Problem: c.problem(err)}, nil
}

func (c *Console) saveResource(r *http.Request) (page, error) {
	ed, edit := c.submitted(r)
	result, err := c.engine.Resources().Edit(r.Context(), edit, engine.EditOptions{})
	if err != nil {
		return c.editorPage(ed, err), nil
	}
	c.notify(append([]string{"Saved " + result.String() + "."}, result.Notes...)...)
	if r.FormValue("then") == "probe" {
		c.probe(r.Context(), result.Name)
	}
	return redirect(resourceLink(result.ID))
}
