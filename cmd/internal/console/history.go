package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

const (
	commitsPerPage = 15
	// changesPerCommit is how many of a commit's resources the list names.
	changesPerCommit = 8
)

type shownCommit struct {
	history.Commit
	// More counts the changes that are left out.
	More int
}

// parseID reads KIND/NAME.
func parseID(text string) resources.ID {
	kind, name, _ := strings.Cut(text, "/")
	return resources.ID{Kind: resources.Kind(kind), Name: name}
}

// showHistory lists the commits that changed resources, or one of them.
func (c *Console) showHistory(r *http.Request) (page, error) {
	resource := r.FormValue("resource")
	var match func(resources.ID) bool
	if resource != "" {
		match = func(id resources.ID) bool { return id == parseID(resource) }
	}
	// Ask for one commit more than the page needs, to learn whether there is a next page.
	limit := pageNumber(r.URL)*commitsPerPage + 1
	commits, err := remember(c, fmt.Sprint("log ", limit, " ", resource), func() ([]history.Commit, error) {
		return c.engine.History().Log(r.Context(), match, limit)
	})
	var shown []shownCommit
	for _, commit := range commits {
		more := max(0, len(commit.Changes)-changesPerCommit)
		commit.Changes = commit.Changes[:len(commit.Changes)-more]
		shown = append(shown, shownCommit{commit, more})
	}
	data := struct {
		Resource string
		Commits  slice[shownCommit]
	}{resource, sliceOf(shown, commitsPerPage, r.URL)}
	return page{template: "history", Section: "changes", Title: "History", Data: data, Problem: c.problem(err)}, nil
}

// earlierView is a resource as a commit has it.
type earlierView struct {
	resources.ID
	history.Earlier
	Authority []engine.AuthorityChange
}

func (c *Console) earlier(r *http.Request) (earlierView, error) {
	view := earlierView{ID: pathID(r)}
	var err error
	view.Earlier, view.Authority, err = c.engine.History().Earlier(r.Context(), view.ID, r.PathValue("commit"))
	return view, err
}

func (c *Console) showEarlier(r *http.Request) (page, error) {
	view, err := remember(c, r.URL.Path, func() (earlierView, error) { return c.earlier(r) })
	return page{template: "earlier", Section: "changes", Title: view.Name + " at " + render.Short(view.Commit), Data: view}, err
}

// restoreEarlier restores a resource from a commit, unless its files have changed since the page showed them.
func (c *Console) restoreEarlier(r *http.Request) (page, error) {
	view, err := c.earlier(r)
	if err != nil {
		return page{}, err
	}
	if view.Revision != r.FormValue("revision") {
		c.notify("Nothing was restored: " + view.String() + " has changed since you saw it. This is what restoring would do now.")
		return redirect(r.URL.EscapedPath())
	}
	return c.restoreFrom(r.Context(), view.ID, view.Commit)
}

// restoreFrom restores a resource from a commit, and offers to undo that.
func (c *Console) restoreFrom(ctx context.Context, id resources.ID, commit string) (page, error) {
	restored, err := c.engine.History().Restore(ctx, id, commit)
	if err != nil {
		return page{}, err
	}
	if len(restored.Files) == 0 {
		c.notify("The own files of " + id.String() + " are already as in " + render.Short(restored.From) + ". Restore any file that it includes with git.")
	} else {
		c.notify("Restored " + id.String() + " from " + render.Short(restored.From) + ".")
	}
	if restored.Trashed {
		return redirect(c.withUndo("/changes", id))
	}
	return redirect("/changes")
}
