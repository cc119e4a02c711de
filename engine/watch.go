package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/servers"
	"github.com/agt/agt/engine/internal/suite"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// WatchOptions says what [Engine.Watch] does beside reloading.
type WatchOptions struct {
	// NoSync leaves the index as it is.
	NoSync bool
	// Authority fills in each event's Authority.
	Authority bool
	// Probing, if not nil, has servers probed as their files change.
	Probing *Probing
	// Testing, if not nil, has tests run as their files change.
	Testing *Testing
}

// Testing has [Engine.Watch] run all tests at the start, and then those that each
// save affects. An agent's test is replayed, and a tool's is a real call.
type Testing struct {
	// Allow and Approve are grants for the tests of tools, as in [CallOptions].
	Allow   []resources.Capability
	Approve []string
	// Handle gets each round's outcome. It is not called while another handler of the watch runs.
	Handle func(*TestReport, error)
}

// Probing says which servers [Engine.Watch] probes. One is probed when its
// definition or a source file changes, and at the start if it has such files.
type Probing struct {
	// All probes every server, once it is trusted.
	All bool
	// Follow names servers to probe without trust. It records none.
	Follow []string
	// Handle gets each outcome. Slow, if not nil, is told of a server that has not answered for some
	// seconds, and of its last lines of output. Neither is called while another handler of the watch runs.
	Handle func(Probed)
	Slow   func(server string, logged []string)
}

// Probed is what a probe found, and how that differs from the last good probe, or else from the lock.
type Probed struct {
	Server string `json:"server"`
	// OK says that the server answered, and that none of its tools is withheld.
	OK bool `json:"ok"`
	// Added, Removed and Changed name tools. Diffs has a unified diff of each changed one.
	Added   []string          `json:"added"`
	Removed []string          `json:"removed"`
	Changed []string          `json:"changed"`
	Diffs   map[string]string `json:"diffs,omitempty"`
	// Probe is nil if there is an Err. Before is the last good one, if any.
	Probe  *Probe `json:"probe,omitempty"`
	Before *Probe `json:"-"`
	Err    error  `json:"-"`
}

// WatchEvent is something that happened to the project's files.
type WatchEvent struct {
	// Event is "ready", "reloaded", "invalid" or "synced".
	Event   string         `json:"event"`
	Changed []watch.Change `json:"changed"`
	// Diagnostics are all that the files have now.
	Diagnostics resources.Diagnostics `json:"diagnostics"`
	// Authority is the change since the event before.
	Authority []AuthorityChange `json:"authority,omitempty"`
	// Files are changed files that are no resource: the policy, a server's program.
	Files []string `json:"files,omitempty"`
	// Sync is set for "synced".
	Sync *index.SyncReport `json:"sync,omitempty"`
}

// Watch keeps the engine's snapshot, and its trusted filesystem sources, up to
// date until ctx ends; then it returns nil. A resource that is saved broken
// goes on as its last good version. handle gets one event at a time; the first
// is "ready", after which no change is missed.
func (e *Engine) Watch(ctx context.Context, options WatchOptions, handle func(WatchEvent)) error {
	w := &watcher{engine: e, options: options, handle: handle}
	loader := &layering.Loader{Project: e.project, Catalog: e.catalog, KeepLastGood: true}
	e.watching.Store(loader)
	defer e.watching.CompareAndSwap(loader, nil)

	watched := watch.Options{Loader: loader, Files: w.files}
	if options.Probing != nil {
		var err error
		if w.prober, err = w.newProber(*options.Probing); err != nil {
			return err
		}
		defer w.prober.Close()
		watched.Globs = w.prober.Globs
	}
	if options.Testing != nil {
		w.tester = w.newTester(ctx, *options.Testing)
		defer w.tester.Close()
		// These include the prober's.
		watched.Globs = w.tester.Globs
	}
	if !options.NoSync {
		announce := func(report index.SyncReport) { w.emit(WatchEvent{Event: "synced", Sync: &report}) }
		w.keeper = e.indexes.Keep(ctx, e.Snapshot, announce)
		defer w.keeper.Close()
		watched.Sources = w.keeper.Watched
	}
	return watch.Run(ctx, watched, func(event watch.Event) { w.take(ctx, event) })
}

// onDisk returns the resources as they are written, where the snapshot may hold last good versions.
func (e *Engine) onDisk() *layering.Snapshot {
	snapshot := e.Snapshot()
	if slices.ContainsFunc(snapshot.Entries, func(entry layering.Entry) bool { return entry.Stale }) {
		return e.project.Load(e.catalog)
	}
	return snapshot
}

