package console

import (
	"net/http"
)

func (c *Console) listApprovals(r *http.Request) (page, error) {
	approvals, err := c.engine.Approvals().List(r.Context())
	return page{template: "approvals", Section: "approvals", Title: "Approvals", Data: approvals}, err
}

func (c *Console) decide(r *http.Request) (page, error) {
	approval, err := c.engine.Approvals().Decide(r.Context(), r.PathValue("id"), r.FormValue("decision") == "approve")
	if err != nil {
		return page{}, err
	}
	if r.FormValue("from") == "run" {
		return redirect("/runs/" + approval.Run)
	}
	c.notify("The call of " + approval.Tool + " is " + string(approval.State) + ".")
	return redirect("/approvals")
}
