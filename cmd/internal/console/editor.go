package console

import (
	"net/http"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// editor is the page of one resource, new or not.
type editor struct {
	resources.ID
	Global bool
	// Revision is the file's revision when editing began. It is empty for a new resource.
	Revision string
	// Text is the content of the text editor. With the agent form, it is the text that the form's changes are applied to.
	Text string
	// Agent is nil unless the agent form is shown.
	Agent *agentForm
	// Missing marks the page of a resource that does not exist.
	Missing bool
	// Overrides marks a new resource that began as a copy of a shared layer's, and is to replace it.
	Overrides bool

	// OnDisk is the file as it is now, and zero if there is none.
	OnDisk engine.ResourceText
	// Checked is what saving would do, and Obstacle why it cannot be done.
	Checked  *engine.EditResult
	Obstacle *problem
	// Refusal tells the person that their last action, such as a save, was not carried out.
	Refusal string

	about
}

// IsNew reports whether the resource has yet to be created.
func (ed editor) IsNew() bool { return ed.Revision == "" && !ed.Missing }

// SharedLayer names the shared layer that the resource belongs to, if any. Such a resource is read-only.
func (ed editor) SharedLayer() string { return ed.OnDisk.Layer.Shared() }

// OverrideLink is the address of the page that creates an override of the resource, or "" if it cannot have one.
func (ed editor) OverrideLink() string {
	if !canOverride(ed.OnDisk) {
		return ""
	}
	return overrideLink(ed.ID)
}

// Trust returns the prompt to trust whatever the resource needs and is not yet trusted.
func (ed editor) Trust() trustRequest {
	return trustRequest{Items: ed.Untrusted, Back: ed.Address(), IsEditable: ed.SharedLayer() == ""}
}

// Gone reports whether the file has been deleted since the text was read.
func (ed editor) Gone() bool { return ed.Revision != "" && ed.OnDisk.Revision == "" }

// Outdated reports whether the file has changed since the text was read.
func (ed editor) Outdated() bool {
	return ed.OnDisk.Revision != "" && ed.OnDisk.Revision != ed.Revision
}

// Home is the address of the resource's page.
func (ed editor) Home() string {
	if ed.IsNew() && ed.Overrides {
		return overrideLink(ed.ID)
	}
	if ed.IsNew() {
		return "/resources/new/" + string(ed.Kind)
	}
	return resourceLink(ed.ID)
}

// Address is Home, with the parameter that selects an agent's text view if that is shown.
func (ed editor) Address() string {
	if ed.Kind == resources.KindAgent && ed.Agent == nil && !ed.Overrides {
		return ed.Home() + "?view=text"
	}
	return ed.Home()
}

// starterText is what the editor of a new resource begins with.
func starterText(kind resources.Kind) string {
	switch kind {
	case resources.KindAgent:
		return "[agent]\nname = \"helper\"\ntools = []\n\n[prompt]\nsystem = \"\"\n"
	case resources.KindTool:
		return "[tool]\nname = \"docs.read\"\nimplementation = \"builtin.scoped_file_read\"\ndescription = \"Read a file under docs/\"\n\n[config]\nroot = \"docs\"\n"
	case resources.KindSchedule:
		return "[schedule]\nname = \"nightly\"\nagent = \"\"\ninput = \"\"\ncron = \"0 3 * * *\"\ntimezone = \"UTC\"\n"
	case resources.KindTest:
		return "[test]\nname = \"answers\"\nagent = \"\"\ninput = \"\"\n\n[expect]\ncontains = []\n"
	case resources.KindSkill:
		return "---\ndescription: What it does, and when to use it.\n---\nThe instructions, in Markdown.\n"
	case resources.KindProfile:
		return "agent = { description = \"\", tools = { \"search\", \"get\" } }\n\nfunction agent.resolve(args, config, context)\n    return { system = \"\" }\nend\n"
	}
	return ""
}

func (c *Console) newResource(r *http.Request) (page, error) {
	kind := resources.Kind(r.PathValue("kind"))
	if kind.Info().Kind == "" {
		return notFound(r)
	}
	ed := editor{ID: resources.ID{Kind: kind}, Text: starterText(kind)}
	if kind == resources.KindAgent && r.FormValue("view") != "text" {
		ed.Text = ""
		ed.Agent = c.agentForm(parseAgent(""))
	}
	return c.editorPage(r, ed, nil), nil
}

func (c *Console) showResource(r *http.Request) (page, error) {
	id := pathID(r)
	file, err := c.engine.Resources().Read(engine.EditTarget{Kind: id.Kind, Name: id.Name})
	if resources.CodeOf(err) == resources.CodeNotFound {
		// The browser may hold an unsaved draft of the resource, so show an editor that it can be restored into.
		return c.editorPage(r, editor{ID: id, Missing: true}, err), nil
	}
	if err != nil {
		return page{}, err
	}
	ed := editor{
		ID:       file.ID,
		Global:   file.Layer == resources.LayerGlobal,
		Revision: file.Revision,
		Text:     file.Text,
		OnDisk:   file,
	}
	if file.Kind == resources.KindAgent && r.FormValue("view") != "text" && fitsForm(file.Text) {
		ed.Agent = c.agentForm(parseAgent(file.Text))
	}
	return c.editorPage(r, ed, nil), nil
}

// editorPage returns the editor's page, with the facts about the saved resource beside it.
func (c *Console) editorPage(r *http.Request, ed editor, err error) page {
	title := ed.Name
	if ed.IsNew() {
		title = "New " + ed.Kind.Info().Noun
	}
	if ed.Overrides {
		title = "Override " + ed.Name
	}
	if ed.OnDisk.Revision != "" {
		ed.about = c.about(r, ed.OnDisk)
	}
	return page{template: "editor", Section: "resources", Title: title, Data: ed, Problem: c.problem(err)}
}

// checkResource says what a save would do, as the person types.
func (c *Console) checkResource(r *http.Request) (page, error) {
	ed := c.submitted(r)
	c.check(r.Context(), &ed)
	return page{template: "editor", fragment: "checked", Data: ed}, nil
}

// redrawEditor renders the editor from a draft that the browser has kept.
func (c *Console) redrawEditor(r *http.Request) (page, error) {
	return page{template: "editor", fragment: "editor", Data: c.submitted(r)}, nil
}

// switchView goes from an agent's form to its text, or back, with all that has been typed.
func (c *Console) switchView(r *http.Request) (page, error) {
	ed := c.submitted(r)
	text, err := c.wholeText(ed)
	switch {
	case err != nil:
		ed.Refusal = "This cannot be shown as text yet."
	case ed.Agent != nil:
		ed.Text = text
		ed.Agent = nil
	case fitsForm(text):
		ed.Agent = c.agentForm(parseAgent(text))
	default:
		ed.Refusal = "The form can show only an agent that is valid and has a model."
	}
	if ed.Refusal == "" && ed.isUntouched() {
		return redirect(ed.Address())
	}
	c.check(r.Context(), &ed)
	return c.editorPage(r, ed, nil), nil
}

// isUntouched reports whether Text is the same as the file on disk.
func (ed editor) isUntouched() bool {
	return ed.Revision != "" && ed.Revision == ed.OnDisk.Revision && throughBrowser(ed.Text) == throughBrowser(ed.OnDisk.Text)
}
