package console

import (
	"cmp"
	"context"
	"net/http"
)

// inBackground reports whether a script made the request, and not the person.
func inBackground(r *http.Request) bool { return r.Header.Get("X-Background") != "" }

// finish calls a handler. For a submitted form, the handler runs to its end even if the person
// leaves the page. If it then fails, the next page that they open says so.
func (c *Console) finish(handle handler, r *http.Request) (page, error) {
	if r.Method != http.MethodPost || inBackground(r) {
		return handle(r)
	}
	defer c.Changed()
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	stop := context.AfterFunc(c.ctx, cancel)
	defer stop()

	p, err := handle(r.WithContext(ctx))
	if p.redirect != "" && !p.keepsDraft {
		c.accept(r)
	}
	failure := cmp.Or(c.problem(err), p.Problem)
	if failure != nil && r.Context().Err() != nil {
		c.notify("What you began before you left that page did not work: " + failure.Message)
	}
	return p, err
}
