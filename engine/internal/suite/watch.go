package suite

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/servers"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// Watcher runs the tests that each save affects: an agent's from its recording, and a tool's
// for real. It never holds up the watch. Nor does a save cut a call short, which would leave
// its effect unknown: the tests of that save wait for their turn.
type Watcher struct {
	host   *Host
	grants policy.Grants
	report func(*Report, error)

	wake    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
	saves   servers.Saves

	mu sync.Mutex
	// previous is the snapshot of the latest event, which knows what used a resource that is gone in the next.
	previous     *layering.Snapshot
	due, failing map[string]bool
}

// Watch starts a watcher, which must be closed. report gets the outcome of each round of tests.
func (h *Host) Watch(ctx context.Context, grants policy.Grants, report func(*Report, error)) *Watcher {
	w := &Watcher{
		host: h, grants: grants, report: report,
		wake: make(chan struct{}, 1), due: map[string]bool{}, failing: map[string]bool{},
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-w.wake:
				w.runDue(ctx)
			}
		}
	})
	return w
}

// Close returns when the tests have ended.
func (w *Watcher) Close() {
	w.stop()
	w.running.Wait()
}

// Globs returns the patterns of the servers' sources.
func (w *Watcher) Globs(snapshot *layering.Snapshot) []string {
	return (&servers.Prober{All: true}).Globs(snapshot)
}

// Take queues the tests that an event affects. At the start, that is all of them.
func (w *Watcher) Take(event watch.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	snapshot := event.Snapshot
	var changed []resources.ID
	for _, entry := range snapshot.Entries {
		if event.Kind == watch.Ready && entry.Kind == resources.KindTest {
			changed = append(changed, entry.ID)
		}
	}
	for _, change := range event.Changed {
		// A resource that was saved broken goes on as it was.
		if entry, _ := snapshot.Entry(change.ID); !change.Cosmetic && !entry.Stale {
			changed = append(changed, change.ID)
		}
	}
	for _, file := range w.saves.In(event) {
		owners := madeOf(snapshot, file)
		changed = append(changed, owners...)
		// The file is the policy, the trust store or .gitignore, which may have been what held a call back.
		if len(owners) == 0 {
			maps.Copy(w.due, w.failing)
		}
	}
	for id := range withDependents(changed, snapshot, cmp.Or(w.previous, snapshot)) {
		if id.Kind == resources.KindTest {
			w.due[id.Name] = true
		}
	}
	w.previous = snapshot
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// madeOf returns the resources whose program or source a file is.
func madeOf(snapshot *layering.Snapshot, file string) (owners []resources.ID) {
	for id, programs := range authority.ProgramsByResource(snapshot) {
		if slices.Contains(programs, file) {
			owners = append(owners, id)
		}
	}
	for ref, server := range snapshot.Servers {
		if servers.IsSource(server, snapshot.Project, file) {
			owners = append(owners, resources.ID{Kind: resources.KindMCP, Name: ref})
		}
	}
	return owners
}

// withDependents returns the resources, and all that depend on them in either snapshot, however indirectly.
func withDependents(ids []resources.ID, now, before *layering.Snapshot) map[resources.ID]bool {
	found := map[resources.ID]bool{}
	for i := 0; i < len(ids); i++ {
		if id := ids[i]; !found[id] {
			found[id] = true
			ids = append(ids, now.Dependents(id)...)
			ids = append(ids, before.Dependents(id)...)
		}
	}
	return found
}

// takeDue empties the queue, and returns those of its tests that still exist.
func (w *Watcher) takeDue() (snapshot *layering.Snapshot, names []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range w.due {
		if _, exists := w.previous.Entry(resources.ID{Kind: resources.KindTest, Name: name}); exists {
			names = append(names, name)
		}
		delete(w.failing, name)
	}
	clear(w.due)
	return w.previous, names
}

func (w *Watcher) runDue(ctx context.Context) {
	snapshot, names := w.takeDue()
	if len(names) == 0 {
		return
	}
	report, err := w.host.replay(ctx, snapshot, names)
	if err == nil {
		w.callTools(ctx, snapshot, report)
		w.noteFailures(report.finish())
	}
	if ctx.Err() == nil {
		w.report(report, err)
	}
}

// callTools runs the tests that a replay has skipped.
func (w *Watcher) callTools(ctx context.Context, snapshot *layering.Snapshot, report *Report) {
	w.saves.Running(true)
	defer w.saves.Running(false)
	for i, result := range report.Tests {
		if test := snapshot.Tests[result.Name]; test != nil && test.Tool != "" && ctx.Err() == nil {
			report.Tests[i] = w.host.callTool(ctx, test, w.grants)
		}
	}
}

func (w *Watcher) noteFailures(report *Report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, result := range report.Tests {
		if result.Status == Failed {
			w.failing[result.Name] = true
		}
	}
}
