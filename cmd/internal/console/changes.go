package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

const (
	changesPerPage = 15
	// briefReport is how many entries of a report are shown before the person asks for all of them.
	briefReport = 20
)

// review is all that differs from the current commit: what `agt status` and the three kinds of `agt diff` say.
type review struct {
	changes  []shownChange
	revision string
	// Committable counts the changes that a commit would take.
	Committable int
	// Authority lists the changes that widen authority first.
	Authority []engine.AuthorityChange
	Behaviour *engine.BehaviourDiff
	// Tests lists only the tests that come out differently.
	Tests    []engine.TestChange
	Programs []string
	// Invalid names the resources that are invalid but have not changed.
	Invalid []resources.ID
}

type shownChange struct {
	history.Change
	Revision string
	// Layer names the shared layer that the resource belongs to, if any. Such a change cannot be discarded by itself.
	Layer string
}

func (c *Console) review(ctx context.Context) (review, error) {
	var r review
	service := c.engine.History()
	// Take the revision first. If a file changes while the other reports are made, the commit is then refused.
	changes, err := service.Diff(ctx, "")
	if err != nil {
		return r, err
	}
	r.revision = history.Revision(changes...)
	changed := map[resources.ID]bool{}
	for _, change := range changes {
		shown := shownChange{Change: change, Revision: history.Revision(change)}
		if change.Kind != resources.KindLayer {
			shown.Layer = c.engine.Snapshot().Project.Layer(change.File).Shared()
		}
		r.changes = append(r.changes, shown)
		changed[change.ID] = true
		if !change.Staged && !change.Ignored {
			r.Committable++
		}
	}
	for _, entry := range c.engine.Snapshot().Entries {
		if !entry.Valid && !changed[entry.ID] {
			r.Invalid = append(r.Invalid, entry.ID)
		}
	}
	r.Authority, err = service.Authority(ctx, "")
	if err != nil {
		return r, err
	}
	slices.SortStableFunc(r.Authority, func(a, b engine.AuthorityChange) int { return cmp.Compare(b.Direction, a.Direction) })
	r.Programs, err = service.Programs(ctx)
	if err != nil {
		return r, err
	}
	if len(changes) == 0 && len(r.Authority) == 0 {
		return r, nil
	}
	r.Behaviour, err = service.Behaviour(ctx, "")
	if err != nil {
		return r, err
	}
	r.Tests = slices.DeleteFunc(slices.Clone(r.Behaviour.Tests), func(test engine.TestChange) bool { return test.Change == "same" })
	return r, nil
}

// changesView is the Changes page.
type changesView struct {
	review
	Changes slice[shownChange]
	// Seen is the revision that the person began to review, which is the one that
	// Commit sends. Now differs from it if files have changed since.
	Seen, Now string
	// Refresh is the page's address with Seen in it.
	Refresh string
	// Whole is the address of this page with the reports in full. LeftOut counts the entries that are hidden until then.
	Whole   string
	LeftOut int
	Undo    []undoOffer

	Message string
	Refusal *problem
}

func (c *Console) showChanges(r *http.Request) (page, error) { return c.changesPage(r, nil), nil }

func (c *Console) changesPage(r *http.Request, refusal error) page {
	reviewed, err := remember(c, "review", func() (review, error) { return c.review(r.Context()) })
	view := changesView{
		review:  reviewed,
		Now:     reviewed.revision,
		Undo:    undoOffers(r),
		Message: field(r, "message"),
		Refusal: c.problem(refusal),
	}
	if view.Committable > 0 {
		view.Seen = cmp.Or(r.URL.Query().Get("seen"), view.Now)
	}
	address := withParameter(r.URL, "seen", view.Seen)
	view.Refresh = address.String()
	view.Changes = sliceOf(reviewed.changes, changesPerPage, address)
	if r.FormValue("whole") == "" {
		view.Authority = view.Authority[:min(len(view.Authority), briefReport)]
		view.Tests = view.Tests[:min(len(view.Tests), briefReport)]
		view.LeftOut = len(reviewed.Authority) + len(reviewed.Tests) - len(view.Authority) - len(view.Tests)
		view.Whole = withParameter(address, "whole", "yes").String()
	}
	return page{template: "changes", Section: "changes", Title: "Changes", Data: view, Problem: c.problem(cmp.Or(refusal, err))}
}

// commit commits only the changes that the page showed.
func (c *Console) commit(r *http.Request) (page, error) {
	// An empty revision would skip the check, so a form without one gets a revision that matches nothing.
	revision := cmp.Or(r.FormValue("revision"), "none")
	commit, err := c.engine.History().CommitReviewed(r.Context(), field(r, "message"), revision)
	if err != nil {
		c.engine.Reload()
		return c.changesPage(r, err), nil
	}
	c.notify("Committed " + render.Count(len(commit.Changes), "resource") + " as " + render.Short(commit.Hash) + ".")
	// Show the warnings about what was committed, such as a credential in a file, before the person pushes it.
	for _, d := range c.engine.Resources().Validate() {
		if slices.ContainsFunc(commit.Changes, func(change history.Change) bool { return change.ID == d.Resource }) {
			c.notify("Warning: " + d.Position.String() + ": " + d.Message)
		}
	}
	return redirect("/changes")
}

// discard reverts one resource's uncommitted change, unless the resource has changed again since the page showed it.
func (c *Console) discard(r *http.Request) (page, error) {
	id := pathID(r)
	c.engine.Reload()
	changes, err := c.engine.History().Status(r.Context())
	if err != nil {
		return page{}, err
	}
	i := slices.IndexFunc(changes, func(change history.Change) bool { return change.ID == id })
	if i < 0 || history.Revision(changes[i]) != r.FormValue("revision") {
		c.notify("Nothing was discarded: " + id.String() + " has changed since you saw it.")
		return redirect("/changes")
	}
	if changes[i].Change != history.Added {
		return c.restoreFrom(r.Context(), id, "HEAD")
	}
	if id.Kind == resources.KindLayer {
		return redirect("/delete" + resourceLink(id))
	}
	deletion := engine.EditDelete{Target: engine.EditTarget{Kind: id.Kind, Name: id.Name}}
	_, err = c.engine.Resources().Edit(r.Context(), deletion, engine.EditOptions{})
	if resources.CodeOf(err) == resources.CodeInUse {
		return redirect("/delete" + resourceLink(id))
	}
	if err != nil {
		return page{}, err
	}
	c.notify("Deleted " + id.String() + ".")
	return redirect(c.withUndo("/changes", id))
}
