package console

import (
	"net/http"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/history"
)

func (c *Console) showChanges(r *http.Request) (page, error) { return c.changesPage(r, nil) }

func (c *Console) changesPage(r *http.Request, failure error) (page, error) {
	var data struct {
		Changes   []history.Change
		Authority []engine.AuthorityChange
		Message   string
	}
	data.Message = field(r, "message")
	var err error
	if data.Changes, err = c.engine.History().Diff(r.Context(), ""); err == nil {
		data.Authority, err = c.engine.History().Authority(r.Context(), "")
	}
	if failure == nil {
		failure = err
	}
	return page{template: "changes", Section: "changes", Title: "Changes", Data: data, Problem: c.problem(failure)}, nil
}

func (c *Console) commit(r *http.Request) (page, error) {
	commit, err := c.engine.History().Commit(r.Context(), field(r, "message"))
	if err != nil {
		return c.changesPage(r, err)
	}
	c.notify("Committed " + render.Count(len(commit.Changes), "resource") + " as " + render.Short(commit.Hash) + ".")
	return redirect("/changes")
}