type watcher struct {
	engine  *Engine
	options WatchOptions
	granted *authority.State
	// programs holds the files that the command lines of programsOf name.
	programs   []string
	programsOf *layering.Snapshot
	// keeper is nil if the index is left as it is.
	keeper *knowledge.Keeper
	// prober is nil if no server is probed.
	prober *servers.Prober
	// tester is nil if no test is run.
	tester *suite.Watcher

	// mu lets handle have one event at a time, and guards validation.
	mu         sync.Mutex
	handle     func(WatchEvent)
	validation validation
}

// files are those beside the resources that decide what a call may do.
func (w *watcher) files(snapshot *layering.Snapshot) []string {
	policy := filepath.Join(w.engine.project.GlobalDir, "policy.toml")
	if !authority.SamePrograms(w.programsOf, snapshot) {
		w.programs = authority.Programs(snapshot)
	}
	w.programsOf = snapshot
	return append(slices.Clone(w.programs), ".gitignore", policy, w.engine.trust.Store.Path())
}

func (w *watcher) take(ctx context.Context, event watch.Event) {
	e := w.engine
	if event.Problem != nil {
		e.warn(problem.Explain(event.Problem))
	}
	if event.Kind == watch.Documents {
		w.keeper.Wake(event.Sources...)
		return
	}
	e.snapshot.Store(event.Snapshot)
	if w.keeper != nil {
		if event.Kind == watch.Ready {
			w.keeper.CatchUp(ctx)
		}
		defer w.keeper.Wake()
	}
	report := WatchEvent{
		Event: string(event.Kind), Changed: event.Changed,
		Files: slices.DeleteFunc(slices.Clone(event.Files), func(file string) bool { return file == e.trust.Store.Path() }),
	}
	if w.options.Authority {
		if root := os.DirFS(e.project.Root); w.granted == nil {
			w.granted = authority.Of(event.Snapshot, root)
		} else {
			w.granted, report.Authority = w.granted.Next(event.Snapshot, root)
		}
	}
	w.emit(report)
	if w.prober != nil {
		w.prober.Take(ctx, event)
	}
	if w.tester != nil {
		w.tester.Take(event)
	}
}

func (w *watcher) newTester(ctx context.Context, testing Testing) *suite.Watcher {
	grants := policy.Grants{Allow: testing.Allow, Approve: testing.Approve}
	return w.engine.Tests().host.Watch(ctx, grants, func(report *TestReport, err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		testing.Handle(report, err)
	})
}

func (w *watcher) newProber(probing Probing) (*servers.Prober, error) {
	service := w.engine.Servers()
	prober := &servers.Prober{Host: service.host(), All: probing.All}
	for _, ref := range probing.Follow {
		entry, err := w.engine.Snapshot().Find(resources.KindMCP, ref)
		if err != nil {
			return nil, err
		}
		prober.Follow = append(prober.Follow, entry.Name)
	}
	prober.Report = func(outcome servers.Outcome) {
		probed := service.describeOutcome(outcome)
		w.mu.Lock()
		defer w.mu.Unlock()
		probing.Handle(probed)
	}
	prober.Slow = func(ref string, logged []string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if probing.Slow != nil {
			probing.Slow(ref, logged)
		}
	}
	return prober, nil
}

func (s Servers) describeOutcome(outcome servers.Outcome) Probed {
	probed := Probed{
		Server: outcome.Server, OK: outcome.Err == nil && len(outcome.Report.Withheld) == 0,
		Added: []string{}, Removed: []string{}, Changed: []string{}, Diffs: map[string]string{},
		Probe: s.describe(outcome.Report), Before: s.describe(outcome.Before), Err: outcome.Err,
	}
	for _, drift := range outcome.Drift {
		switch drift.Change {
		case mcpclient.Added:
			probed.Added = append(probed.Added, drift.Tool)
		case mcpclient.Removed:
			probed.Removed = append(probed.Removed, drift.Tool)
		case mcpclient.Changed:
			probed.Changed = append(probed.Changed, drift.Tool)
			probed.Diffs[drift.Tool] = s.engine.Redact(drift.Diff)
		}
	}
	return probed
}

func (w *watcher) emit(event WatchEvent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	event.Changed = append([]watch.Change{}, event.Changed...)
	event.Diagnostics = w.validation.run(w.engine)
	w.handle(event)
}
