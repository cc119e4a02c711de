package knowledge

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// retrySlowSync is the pause after a failure to embed or fetch.
const retrySlowSync = 30 * time.Second

// Keeper keeps the trusted sources up to date while files are watched. It
// works in the background, so that a long sync does not hold up a reload.
// It asks for no trust, and a failure is only a warning.
type Keeper struct {
	indexes  *Indexes
	snapshot func() *layering.Snapshot
	onChange func(index.SyncReport)
	wake     chan struct{}
	stop     func()

	mu    sync.Mutex
	stale []string
}

// Keep starts a keeper, which follows the snapshot of the moment and tells
// onChange of each sync that changed the index.
func (x *Indexes) Keep(ctx context.Context, snapshot func() *layering.Snapshot, onChange func(index.SyncReport)) *Keeper {
	k := &Keeper{indexes: x, snapshot: snapshot, onChange: onChange, wake: make(chan struct{}, 1)}
	x.keepers.Add(1)
	k.stop = inBackground(ctx, k.syncWhenWoken)
	return k
}

// Close stops the keeper, and waits for it.
func (k *Keeper) Close() {
	k.indexes.keepers.Add(-1)
	k.stop()
}

// inBackground starts work. stop ends its context and waits for it.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	return func() {
		cancel()
		working.Wait()
	}
}

// Watched returns the folders whose changes the keeper should be told of.
func (k *Keeper) Watched(snapshot *layering.Snapshot) (sources []watch.Source) {
	view := k.indexes.Under(snapshot)
	for _, name := range view.Folders(nil) {
		if view.isTrusted(name) {
			source := view.source(name)
			covers := func(path string, _ bool) bool { return source.Covers(path) }
			sources = append(sources, watch.Source{Name: name, Root: source.Root, Covers: covers})
		}
	}
	return sources
}

// CatchUp makes keyword search current for every folder, before it returns.
func (k *Keeper) CatchUp(ctx context.Context) {
	for _, name := range k.indexes.Under(k.snapshot()).Folders(nil) {
		_, _ = k.sync(ctx, name, true) // It has warned of any failure.
	}
}

// Wake has the keeper sync these sources, and then whatever waits to be embedded or fetched.
func (k *Keeper) Wake(stale ...string) {
	k.mu.Lock()
	k.stale = append(k.stale, stale...)
	k.mu.Unlock()
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *Keeper) takeStale() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	stale := slices.Compact(slices.Sorted(slices.Values(k.stale)))
	k.stale = nil
	return stale
}

// syncWhenWoken keeps keyword search current. Embedding, and the first fetch of
// any other source than a folder, wait on other machines: they come second, and give way to the next change.
func (k *Keeper) syncWhenWoken(ctx context.Context) {
	stopSlow := func() {}
	defer func() { stopSlow() }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		}
		stopSlow()
		for _, name := range k.takeStale() {
			report, _ := k.sync(ctx, name, true) // It has warned of any failure.
			k.announce(report)
		}
		stopSlow = inBackground(ctx, k.syncSlowly)
	}
}

func (k *Keeper) syncSlowly(ctx context.Context) {
	for !k.embedAndFetch(ctx) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(retrySlowSync):
		}
	}
}

// embedAndFetch reports false if something failed that may work later.
func (k *Keeper) embedAndFetch(ctx context.Context) (done bool) {
	snapshot := k.snapshot()
	statuses, _ := k.indexes.Under(snapshot).Sources(ctx) // The reload has reported a broken config.
	done = true
	for _, status := range statuses {
		neverFetched := status.SyncedAt.IsZero() && snapshot.Config.Connectors[status.Name] != nil &&
			snapshot.Config.Connectors[status.Name].Type != "filesystem"
		if !status.Unembedded && !neverFetched {
			continue
		}
		report, err := k.sync(ctx, status.Name, false)
		k.announce(report)
		if err != nil && resources.CodeOf(err) != resources.CodeUntrusted {
			done = false
		}
	}
	return done
}

func (k *Keeper) announce(report index.SyncReport) {
	if report.Added+report.Updated+report.Removed > 0 {
		k.onChange(report)
	}
}

func (k *Keeper) sync(ctx context.Context, name string, keywordOnly bool) (index.SyncReport, error) {
	view := k.indexes.Under(k.snapshot()).Unattended()
	if view.snapshot.Config.Connectors[name] == nil {
		return index.SyncReport{}, nil
	}
	report, err := view.Sync(ctx, index.SyncOptions{Sources: []string{name}, KeywordOnly: keywordOnly})
	if err != nil && ctx.Err() == nil {
		k.indexes.Warn(name + " is not up to date: " + problem.Explain(err))
	}
	return report, err
}
