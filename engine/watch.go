package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/authority"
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
	w := &watcher{engine: e, options: options, handle: handle, wake: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(ctx)
	var syncing sync.WaitGroup
	defer syncing.Wait()
	defer stop()
	// A long sync must not hold up a reload.
	syncing.Go(func() { w.syncWhenWoken(ctx) })

	run := watch.Options{Loader: &layering.Loader{Project: e.project, Catalog: e.catalog, KeepLastGood: true}, Files: w.files}
	e.watching.Store(run.Loader)
	defer e.watching.CompareAndSwap(run.Loader, nil)
	if !options.NoSync {
		run.Sources = w.sources
		e.syncers.Add(1)
		defer e.syncers.Add(-1)
	}
	return watch.Run(ctx, run, func(event watch.Event) { w.take(ctx, event) })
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
	wake    chan struct{}

	// mu guards stale, and lets handle have one event at a time.
	mu     sync.Mutex
	stale  []string
	handle func(WatchEvent)
}

// files are those beside the resources that decide what a call may do.
func (w *watcher) files(snapshot *layering.Snapshot) []string {
	policy := filepath.Join(w.engine.project.GlobalDir, "policy.toml")
	return append(authority.Programs(snapshot), ".gitignore", policy, w.engine.Trust().store().Path())
}

func (w *watcher) sources(snapshot *layering.Snapshot) (sources []watch.Source) {
	knowledge := Knowledge{engine: w.engine, pinned: snapshot}
	for _, name := range knowledge.local(nil) {
		if w.engine.Trust().covers(knowledge.trustItems([]string{name})...) {
			source := knowledge.source(name, snapshot.Config.Connectors[name])
			sources = append(sources, watch.Source{Name: name, Root: source.Root, Covers: func(path string, _ bool) bool { return source.Covers(path) }})
		}
	}
	return sources
}

func (w *watcher) take(ctx context.Context, event watch.Event) {
	e := w.engine
	if event.Problem != nil {
		e.warn(withHint(event.Problem))
	}
	if event.Kind == watch.Documents {
		w.markStale(event.Sources...)
		return
	}
	e.snapshot.Store(event.Snapshot)
	if event.Kind == watch.Ready && !w.options.NoSync {
		for _, name := range e.Knowledge().local(nil) {
			_, _ = w.sync(ctx, name, true)
		}
	}
	if !w.options.NoSync {
		defer w.markStale()
	}
	report := WatchEvent{
		Event: string(event.Kind), Changed: event.Changed,
		Files: slices.DeleteFunc(event.Files, func(file string) bool { return file == e.Trust().store().Path() }),
	}
	if w.options.Authority {
		now := authority.Of(event.Snapshot, os.DirFS(e.project.Root))
		if w.granted != nil {
			report.Authority = authority.Diff(w.granted, now)
		}
		w.granted = now
	}
	w.emit(report)
}

func (w *watcher) markStale(sources ...string) {
	w.mu.Lock()
	w.stale = append(w.stale, sources...)
	w.mu.Unlock()
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *watcher) emit(event WatchEvent) {
	event.Changed, event.Diagnostics = append([]watch.Change{}, event.Changed...), w.engine.Resources().Validate()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handle(event)
}
