package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// deletion is what deleting a resource would do.
type deletion struct {
	resources.ID
	// Users are the resources that depend on it. They would break, so they are deleted too.
	Users  []resources.ID
	Result *engine.EditResult
	// Revision identifies everything that would be deleted, so that the form can confirm exactly that.
	Revision string

	edit engine.EditDelete
}

func pathID(r *http.Request) resources.ID {
	return resources.ID{Kind: resources.Kind(r.PathValue("kind")), Name: r.PathValue("name")}
}

func (c *Console) planDeletion(ctx context.Context, id resources.ID) (deletion, error) {
	snapshot := c.engine.Snapshot()
	entry, _ := snapshot.Entry(id) // if there is none, Edit reports it below
	target := engine.EditTarget{Kind: id.Kind, Name: id.Name, Global: entry.Layer == resources.LayerGlobal}
	d := deletion{ID: id, edit: engine.EditDelete{Target: target, Recursive: true}}
	var err error
	d.Result, err = c.engine.Resources().Edit(ctx, d.edit, engine.EditOptions{DryRun: true})
	if err != nil {
		d.Users = snapshot.Dependents(id)
		return d, err
	}
	for _, change := range d.Result.Changes {
		user := resources.ID{Kind: change.Kind, Name: change.Name}
		if user != d.Result.ID && !slices.Contains(d.Users, user) {
			d.Users = append(d.Users, user)
		}
	}
	d.Revision = revisionOfText(d.Result.Diff)
	return d, nil
}

func (c *Console) deletionPage(d deletion, err error) page {
	return page{template: "delete", Section: "resources", Title: "Delete " + d.Name, Data: d, Problem: c.problem(err)}
}

func (c *Console) confirmDeletion(r *http.Request) (page, error) {
	return c.deletionPage(c.planDeletion(r.Context(), pathID(r))), nil
}

// deleteResource deletes only what the page showed.
func (c *Console) deleteResource(r *http.Request) (page, error) {
	d, err := c.planDeletion(r.Context(), pathID(r))
	if err == nil && d.Revision != r.FormValue("revision") {
		err = resources.CodeConflict.Errorf("Nothing was deleted: the files have changed since you saw this page. It now shows them as they are.")
	}
	if err == nil {
		_, err = c.engine.Resources().Edit(r.Context(), d.edit, engine.EditOptions{})
	}
	if err != nil {
		return c.deletionPage(d, err), nil
	}
	deleted := append([]resources.ID{d.Result.ID}, d.Users...)
	for _, id := range deleted {
		c.notify("Deleted " + id.String() + ".")
	}
	return redirect(c.withUndo("/resources", deleted...))
}
