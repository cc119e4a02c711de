// Package watch delivers a project's snapshots as its files change. A burst of
// changes, such as an editor's save or a git checkout, is one event.
package watch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Options say what to watch.
type Options struct {
	// Loader says which project. Set its KeepLastGood, so that a resource that
	// is saved broken goes on working.
	Loader *layering.Loader
	// Sources, if not nil, returns a snapshot's folders of documents.
	Sources func(*layering.Snapshot) []Source
	// Files, if not nil, names further files whose change is a reload, in the
	// form of [resources.Origin]. They need not exist.
	Files func(*layering.Snapshot) []string
}

// Source is a folder of documents.
type Source struct {
	Name string
	// Root is absolute.
	Root string
	// Covers reports whether an absolute path is a document, or a folder that
	// may hold some.
	Covers func(path string, isDir bool) bool
}

// Kind says what an event reports.
type Kind string

// The kinds of event.
const (
	// Ready is the first event. No later change is missed.
	Ready Kind = "ready"
	// Reloaded brings a new snapshot.
	Reloaded Kind = "reloaded"
	// Invalid brings a new snapshot too, after a change that has errors.
	Invalid Kind = "invalid"
	// Documents says that files of some sources may have changed.
	Documents Kind = "documents"
)

// Event is something that happened to the files.
type Event struct {
	Kind Kind
	// Snapshot is the current one. Its diagnostics are of the files on disk,
	// even where it holds a resource's last good version.
	Snapshot *layering.Snapshot
	Changed  []Change
	// Files names those of [Options.Files] that changed.
	Files []string
	// Sources names the sources of a Documents event.
	Sources []string
	// Problem says, once, why some documents cannot be watched.
	Problem *resources.Error
}

// Change is a resource that changed.
type Change struct {
	resources.ID
	// Change is "added", "modified" or "deleted".
	Change string `json:"change"`
	File   string `json:"file"`
	// Cosmetic says that its meaning is as before.
	Cosmetic bool `json:"cosmetic,omitempty"`
}

// A burst is over after a quiet spell, and is cut off at a longest wait so
// that steady writing cannot hold events back.
const (
	resourcesQuiet = 25 * time.Millisecond
	documentsQuiet = 100 * time.Millisecond
	longestWait    = time.Second
)

// Run calls handle for each event, one at a time, until ctx ends; then it
// returns nil. It uses no CPU while nothing changes.
func Run(ctx context.Context, opts Options, handle func(Event)) error {
	notifier, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		return explain(err, opts.Loader.Project.Root)
	}
	defer notifier.Close()
	return newWatcher(opts, notifier, handle).run(ctx, notifier.Events, notifier.Errors)
}

type watcher struct {
	opts    Options
	handle  func(Event)
	folders *folders
	state   state
	targets targets
	sources sources

	reload, documents burst
	// touched holds the paths of resource events since the last reload. It is
	// nil when any file may have changed.
	touched map[string]bool
}

func newWatcher(opts Options, n notifier, handle func(Event)) *watcher {
	f := &folders{notifier: n, watched: map[string]bool{}}
	return &watcher{
		opts: opts, handle: handle, folders: f,
		sources:   sources{folders: f, project: opts.Loader.Project, stale: map[string]bool{}},
		reload:    burst{quiet: resourcesQuiet},
		documents: burst{quiet: documentsQuiet},
	}
}

func (w *watcher) run(ctx context.Context, events <-chan fsnotify.Event, failures <-chan error) error {
	first, err := w.load()
	if err != nil {
		return err
	}
	clear(w.sources.stale)
	w.handle(Event{Kind: Ready, Snapshot: first.Snapshot, Problem: w.sources.takeProblem()})
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-events:
			w.notice(event)
		case err := <-failures:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return fmt.Errorf("watching %s: %w", w.opts.Loader.Project.Root, err)
			}
			w.rescan()
		case <-w.reload.due():
			// Events that queued up while this process was not running belong to the burst.
			if (len(events) > 0 || gitIsWriting(w.opts.Loader.Project.Root)) && w.reload.extend() {
				continue
			}
			w.reload.end()
			event, err := w.load()
			if err != nil {
				return err
			}
			if event.Kind != "" {
				w.handle(event)
			}
			if len(w.sources.stale) > 0 {
				w.documents.extend()
			}
		case <-w.documents.due():
			w.documents.end()
			names := w.sources.takeStale()
			w.handle(Event{Kind: Documents, Snapshot: w.state.snapshot, Sources: names, Problem: w.sources.takeProblem()})
		}
	}
}

func (w *watcher) notice(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	wasFolder := w.folders.watched[path]
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		w.folders.forget(path)
	}
	if w.targets.concern(path) {
		if w.touched != nil {
			w.touched[path] = true
		}
		w.reload.extend()
	}
	if event.Op != fsnotify.Chmod && w.sources.notice(path, wasFolder) {
		w.documents.extend()
	}
}

// rescan recovers from lost events.
func (w *watcher) rescan() {
	w.folders.forgetAll()
	w.touched = nil
	w.sources.invalidate()
	w.reload.extend()
}

// load watches what the resources now need, and then reads them. It returns
// an event with no kind if nothing changed.
func (w *watcher) load() (Event, error) {
	if err := w.targets.watchLayers(w.opts.Loader.Project, w.folders); err != nil {
		return Event{}, err
	}
	for {
		snapshot := w.opts.Loader.Load()
		var extra []string
		if w.opts.Files != nil {
			extra = w.opts.Files(snapshot)
		}
		// A script in a folder that was not watched may have changed since it was read.
		added, err := w.targets.watchFiles(snapshot, extra, w.folders)
		if err != nil {
			return Event{}, err
		}
		if added {
			continue
		}
		event := w.state.advance(snapshot, extra, w.targets.aliases(w.touched))
		w.touched = map[string]bool{}
		if w.opts.Sources != nil {
			w.sources.update(snapshot, w.opts.Sources)
		}
		return event, nil
	}
}

// burst times a run of events.
type burst struct {
	quiet time.Duration
	timer *time.Timer
	began time.Time
}

// due returns a channel that fires when the burst is over; nil if there is none.
func (b *burst) due() <-chan time.Time {
	if b.timer == nil {
		return nil
	}
	return b.timer.C
}

// extend starts or prolongs the burst. It returns false once that is too late.
func (b *burst) extend() bool {
	if b.timer == nil {
		b.timer, b.began = time.NewTimer(b.quiet), time.Now()
	} else if time.Since(b.began) < longestWait {
		b.timer.Reset(b.quiet)
	} else {
		return false
	}
	return true
}

func (b *burst) end() { b.timer = nil }
