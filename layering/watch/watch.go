// Package watch delivers a project's snapshots as its files change. A burst of
// changes, such as an editor's save or a git checkout, is one event.
package watch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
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
	// Globs, if not nil, names more such files by patterns from the project's
	// root. See [Matches]. A file that comes or goes is a change too.
	Globs func(*layering.Snapshot) []string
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
	// Files names those of [Options.Files] and [Options.Globs] that changed.
	Files []string
	// Sources names the sources of a Documents event.
	Sources []string
	// Problem says, once, why some documents or files cannot be watched.
	Problem *resources.Error
}

// addFiles notes files that changed, which makes the event at least a reload.
func (e *Event) addFiles(files []string) {
	for _, file := range files {
		if !slices.Contains(e.Files, file) {
			e.Files = append(e.Files, file)
		}
		e.Kind = cmp.Or(e.Kind, Reloaded)
	}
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

// A burst is over once no event has come for its quiet time. After longestWait
// it is no longer prolonged, so that steady writing cannot hold events back.
const (
	resourcesQuiet = 25 * time.Millisecond
	documentsQuiet = 100 * time.Millisecond
	longestWait    = time.Second
)

// Run calls handle for each event, one at a time, until ctx ends; then it
// returns nil. It uses no CPU while nothing changes.
func Run(ctx context.Context, opts Options, handle func(Event)) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return explain(err, opts.Loader.Project.Root)
	}
	defer notifier.Close()
	in := newInbox()
	go in.fill(notifier.Events, notifier.Errors)
	return newWatcher(opts, notifier, handle).run(ctx, in)
}

type watcher struct {
	opts    Options
	handle  func(Event)
	folders *folders
	state   state
	targets targets
	sources sources
	globs   globs

	reload, documents burst
	// touched holds the paths of resource events since the last reload. It is
	// nil when any file may have changed, and the next load then starts afresh.
	touched map[string]bool
}

func newWatcher(opts Options, n notifier, handle func(Event)) *watcher {
	f := &folders{notifier: n, watched: map[string]int{}, budget: fileBudget()}
	return &watcher{
		opts: opts, handle: handle, folders: f,
		sources:   sources{folders: f, project: opts.Loader.Project, stale: map[string]bool{}},
		globs:     globs{folders: f, project: opts.Loader.Project},
		reload:    burst{quiet: resourcesQuiet},
		documents: burst{quiet: documentsQuiet},
	}
}

func (w *watcher) run(ctx context.Context, in inbox) error {
	first, err := w.load()
	if err != nil {
		return err
	}
	clear(w.sources.stale)
	problem := cmp.Or(first.Problem, w.sources.takeProblem())
	w.handle(Event{Kind: Ready, Snapshot: first.Snapshot, Problem: problem})
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-in.events:
			w.notice(event)
		case err := <-in.failures:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return explain(err, w.opts.Loader.Project.Root)
			}
			w.rescan()
		case <-w.reload.due():
			// Events that queued up while this process was not running belong to the burst.
			moreToCome := len(in.events) > 0 || gitIsWriting(w.opts.Loader.Project.Root)
			if moreToCome && w.reload.extend() {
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
	wasFolder := w.folders.has(path)
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		w.folders.forget(path)
	}
	// A watch follows its folder, not its path. So it goes astray when the folder
	// moves, or when another folder or link takes its place.
	if wasFolder && event.Has(fsnotify.Rename|fsnotify.Create) {
		w.rescan()
	}
	if w.targets.concern(path) || w.globs.concern(path, wasFolder) {
		if w.touched != nil {
			w.touched[path] = true
		}
		w.reload.extend()
	}
	if event.Op != fsnotify.Chmod && w.sources.notice(path, wasFolder) {
		w.documents.extend()
	}
}

// rescan has the next load watch and read everything again. It recovers from lost events and stray watches.
func (w *watcher) rescan() {
	w.touched = nil
	w.reload.extend()
}

// load watches what the resources now need, and then reads them. It returns
// an event with no kind if nothing changed.
func (w *watcher) load() (Event, error) {
	if w.touched == nil {
		w.folders.forgetAll()
		w.sources.invalidate()
	}
	if next, ok := w.loadEdited(); ok {
		event, settled, err := w.follow(next)
		if settled || err != nil {
			return event, err
		}
	}
	if err := w.targets.watchLayers(w.opts.Loader.Project, w.folders); err != nil {
		return Event{}, err
	}
	for {
		event, settled, err := w.follow(w.state.stepTo(w.opts.Loader.Load()))
		if settled || err != nil {
			return event, err
		}
	}
}

// loadEdited reads only the touched files, if that is enough.
func (w *watcher) loadEdited() (step, bool) {
	if w.touched == nil {
		return step{}, false
	}
	snapshot := w.opts.Loader.LoadEdited(slices.Collect(maps.Keys(w.touched)))
	if snapshot == nil {
		return step{}, false
	}
	return w.state.editTo(snapshot)
}

// follow watches the files of a new snapshot, and returns its event. If that took a new
// watch, settled is false and the caller must load again: a file in the newly watched
// folder may have changed between the load and the watch.
func (w *watcher) follow(next step) (event Event, settled bool, err error) {
	var extra []string
	if w.opts.Files != nil {
		extra = w.opts.Files(next.snapshot)
	}
	added, err := w.targets.watchFiles(next, extra, w.folders)
	if added || err != nil {
		return Event{}, false, err
	}
	var cameOrWent []string
	if w.opts.Globs != nil {
		cameOrWent = w.globs.expand(w.opts.Globs(next.snapshot))
	}
	extra = slices.Concat(extra, w.globs.files())
	touched := w.targets.aliases(w.touched)
	event = w.state.advance(next, extra, touched)
	event.addFiles(cameOrWent)
	if event.Kind != "" || w.touched == nil {
		event.Problem = w.globs.takeProblem()
	}
	w.touched = map[string]bool{}
	if w.opts.Sources != nil {
		w.sources.update(next.snapshot, w.opts.Sources)
	}
	return event, true, nil
}
