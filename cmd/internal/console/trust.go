package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const trustItemsPerPage = 20

type trustLists struct{ trusted, untrusted []*engine.TrustItem }

// trustRequest is the prompt, on a resource's page, to trust what that resource needs.
type trustRequest struct {
	Items []*engine.TrustItem
	// Back is the page's address.
	Back       string
	IsEditable bool
}

func (c *Console) trustLists() (trustLists, error) {
	return remember(c, "trust", func() (trustLists, error) {
		trusted, untrusted, err := c.engine.Trust().List()
		return trustLists{trusted, untrusted}, err
	})
}

// itemsOf returns the trust items that belong to a resource. A config file has those of everything that it defines.
func itemsOf(items []*engine.TrustItem, id resources.ID, file string) (own []*engine.TrustItem) {
	name := id.String()
	for _, item := range items {
		if item.ID == name || id.Kind == resources.KindConfig && item.File == file {
			own = append(own, item)
		}
	}
	return own
}

func (c *Console) showTrust(r *http.Request) (page, error) {
	lists, err := c.trustLists()
	data := struct {
		ShowsTrusted       bool
		Trusted, Untrusted int
		List               slice[*engine.TrustItem]
	}{ShowsTrusted: r.FormValue("show") == "trusted", Trusted: len(lists.trusted), Untrusted: len(lists.untrusted)}
	items := lists.untrusted
	if data.ShowsTrusted {
		items = lists.trusted
	}
	data.List = sliceOf(items, trustItemsPerPage, r.URL)
	return page{template: "trust", Section: "resources", Title: "Trust", Data: data}, err
}

// grantTrust trusts only the versions that the page showed.
func (c *Console) grantTrust(r *http.Request) (page, error) {
	c.engine.Reload()
	_, untrusted, err := c.engine.Trust().List()
	if err != nil {
		return page{}, err
	}
	asked := slices.DeleteFunc(untrusted, func(item *engine.TrustItem) bool { return !r.Form.Has(item.ID) })
	var shown []*engine.TrustItem
	for _, item := range asked {
		if r.FormValue(item.ID) == item.Digest {
			shown = append(shown, item)
		} else {
			c.notify(item.ID + " has changed since you saw it, and is not trusted. Read it again.")
		}
	}
	if err := c.engine.Trust().Grant(r.Context(), shown); err != nil {
		return page{}, err
	}
	if len(shown) > 0 || len(asked) == 0 {
		c.notify("Trusted " + render.Count(len(shown), "item") + ".")
	}
	return redirect(ownPage(cmp.Or(r.FormValue("back"), "/trust")))
}

func (c *Console) revokeTrust(r *http.Request) (page, error) {
	id := r.FormValue("id")
	if _, err := c.engine.Trust().Revoke(r.Context(), id); err != nil {
		return page{}, err
	}
	c.notify("Revoked the trust in " + id + ".")
	return redirect("/trust?show=trusted")
}
