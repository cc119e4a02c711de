package console

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// submitted returns the editor as the person left it.
func (c *Console) submitted(r *http.Request) editor {
	ed := editor{
		ID:        resources.ID{Kind: resources.Kind(r.FormValue("kind")), Name: strings.TrimSpace(r.FormValue("name"))},
		Global:    r.FormValue("global") != "",
		Revision:  r.FormValue("revision"),
		Text:      field(r, "text"),
		Overrides: r.Form.Has("overrides"),
	}
	// Only the agent form has a "base": the text that its changes are applied to.
	if r.Form.Has("base") {
		ed.Text = field(r, "base")
		ed.Agent = c.agentForm(submittedAgent(r))
	}
	if !ed.IsNew() {
		// A file that cannot be read counts as gone, and the attempt to create it then says why.
		file, _ := c.engine.Resources().Read(engine.EditTarget{Kind: ed.Kind, Name: ed.Name, Global: ed.Global})
		// If an override has been deleted, Read finds the file that it overrode. That is not the file being edited.
		isSameLayer := ed.Global == (file.Layer == resources.LayerGlobal) && file.Layer.Shared() == ""
		if isSameLayer {
			ed.OnDisk = file
		}
	}
	return ed
}

// target names the file at the revision that is on disk now, so an edit of it never conflicts.
// The caller must first check that the person has seen that revision.
func (ed editor) target() engine.EditTarget {
	return engine.EditTarget{Kind: ed.Kind, Name: ed.Name, Global: ed.Global, Revision: ed.OnDisk.Revision}
}

func (ed editor) mode() engine.EditMode {
	if ed.OnDisk.Revision == "" {
		return engine.EditCreate
	}
	return engine.EditUpdate
}

// formEdit returns what the person changed in the agent form.
func (ed editor) formEdit() engine.EditKeys {
	edit := agentEdit(parseAgent(ed.Text), ed.Agent.Agent)
	edit.Target = ed.target()
	edit.Mode = ed.mode()
	if ed.IsNew() && ed.Text != "" {
		edit.Edits = append(edit.Edits, resources.Set(ed.Name, "agent", "name"))
	}
	return edit
}

// wholeText returns the text that saving would write, from the text editor or from the agent form.
func (c *Console) wholeText(ed editor) (string, error) {
	if ed.IsNew() && ed.Kind == resources.KindSkill && ed.Name != "" {
		return withFrontMatter(ed.Text, "name", ed.Name), nil
	}
	if ed.Agent == nil {
		return ed.Text, nil
	}
	return c.engine.Resources().Rewrite(ed.Text, ed.formEdit())
}

// apply writes what the editor shows, even if the file has been changed or deleted meanwhile.
func (c *Console) apply(ctx context.Context, ed editor, dryRun bool) (*engine.EditResult, error) {
	// A deleted file may or may not have been trusted, so one that is created again is not.
	options := engine.EditOptions{DryRun: dryRun, Untrusted: ed.Gone()}
	if ed.Agent != nil && (ed.isUntouched() || ed.IsNew() && ed.Text == "") {
		return c.engine.Resources().Edit(ctx, ed.formEdit(), options)
	}
	text, err := c.wholeText(ed)
	if err != nil {
		return nil, err
	}
	if (ed.Gone() || ed.Overrides) && strings.Contains(text, "****") {
		return nil, resources.CodeInvalid.Errorf("the text has **** where the file that it came from held a credential").
			WithHint("replace the asterisks, best with ${VARIABLE}")
	}
	edit := engine.EditText{
		Target:  ed.target(),
		Mode:    ed.mode(),
		Text:    []byte(text),
		Environ: os.Environ(),
		Renames: ed.IsNew(),
		// An override is trusted only if the resource that it copies was.
		Amends: !ed.IsNew() || ed.Overrides,
	}
	return c.engine.Resources().Edit(ctx, edit, options)
}

// check does a dry run of saving, and puts the result in ed.Checked or the failure in ed.Obstacle.
func (c *Console) check(ctx context.Context, ed *editor) {
	var err error
	ed.Checked, err = c.apply(ctx, *ed, true)
	ed.Obstacle = c.problem(err)
}

// saveResource replaces only a file that the person has seen: the one that the
// text began as, or the newer one that they were shown and chose to overwrite.
func (c *Console) saveResource(r *http.Request) (page, error) {
	ed := c.submitted(r)
	seen := cmp.Or(r.FormValue("overwrite"), ed.Revision)
	if r.Form.Has("recreate") {
		seen = ""
	}
	if seen != ed.OnDisk.Revision {
		c.check(r.Context(), &ed)
		return c.editorPage(r, ed, resources.CodeConflict.Errorf("%s has changed on disk", ed.ID)), nil
	}
	result, err := c.apply(r.Context(), ed, false)
	if err != nil {
		ed.Refusal = "Not saved."
		c.check(r.Context(), &ed)
		if ed.Obstacle == nil {
			ed.Refusal = "Not saved: " + c.problem(err).Message
		}
		return c.editorPage(r, ed, err), nil
	}
	c.notifyOfSave(ed, result)
	if r.FormValue("then") == "probe" {
		c.probe(r.Context(), result.Name)
	}
	ed.ID = result.ID
	ed.Revision = result.Revision
	return redirect(ed.Address())
}

func (c *Console) notifyOfSave(ed editor, result *engine.EditResult) {
	switch {
	case len(result.Changes) == 0:
		c.notify("Nothing had changed, so nothing was saved.")
		return
	case ed.Outdated():
		c.notify("Saved " + result.String() + ". The file that it replaced is in the trash.")
	default:
		c.notify("Saved " + result.String() + ".")
	}
	if !ed.IsNew() || ed.Overrides {
		c.notifyOfAuthority(result.Authority)
	}
	c.notifyOfRemarks(result)
}

func (c *Console) notifyOfAuthority(changes []engine.AuthorityChange) {
	for _, change := range changes[:min(len(changes), briefReport)] {
		c.notify("Authority " + string(change.Direction) + ": " + change.Agent + " " + change.What + ".")
	}
}

func (c *Console) notifyOfRemarks(result *engine.EditResult) {
	for _, warning := range result.Warnings {
		c.notify("Warning: " + warning.Message + ".")
	}
	for _, note := range result.Notes {
		c.notify("Note: " + note + ".")
	}
}
