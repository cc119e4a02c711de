package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/clients"
	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// imported is one resource of an import.
type imported struct {
	Name string `json:"name"`
	From string `json:"from"`
	// Status is "added", "unchanged", "kept" (ours differs, and stays), "skipped" or "failed".
	Status      string                `json:"status"`
	File        string                `json:"file,omitempty"`
	Notes       []string              `json:"notes"`
	Diagnostics resources.Diagnostics `json:"diagnostics"`

	resource clients.Resource
	// foreign is set if the definition comes from a file of the project, and not from the user's own settings.
	foreign bool
	diff    string
}

// importRun adds converted resources of one kind. It never replaces one.
type importRun struct {
	*app
	editFlags
	e    *engine.Engine
	host clients.Host
	kind resources.Kind
	// versions holds the version of each resource that already exists, by name.
	versions map[string]string
	items    []*imported
}

func newImport(a *app, e *engine.Engine, kind resources.Kind, flags editFlags) *importRun {
	return &importRun{
		app:       a,
		editFlags: flags,
		e:         e,
		host:      clientHost(e, flags.Global),
		kind:      kind,
		versions:  map[string]string{},
		items:     []*imported{},
	}
}

func (im *importRun) queue(path string, converted ...clients.Resource) {
	for _, r := range converted {
		im.items = append(im.items, &imported{
			Name: r.Name, From: r.From, Notes: []string{}, Diagnostics: append(resources.Diagnostics{}, r.Problems...),
			resource: r, foreign: im.host.InProject(path),
		})
	}
}

// run adds the queued resources, and prints the outcome of each. noun is their plural, and their key in the JSON.
func (im *importRun) run(noun string) error {
	if err := im.confirmGlobal(); err != nil {
		return err
	}
	failed := false
	for _, item := range im.items {
		if err := im.add(item); err != nil {
			return err
		}
		failed = failed || item.Status == "failed"
	}
	untrusted, err := im.untrusted()
	if err != nil {
		return err
	}
	err = im.print(map[string]any{noun: im.items, "untrusted": untrusted, "dry_run": im.DryRun}, func(p *render.Printer) {
		if len(im.items) == 0 {
			p.Line("Found no %s to import.", noun)
		}
		for _, item := range im.items {
			im.printItem(p, item)
		}
	})
	trustErr := im.offerTrust(untrusted)
	err = cmp.Or(err, trustErr)
	if err == nil && failed {
		return exitFailure
	}
	return err
}

// confirmGlobal asks before a project's definitions are imported into the global layer,
// because everything in that layer is trusted.
func (im *importRun) confirmGlobal() error {
	i := slices.IndexFunc(im.items, func(item *imported) bool { return item.foreign })
	if !im.Global || im.DryRun || im.Yes || i < 0 {
		return nil
	}
	message := fmt.Sprintf("%s is the project's file, and all that is in the global layer is trusted", im.items[i].From)
	if im.person != nil && im.person.confirm(im.ctx, message+". Import it?") {
		return nil
	}
	return resources.CodeUntrusted.Errorf("%s", message).
		WithHint("review it with --dry-run, then pass --yes; or leave out --global")
}

func (im *importRun) add(item *imported) error {
	version, exists := im.versions[item.Name]
	switch {
	case len(item.Diagnostics) > 0:
		item.Status = "failed"
		return nil
	case item.resource.Data == nil:
		item.Status = "skipped"
		item.Notes = item.resource.Notes
		return nil
	case exists && version == item.resource.Version:
		item.Status = "unchanged"
		return nil
	case exists:
		item.Status = "kept"
		return nil
	}
	name := item.Name
	if im.kind == resources.KindMCP {
		name = resources.DefaultCategory + "/" + name
	}
	edit := engine.EditText{
		Target: im.target(im.kind, name), Mode: engine.EditCreate, Text: item.resource.Data, Environ: os.Environ(),
	}
	result, err := im.e.Resources().Edit(im.ctx, edit, engine.EditOptions{DryRun: im.DryRun, Untrusted: item.foreign})
	switch {
	case resources.CodeOf(err) == resources.CodeExists:
		item.Status = "kept"
		return nil
	case errors.As(err, &item.Diagnostics):
		item.Status = "failed"
		return nil
	case err != nil:
		return err
	}
	im.versions[item.Name] = item.resource.Version
	item.Status = "added"
	item.File = result.Changes[0].File
	item.diff = result.Diff
	item.Notes = append(item.Notes, item.resource.Notes...)
	for _, note := range result.Notes {
		if !strings.Contains(note, "`agt trust`") { // offerTrust says that once, for all the items.
			item.Notes = append(item.Notes, note)
		}
	}
	item.Diagnostics = result.Warnings
	return nil
}

func (im *importRun) printItem(p *render.Printer, item *imported) {
	name, from := p.Bold(item.Name), p.Dim("("+item.From+")")
	switch {
	case item.Status == "unchanged":
		p.Line("Unchanged %s %s", name, from)
	case item.Status == "kept" && im.kind == resources.KindMCP:
		p.Line("%s %s as it is: %s defines it differently; `agt mcp update %s --file FILE` replaces it", p.Yellow("Kept"), name, item.From, item.Name)
	case item.Status == "kept":
		p.Line("%s %s as it is: %s defines it differently; delete it to import that", p.Yellow("Kept"), name, item.From)
	case item.Status == "skipped":
		p.Line("%s %s %s", p.Yellow("Skipped"), name, from)
	case item.Status == "failed":
		p.Line("%s %s %s", p.Red("Could not import"), name, from)
	case im.DryRun:
		p.Line("Would import %s %s", name, from)
		p.Diff(item.diff)
	default:
		p.Line("%s %s %s to %s", p.Green("Imported"), name, from, p.Cyan(item.File))
	}
	for _, note := range item.Notes {
		im.err.Line("  %s %s", im.err.Dim("note:"), note)
	}
	im.err.Diagnostics(item.Diagnostics)
}

// untrusted returns what the resources just added still need trust for.
func (im *importRun) untrusted() ([]*engine.TrustItem, error) {
	_, all, err := im.e.Trust().List()
	untrusted := []*engine.TrustItem{}
	for _, needed := range all {
		isAdded := slices.ContainsFunc(im.items, func(item *imported) bool {
			return item.Status == "added" && needed.ID == resources.ID{Kind: im.kind, Name: item.Name}.String()
		})
		if isAdded {
			untrusted = append(untrusted, needed)
		}
	}
	return untrusted, err
}

// offerTrust asks the person at the terminal whether to trust the imported items. Here --yes does
// not grant trust, as it does for `agt trust`: it only skips the question.
func (im *importRun) offerTrust(items []*engine.TrustItem) error {
	if len(items) == 0 || im.JSON {
		return nil
	}
	if !im.Yes && im.confirmTrust(im.ctx, items) {
		return im.e.Trust().Grant(im.ctx, items)
	}
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.ID
	}
	im.err.Line("Not trusted yet, since the project's own files defined them: %s", strings.Join(ids, ", "))
	im.err.Hint("run `agt trust` to review and trust them")
	return nil
}
