package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/agt/agt/layering"
)

// Layers, deployments and package managers replace a folder by moving the old one aside and deleting it.
func TestFoldersThatAreMovedAndDeletedAtOnceDoNotStopIt(t *testing.T) {
	const rounds, folders = 5, 40
	f := newFixture(t, a, agent("a", "0"))
	f.opts.Sources = markdown
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	kinds := make(chan Kind, 1000)
	ended := make(chan error, 1)
	go func() { ended <- Run(ctx, f.opts, func(event Event) { kinds <- event.Kind }) }()
	await := func(want Kind) {
		t.Helper()
		for {
			select {
			case kind := <-kinds:
				if kind == want {
					return
				}
			case err := <-ended:
				t.Fatalf("it ended: %v", err)
			case <-time.After(30 * time.Second):
				t.Fatalf("no %s event", want)
			}
		}
	}

	await(Ready)
	aside := filepath.Join(t.TempDir(), "aside")
	for round := range rounds {
		for i := range folders {
			f.must(os.Mkdir(f.abs(fmt.Sprint("folder", i)), 0o755))
		}
		await(Documents)
		for i := range folders {
			f.must(os.Rename(f.abs(fmt.Sprint("folder", i)), aside))
			f.must(os.Remove(aside))
		}
		f.write(a, agent("a", fmt.Sprint("round ", round)))
		await(Reloaded)
	}
	stop()
	f.must(<-ended)
}

func TestTheInboxNeverWaitsForTheWatcher(t *testing.T) {
	in := newInbox()
	events, failures := make(chan fsnotify.Event), make(chan error)
	go func() {
		defer close(events)
		failures <- syscall.EINVAL
		for range maxWaitingEvents + 2 {
			events <- fsnotify.Event{Name: a, Op: fsnotify.Write}
		}
	}()
	in.fill(events, failures)

	if len(in.events) != maxWaitingEvents {
		t.Errorf("%d events wait, want %d", len(in.events), maxWaitingEvents)
	}
	close(in.failures)
	if err := <-in.failures; !errors.Is(err, fsnotify.ErrEventOverflow) {
		t.Errorf("after lost events the watcher is told %v", err)
	}
}

func TestEditsAreSeenAfterAFolderHasMovedOrBeenReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		root, edited string
		change       func(f *fixture)
	}{
		"moved into a new folder": {"site", "site/archive/docs/deep/a.md", func(f *fixture) {
			f.must(os.Mkdir(f.abs("site/archive"), 0o755))
			f.must(os.Rename(f.abs("site/build/docs"), f.abs("site/archive/docs")))
		}},
		"a link turned elsewhere": {"current", "next/build/docs/deep/a.md", func(f *fixture) {
			f.must(os.Symlink("next", f.abs("link")))
			f.must(os.Rename(f.abs("link"), f.abs("current")))
		}},
		"a folder far above replaced": {"site/build/docs", "site/build/docs/deep/a.md", func(f *fixture) {
			f.must(os.Rename(f.abs("site"), f.abs("old")))
			f.must(os.Rename(f.abs("next"), f.abs("site")))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "site/build/docs/deep/a.md", "1", "next/build/docs/deep/a.md", "1")
			if err := os.Symlink("site", f.abs("current")); err != nil {
				t.Skip(err)
			}
			f.opts.Sources = func(*layering.Snapshot) []Source {
				return []Source{{Name: "docs", Root: f.abs(c.root), Covers: func(string, bool) bool { return true }}}
			}
			f.start(Run)
			c.change(f)
			f.want("documents docs")
			f.awaitQuiet()
			f.write(c.edited, "2")
			f.want("documents docs")
		})
	}
}

// awaitQuiet lets events pass until there are no more, so that the next one has a new cause.
func (f *fixture) awaitQuiet() {
	for f.held {
		f.resume <- struct{}{}
		select {
		case <-f.events:
		case <-time.After(3 * documentsQuiet):
			f.held = false
		}
	}
}
