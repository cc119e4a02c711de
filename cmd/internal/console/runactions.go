package console

import (
	"context"
	"net/http"
	"strconv"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// backToRun answers a form on a run's page. It redirects to that page, or shows the page with the failure.
func (c *Console) backToRun(r *http.Request, failure error) (page, error) {
	id := r.PathValue("id")
	if failure != nil {
		return c.conversationPage(r, id, failure)
	}
	return redirect(runLink(id))
}

func (c *Console) replyToRun(r *http.Request) (page, error) {
	parent := r.PathValue("id")
	input := field(r, "input")
	id, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Continue(ctx, parent, input, options)
	})
	if err != nil {
		return c.backToRun(r, err)
	}
	return redirect(runLink(id) + "#newest")
}

func (c *Console) resumeRun(r *http.Request) (page, error) {
	id := r.PathValue("id")
	_, err := c.launch(func(ctx context.Context, options engine.RunOptions) (*engine.Run, error) {
		return c.engine.Runs().Resume(ctx, id, options)
	})
	return c.backToRun(r, err)
}

func (c *Console) cancelRun(r *http.Request) (page, error) {
	_, err := c.engine.Runs().Cancel(r.Context(), r.PathValue("id"))
	return c.backToRun(r, err)
}

func (c *Console) resolveCall(r *http.Request) (page, error) {
	_, err := c.engine.Runs().Resolve(r.Context(), r.FormValue("run"), r.FormValue("call"), r.FormValue("outcome"))
	return c.backToRun(r, err)
}

// revisionOf returns a value that changes whenever the run does.
func revisionOf(run *engine.Run) string { return strconv.FormatInt(run.UpdatedAt.UnixMicro(), 10) }

// undoRun reverts the file changes of one run in the page's conversation, unless that run has gone on since its diff was shown.
func (c *Console) undoRun(r *http.Request) (page, error) {
	run, _, err := c.engine.Runs().Get(r.Context(), r.FormValue("run"))
	if err != nil {
		return c.backToRun(r, err)
	}
	if revisionOf(run) != r.FormValue("revision") {
		return c.backToRun(r, resources.CodeChanged.Errorf("nothing is undone, because the run has gone on since you saw its changes").
			WithHint("read them again"))
	}
	undone, err := c.engine.Runs().Undo(r.Context(), run.ID, engine.UndoOptions{Force: r.FormValue("force") != ""})
	if err == nil {
		c.notify("Undid the changes to " + render.Count(len(undone.Changes), "file") + ".")
	}
	if undone.Trash != "" {
		c.notify("What that replaced is in " + undone.Trash + ".")
	}
	return c.backToRun(r, err)
}

func (c *Console) recordRun(r *http.Request) (page, error) {
	result, err := c.engine.Tests().Record(r.Context(), r.PathValue("id"), r.FormValue("name"))
	if err != nil {
		return c.backToRun(r, err)
	}
	c.notify("Saved " + result.String() + ".")
	c.notifyOfRemarks(result)
	return redirect(resourceLink(result.ID))
}
