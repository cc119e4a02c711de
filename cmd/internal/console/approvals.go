package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

func (c *Console) listApprovals(r *http.Request) (page, error) {
	var data struct {
		Pending []engine.Approval
		// Stopped are the runs that go on only when they are resumed.
		Stopped []*engine.Run
	}
	var err error
	data.Pending, err = c.engine.Approvals().List(r.Context())
	if err != nil {
		return page{}, err
	}
	for _, status := range []engine.Status{engine.RunWaiting, engine.RunInterrupted} {
		runs, err := c.engine.Runs().List(r.Context(), engine.RunFilter{Status: status, Limit: runsPerPage})
		if err != nil {
			return page{}, err
		}
		for _, run := range runs {
			asks := slices.ContainsFunc(data.Pending, func(a engine.Approval) bool { return cmp.Or(a.Root, a.Run) == run.ID })
			if run.NeedsResume() && !asks {
				data.Stopped = append(data.Stopped, run)
			}
		}
	}
	return page{template: "approvals", Section: "approvals", Title: "Approvals", Data: data}, nil
}

// decide approves or denies a request. It needs no revision, because a request never
// changes: if the call would do something else by now, its run makes a new request.
func (c *Console) decide(r *http.Request) (page, error) {
	var approval engine.Approval
	var err error
	if r.FormValue("decision") == "approve" {
		approval, err = c.engine.Approvals().Decide(r.Context(), r.PathValue("id"), true)
	} else {
		approval, err = c.engine.Approvals().Deny(r.Context(), r.PathValue("id"), field(r, "reason"))
	}
	isOnRun := r.FormValue("run") != ""
	switch {
	case resources.CodeOf(err) == resources.CodeConflict:
		c.notifyOfLateDecision(approval, field(r, "reason"))
	case err != nil:
		return page{}, err
	default:
		next := c.afterDecision(r.Context(), approval)
		if next != "" || !isOnRun {
			c.notify("The call of " + approval.Tool + " is " + string(approval.State) + "." + next)
		}
	}
	if isOnRun {
		return redirect(runLink(r.FormValue("run")) + "#reply")
	}
	return redirect("/approvals")
}

// notifyOfLateDecision says what had become of a request. It repeats the reason that was typed, whose form has gone.
func (c *Console) notifyOfLateDecision(approval engine.Approval, reason string) {
	outcome := "is already " + string(approval.State)
	switch approval.State {
	case "used":
		outcome = "is already approved, and its run has gone on"
	case "withdrawn":
		outcome = "was withdrawn, because its run no longer waits for it"
	case "expired":
		outcome = "has expired"
	}
	c.notify("Your answer came too late: the request for " + approval.Tool + " " + outcome + ".")
	if reason != "" {
		c.notify("Your reason was not sent: " + reason)
	}
}

// afterDecision returns a sentence that says why a decision does not take effect at once, or "" if it does.
func (c *Console) afterDecision(ctx context.Context, approval engine.Approval) string {
	run, _, err := c.engine.Runs().Get(ctx, cmp.Or(approval.Root, approval.Run))
	if err != nil {
		return ""
	}
	holdup := c.problem(c.engine.Queue().Holdup(ctx, run))
	switch {
	case run.Kind == "served":
		return " That holds when its client makes the same call again."
	case run.NeedsResume():
		return " Its run has stopped, and goes on when you resume it."
	case run.Status == engine.RunInterrupted && run.Pin != nil && run.Pin.NotResumable != "":
		return " But its run has stopped and cannot go on: " + run.Pin.NotResumable + "."
	case holdup != nil:
		return " Its run waits in the queue: " + holdup.Message + "."
	}
	return ""
}
