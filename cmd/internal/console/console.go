// Package console is the web console: server-rendered pages over the same
// engine services that the CLI calls.
package console

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine"
)

//go:embed static templates
var files embed.FS

// Console serves one project to one person.
type Console struct {
	engine *engine.Engine
	// ctx bounds the runs that the console starts, which outlive their requests.
	ctx  context.Context
	runs sync.WaitGroup
	// token is in the printed URL, and is exchanged for a cookie that holds session.
	token, session string
	templates      map[string]*template.Template
	changes        atomic.Int64

	mu sync.Mutex
	// notices are shown on the next page, once.
	notices []string
	probes  map[string]probe
}

// New returns a console with a token of its own.
func New(ctx context.Context, e *engine.Engine) *Console {
	return &Console{engine: e, ctx: ctx, token: rand.Text(), session: rand.Text(), templates: parseTemplates(), probes: map[string]probe{}}
}

// URL returns the address that lets a browser in.
func (c *Console) URL(address string) string { return "http://" + address + "/?token=" + c.token }

// Changed tells open pages that files have changed.
func (c *Console) Changed() { c.changes.Add(1) }

// Wait returns once the runs that the console started have stopped.
func (c *Console) Wait() { c.runs.Wait() }

// Handler returns the routes.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/resources", http.StatusSeeOther))
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /pulse", c.pulse)
	for pattern, handle := range map[string]handler{
		"GET /resources":                  c.listResources,
		"GET /resources/new/{kind}":       c.newResource,
		"GET /resources/{kind}/{name...}": c.showResource,
		"POST /resources/check":           c.checkResource,
		"POST /resources/save":            c.saveResource,
		"POST /resources/delete":          c.deleteResource,
		"POST /servers/probe":             c.probeServer,
		"POST /servers/attach":            c.attachServer,
		"GET /trust":                      c.showTrust,
		"POST /trust":                     c.grantTrust,
		"GET /runs":                       c.listRuns,
		"POST /runs":                      c.startRun,
		"GET /runs/{id}":                  c.showRun,
		"POST /runs/{id}/cancel":          c.cancelRun,
		"POST /runs/{id}/resume":          c.resumeRun,
		"POST /runs/{id}/resolve":         c.resolveCall,
		"GET /approvals":                  c.listApprovals,
		"POST /approvals/{id}":            c.decide,
		"GET /queue":                      c.showQueue,
		"GET /changes":                    c.showChanges,
		"POST /changes":                   c.commit,
		"GET /search":                     c.search,
		"GET /document":                   c.showDocument,
		"/":                               notFound,
	} {
		mux.Handle(pattern, c.serve(handle))
	}
	return c.guard(mux)
}

// staleAfter bounds how long a page misses what no stamp shows: a run's
// process dying, a commit made elsewhere, a time getting older.
const staleAfter = 5 * time.Second

// pulse answers with a stamp that changes when pages may have. Open pages poll it.
func (c *Console) pulse(w http.ResponseWriter, r *http.Request) {
	// A journal that fails shows on the pages that read it.
	journal, _ := c.engine.Runs().Stamp(r.Context())
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(w, c.changes.Load(), " ", journal, " ", time.Now().Truncate(staleAfter).Unix())
}

func (c *Console) notify(notices ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices, notices...)
}

func (c *Console) takeNotices() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	notices := c.notices
	c.notices = nil
	return notices
}
