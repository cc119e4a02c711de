package engine

import (
	"context"
	"slices"
	"time"

	"github.com/agt/agt/index"
)

// retrySlowSync is the pause after a failure to embed or fetch.
const retrySlowSync = 30 * time.Second

// syncWhenWoken keeps keyword search current. Embedding, and the first fetch of
// a repository, wait on other machines: they come second, and give way to the next change.
func (w *watcher) syncWhenWoken(ctx context.Context) {
	stopSlow := func() {}
	defer func() { stopSlow() }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		}
		stopSlow()
		w.mu.Lock()
		stale := slices.Compact(slices.Sorted(slices.Values(w.stale)))
		w.stale = nil
		w.mu.Unlock()
		for _, name := range stale {
			report, _ := w.sync(ctx, name, true)
			w.announce(report)
		}
		slow, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() { defer close(done); w.syncSlowly(slow) }()
		stopSlow = func() { cancel(); <-done }
	}
}

func (w *watcher) syncSlowly(ctx context.Context) {
	for {
		failed := false
		statuses, _ := w.engine.Knowledge().Sources(ctx) // a broken config has been reported
		for _, status := range statuses {
			c := w.engine.Snapshot().Config.Connectors[status.Name]
			if c != nil && (status.Unembedded || status.SyncedAt.IsZero() && c.Type == "git") {
				report, err := w.sync(ctx, status.Name, false)
				w.announce(report)
				failed = failed || err != nil && codeOf(err) != "untrusted"
			}
		}
		if !failed {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retrySlowSync):
		}
	}
}

func (w *watcher) announce(report index.SyncReport) {
	if report.Added+report.Updated+report.Removed > 0 {
		w.emit(WatchEvent{Event: "synced", Sync: &report})
	}
}

// sync asks for no trust, and warns of a failure: watching goes on.
func (w *watcher) sync(ctx context.Context, name string, keywordOnly bool) (report index.SyncReport, err error) {
	knowledge := Knowledge{engine: w.engine, pinned: w.engine.Snapshot()}
	if knowledge.pinned.Config.Connectors[name] == nil {
		return report, nil
	}
	if err = w.engine.Trust().check(knowledge.trustItems([]string{name})...); err == nil {
		report, err = knowledge.Sync(ctx, index.SyncOptions{Sources: []string{name}, KeywordOnly: keywordOnly})
	}
	if err != nil && ctx.Err() == nil {
		w.engine.warn(name + " is not up to date: " + withHint(err))
	}
	return report, err
}
