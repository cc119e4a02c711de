package console

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// layerView is the page of a shared layer, or of one that is to be added.
type layerView struct {
	engine.LayerInfo
	IsNew bool
	// Typed is what the form holds.
	Typed engine.LayerSource
	// Proposal is nil until the repository has been fetched.
	Proposal *layerProposal

	Members  slice[resourceRow]
	Problems resources.Diagnostics
	Trust    trustRequest
	// UntrustedMembers counts the trust items of the layer's resources that are not trusted yet.
	UntrustedMembers int
	Undo             []undoOffer
}

// Home is the address of the layer's page.
func (v layerView) Home() string {
	if v.IsNew {
		return "/resources/new/layer"
	}
	return resourceLink(v.ID)
}

// layerProposal is a change to a layer that the person has yet to confirm.
type layerProposal struct {
	engine.LayerChange
	// Revision identifies all that is shown of it: the commit, the files, the authority and what would break.
	Revision string
}

func proposalOf(change engine.LayerChange) *layerProposal {
	change.DryRun = false                // the dry run and the real change must get the same revision
	described, _ := json.Marshal(change) // a LayerChange always encodes
	return &layerProposal{change, revisionOfText(string(described))}
}

// reviewedChange calls change. If revision is empty, that is a dry run. Otherwise the change is made,
// but only if it still has that revision. Either way, the proposal describes the change as it is now.
func reviewedChange(revision string, change func(engine.LayerOptions) (*engine.LayerChange, error)) (proposal *layerProposal, err error) {
	review := func(planned *engine.LayerChange) error {
		proposal = proposalOf(*planned)
		if revision != "" && revision != proposal.Revision {
			return resources.CodeConflict.Errorf("Nothing was written: this is no longer the change that you saw. It is now shown as it is.")
		}
		return nil
	}
	_, err = change(engine.LayerOptions{DryRun: revision == "", Review: review})
	return proposal, err
}

func layerID(name string) resources.ID { return resources.ID{Kind: resources.KindLayer, Name: name} }

func (c *Console) layerView(r *http.Request, name string) (layerView, error) {
	layers := c.engine.Layers().List()
	i := slices.IndexFunc(layers, func(layer engine.LayerInfo) bool { return layer.Name == name })
	if i < 0 {
		return layerView{}, resources.CodeNotFound.Errorf("no layer is named %q", name)
	}
	snapshot := c.engine.Snapshot()
	layer := layers[i]
	view := layerView{LayerInfo: layer, Typed: layer.Source, Problems: snapshot.Problems(layer.ID), Undo: undoOffers(r)}
	trust, _ := c.trustLists() // the list of resources reports a failure
	view.Trust = trustRequest{Items: itemsOf(trust.untrusted, layer.ID, layer.File), Back: view.Home()}
	for _, item := range trust.untrusted {
		if item.ID != layer.String() && snapshot.Project.Layer(item.File) == layer.Layer {
			view.UntrustedMembers++
		}
	}
	rows, err := c.resourceRows(r.Context())
	var members []resourceRow
	for _, group := range kindGroups() {
		for _, row := range rows[group.Kind] {
			if row.Layer == layer.Layer && row.ID != layer.ID {
				members = append(members, row)
			}
		}
	}
	address := withParameter(&url.URL{Path: view.Home()}, "page", r.FormValue("page"))
	view.Members = sliceOf(members, rowsPerPage, address)
	return view, err
}

func (c *Console) layerPage(view layerView, failure error) page {
	title := view.Name
	if view.IsNew {
		title = "New layer"
	}
	return page{template: "layer", Section: "resources", Title: title, Data: view, Problem: c.problem(failure)}
}

func (c *Console) showLayer(r *http.Request) (page, error) {
	view, err := c.layerView(r, r.PathValue("name"))
	return c.layerPage(view, nil), err
}

func (c *Console) newLayer(*http.Request) (page, error) {
	return c.layerPage(layerView{IsNew: true}, nil), nil
}

func (c *Console) addLayer(r *http.Request) (page, error) {
	typed := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	view := layerView{IsNew: true, Typed: engine.LayerSource{URL: typed("url"), Ref: typed("ref"), Path: typed("path")}}
	view.ID = layerID(typed("name"))
	var err error
	view.Proposal, err = reviewedChange(r.FormValue("revision"), func(options engine.LayerOptions) (*engine.LayerChange, error) {
		return c.engine.Layers().Add(r.Context(), view.Name, view.Typed, options)
	})
	if err != nil || r.FormValue("revision") == "" {
		return c.layerPage(view, err), nil
	}
	c.notify("Added layer " + view.Name + ", at " + render.Short(view.Proposal.Commit) + ".")
	return redirect(resourceLink(view.ID))
}

func (c *Console) updateLayer(r *http.Request) (page, error) {
	name := r.PathValue("name")
	ref := strings.TrimSpace(r.FormValue("ref"))
	proposal, failure := reviewedChange(r.FormValue("revision"), func(options engine.LayerOptions) (*engine.LayerChange, error) {
		options.Ref = ref
		return c.engine.Layers().Update(r.Context(), name, options)
	})
	home := resourceLink(layerID(name))
	switch {
	case failure == nil && len(proposal.Files) == 0:
		c.notify("Layer " + name + " is up to date, at " + render.Short(proposal.Commit) + ".")
		return redirect(home)
	case failure == nil && r.FormValue("revision") != "":
		c.notify("Updated layer " + name + " from " + render.Short(proposal.Previous) + " to " + render.Short(proposal.Commit) + ".")
		return redirect(c.withUndo(home, layerID(name)))
	}
	view, err := c.layerView(r, name)
	view.Typed.Ref = ref
	view.Proposal = proposal
	return c.layerPage(view, failure), err
}

// removeLayer deletes a layer even if that breaks other resources, since the page has shown them.
func (c *Console) removeLayer(ctx context.Context, name, revision string) (*layerProposal, error) {
	return reviewedChange(revision, func(options engine.LayerOptions) (*engine.LayerChange, error) {
		options.Force = true
		return c.engine.Layers().Delete(ctx, name, options)
	})
}

// deleteLayer shows what deleting a layer would do. If a form sends the revision of that change, it deletes the layer.
func (c *Console) deleteLayer(r *http.Request) (page, error) {
	id := layerID(r.PathValue("name"))
	revision := r.PostFormValue("revision")
	proposal, err := c.removeLayer(r.Context(), id.Name, revision)
	switch {
	case proposal == nil:
		return page{}, err
	case err != nil || revision == "":
		return page{template: "layerdelete", Section: "resources", Title: "Delete " + id.Name, Data: proposal, Problem: c.problem(err)}, nil
	}
	c.notify("Deleted " + id.String() + ".")
	return redirect(c.withUndo("/resources", id))
}
