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
	// changes counts the calls of Changed.
	changes atomic.Int64
	// launched holds a *launched for each run that this console is executing, by run id.
	launched sync.Map
	// progress counts the changes to those runs, so that open pages notice them.
	progress atomic.Int64
	memo     memo

	mu sync.Mutex
	// notices are shown on the next page, once.
	notices []string
	probes  map[string]probe
	// receipts identify the drafts of the forms that were accepted most recently. See drafts.go.
	receipts []string
}

// New returns a console with a token of its own.
func New(ctx context.Context, e *engine.Engine) *Console {
	return &Console{
		engine:    e,
		ctx:       ctx,
		token:     rand.Text(),
		session:   rand.Text(),
		templates: parseTemplates(),
		probes:    map[string]probe{},
	}
}

// URL returns the address that lets a browser in.
func (c *Console) URL(address string) string { return "http://" + address + "/?token=" + c.token }

// Changed tells open pages that files have changed.
func (c *Console) Changed() { c.changes.Add(1) }

// Wait returns once the runs that the console started have stopped.
func (c *Console) Wait() { c.runs.Wait() }

// staleAfter is how often open pages refresh even if nothing is known to have changed. Some changes
// give no signal: a run's process dies, a note is deleted elsewhere, or "1 minute ago" gets older.
const staleAfter = 5 * time.Second

// pulse answers with a stamp that changes whenever a page may be out of date. Open pages poll it.
func (c *Console) pulse(w http.ResponseWriter, r *http.Request) {
	// The pages that read the journal report its errors.
	journal, _ := c.engine.Runs().Stamp(r.Context())
	w.Header().Set("Content-Type", "text/plain")
	state := c.projectState()
	fmt.Fprintln(w, state.changes, state.git, c.progress.Load(), journal, time.Now().Truncate(staleAfter).Unix())
}

// notify adds a message to the next page that the person opens.
func (c *Console) notify(notice string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices, notice)
}

func (c *Console) takeNotices() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	notices := c.notices
	c.notices = nil
	return notices
}
