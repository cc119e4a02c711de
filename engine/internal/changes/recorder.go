package changes

import (
	"context"
	"os"
	"path/filepath"
	"time"
)

const (
	// heartbeat is how often a call shows that its process is alive.
	heartbeat = 100 * time.Millisecond
	// idleTree is the last whole tree that was written, kept for the next call in case nothing changes.
	idleTree = "idle"
	// worthWatching is the number of paths from which notices save more time than they take.
	worthWatching = 2000
)

// Recorder adds to a run's log what its calls change. Only the run's owner may
// have one, and it takes one call at a time. It does nothing until the first.
type Recorder struct {
	log Log
	// release is nil until the first call.
	release func()
	next    int

	// whole is nil until a call needs a scan of all the files.
	whole    *tree
	contents *contents
	tracked  index
	// idle says that the file named idleTree holds the tree that is in whole.
	idle bool
	// notices shorten the scan before a call, from the second on. The scan after
	// a call looks at every file, since a program can write to one unnoticed.
	notices *notices
}

// Recorder returns a recorder that adds to the log. Close it.
func (l Log) Recorder() *Recorder { return &Recorder{log: l} }

// Begin notes how the files are before a call. The call may change only the given
// paths, or any if none is given. Call end when it is over, however it went.
//
// A failure to record stops no call, and is a warning.
func (r *Recorder) Begin(ctx context.Context, only []string) (end func()) {
	ctx = context.WithoutCancel(ctx)
	warn := func(err error) {
		r.log.host.Warn("undo will not cover this call, since its changes could not be recorded: " + err.Error())
	}
	before, err := r.begin(ctx, only)
	if err != nil {
		warn(err)
		return func() {}
	}
	stop := keepFresh(r.log.file(r.next, openSuffix))
	return func() {
		defer stop()
		if err := r.end(ctx, before); err != nil {
			warn(err)
		}
	}
}

// begin scans the files and writes the tree, so that another process can end the call if this one dies.
func (r *Recorder) begin(ctx context.Context, only []string) (*scan, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	open := r.log.file(r.next, openSuffix)
	if len(only) > 0 {
		s := &scan{root: r.log.root, tree: &tree{only: only}, contents: &contents{host: r.log.host}}
		s.run()
		return s, writeTree(open, s.tree)
	}
	s := r.scanWhole(ctx)
	reusable := r.idle && !s.altered.Load()
	r.idle = false
	if reusable {
		return s, os.Rename(filepath.Join(r.log.dir, idleTree), open)
	}
	return s, writeTree(open, s.tree)
}

func (r *Recorder) open(ctx context.Context) error {
	if r.release != nil {
		return nil
	}
	release, err := r.log.host.useStore(ctx)
	if err != nil {
		return err
	}
	err = os.MkdirAll(r.log.dir, 0o700)
	if err == nil {
		r.next, err = r.log.nextNumber()
	}
	if err != nil {
		release()
		return err
	}
	r.release = release
	return nil
}

func (r *Recorder) scanWhole(ctx context.Context) *scan {
	if r.whole == nil {
		r.whole = &tree{}
		r.contents, r.tracked = r.log.host.openContents(ctx, r.log.root)
		defer r.contents.saveFindings(r.log.root, time.Now())
	}
	s := &scan{root: r.log.root, tree: r.whole, contents: r.contents, tracked: r.tracked, stirred: r.notices.take()}
	s.run()
	return s
}

func (r *Recorder) end(ctx context.Context, before *scan) error {
	after := &scan{root: before.root, tree: before.tree, contents: before.contents, tracked: before.tracked, reports: true}
	if after.tree == r.whole {
		if r.notices == nil && before.seen.Load() >= worthWatching {
			r.notices = openNotices(r.log.root)
		}
		r.notices.take() // This scan sees all that they have told of so far.
		after.notices = r.notices
	}
	after.run()
	if after.tree == r.whole && !after.altered.Load() {
		r.idle = true
		return os.Rename(r.log.file(r.next, openSuffix), filepath.Join(r.log.dir, idleTree))
	}
	r.next++
	return r.log.closeCall(ctx, r.next-1, after.changes)
}

// keepFresh sets a file's time again and again, so that it tells when the process died.
func keepFresh(file string) (stop func()) {
	touch := func() { _ = os.Chtimes(file, time.Time{}, time.Now()) }
	touch()
	ticker := time.NewTicker(heartbeat)
	stopped := make(chan struct{})
	go func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				touch()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

// Close removes what only a further call would need.
func (r *Recorder) Close() {
	if r.release == nil {
		return
	}
	_ = os.Remove(filepath.Join(r.log.dir, idleTree))
	_ = os.Remove(r.log.dir) // It goes only if the run has changed nothing.
	r.notices.close()
	r.release()
	r.release = nil
}
