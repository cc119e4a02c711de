package console

import (
	"net/http"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

func (c *Console) showTrust(*http.Request) (page, error) {
	_, untrusted, err := c.engine.Trust().List()
	return page{template: "trust", Section: "resources", Title: "Trust", Data: untrusted}, err
}

// grantTrust trusts only the versions that the page showed.
func (c *Console) grantTrust(r *http.Request) (page, error) {
	_, untrusted, err := c.engine.Trust().List()
	if err != nil {
		return page{}, err
	}
	shown := slices.DeleteFunc(untrusted, func(item *engine.TrustItem) bool { return r.FormValue(item.ID) != item.Digest })
	if err := c.engine.Trust().Grant(r.Context(), shown); err != nil {
		return page{}, err
	}
	c.notify("Trusted " + render.Count(len(shown), "item") + ".")
	return redirect("/resources")
}
