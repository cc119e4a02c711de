package console

import (
	"context"
	"net/http"

	"github.com/agt/agt/engine"
)

// backToRun answers a form on a run's page. It redirects to that page, or shows the page with the failure.
func (c *Console) backToRun(r *http.Request, failure error) (page, error) {
	id := r.PathValue("id")
	if failure != nil {
		return c.conversationPage(r, id, failure)
	}
	return redirect(runLink(id))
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

func (c *Console) recordRun(r *http.Request) (page, error) {
	result, err := c.engine.Tests().Record(r.Context(), r.PathValue("id"), r.FormValue("name"))
	if err != nil {
		return c.backToRun(r, err)
	}
	c.notify("Saved " + result.String() + ".")
	c.notifyOfRemarks(result)
	return redirect(resourceLink(result.ID))
}
