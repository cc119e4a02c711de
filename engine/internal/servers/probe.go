// Package servers carries out the host's own orders to an MCP server: to probe
// and review it, once or at each save; to call a tool, read a resource or get a
// prompt; and to pin its tools. Unless a function says so, its caller checks trust.
package servers

import (
	"context"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Host is what the orders need.
type Host struct {
	Project layering.Project
	// Reload is called after a lock is written.
	Reload  func() *layering.Snapshot
	Trust   trust.Checker
	MCP     mcpclient.Options
	Tools   *toolset.Host
	Secrets *secret.Set
}

// Report is what a server offers. Only its Tools may hold credentials.
type Report struct {
	Server, Product, Protocol, Instructions string

	Tools     []resources.RemoteTool
	Withheld  []mcpclient.Withheld
	Prompts   []mcpclient.Prompt
	Resources []mcpclient.Resource
	Templates []mcpclient.Resource
	Warnings  []string
}

// Probe connects as a run would, lists and reviews what the server offers, and
// calls nothing. stop, which is never nil, ends the server. That can take a
// second, so a caller may first pass on the report.
func (h Host) Probe(ctx context.Context, server *resources.Server) (report *Report, stop func(), err error) {
	var later warnings
	options := h.MCP
	options.Warn = later.add
	session, err := mcpclient.Connect(ctx, server, options)
	if err != nil {
		return nil, func() {}, err
	}
	report = &Report{
		Server: server.Ref(), Product: session.Product, Protocol: session.Protocol, Instructions: session.Instructions,
		Tools: slices.Clone(session.Tools), Withheld: session.Withheld,
	}
	var listing sync.WaitGroup
	listing.Go(func() { report.Prompts = list(ctx, session.Prompts, &later) })
	listing.Go(func() { report.Resources = list(ctx, session.Resources, &later) })
	listing.Go(func() { report.Templates = list(ctx, session.ResourceTemplates, &later) })
	findings := review(server, report.Tools)
	listing.Wait()
	if ctx.Err() != nil {
		return nil, session.Close, ctx.Err()
	}
	if err := session.Enforce(server.Lock); err != nil {
		report.Warnings = append(report.Warnings, "a run would refuse it: "+problem.Explain(err))
	}
	report.Warnings = slices.Concat(report.Warnings, session.Warnings, later.sorted(), findings)
	report.Warnings = masked(h, report.Warnings)
	report.Prompts = masked(h, report.Prompts)
	report.Resources = masked(h, report.Resources)
	report.Templates = masked(h, report.Templates)
	stop = func() {
		var closing sync.WaitGroup
		closing.Go(session.Close)
		h.remember(server, namesIn(report))
		closing.Wait()
	}
	return report, stop, nil
}

// list makes a failure a warning, since the server's tools work without its other lists.
func list[T any](ctx context.Context, read func(context.Context) ([]T, error), failures *warnings) []T {
	items, err := read(ctx)
	if err != nil {
		failures.add(err.Error())
	}
	return items
}

// warnings is a list that several goroutines add to.
type warnings struct {
	mu    sync.Mutex
	texts []string
}

func (w *warnings) add(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}

func (w *warnings) sorted() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.texts))
}
