package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/engine/internal/kept"
)

func (h Host) storeLock() *flock.Flock { return flock.New(filepath.Join(h.dir(), "lock")) }

// useStore keeps [Host.Sweep] from deleting copies that no log names yet.
func (h Host) useStore(ctx context.Context) (release func(), err error) {
	if _, err := h.Project.EnsureDataDir(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(h.dir(), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := h.storeLock()
	if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Delete deletes the log. [Host.Sweep] then frees its copies.
func (l Log) Delete() error { return os.RemoveAll(l.dir) }

// Sweep deletes the copies that no log needs and that were made before a time.
func (h Host) Sweep(before time.Time) error {
	entries, err := os.ReadDir(h.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return h.store().Sweep(before, nil)
	} else if err != nil {
		return err
	}
	lock := h.storeLock()
	defer lock.Close()
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("a run is changing files now; prune again when it has stopped")
	}
	needed := map[kept.ID]bool{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), findingsPrefix) {
			err = os.Remove(filepath.Join(h.dir(), entry.Name()))
		} else if entry.IsDir() {
			err = h.Log(entry.Name(), "").markCopies(needed)
		}
		if err != nil {
			return err
		}
	}
	return h.store().Sweep(before, needed)
}

func (l Log) markCopies(needed map[kept.ID]bool) error {
	mark := func(s state) {
		if s.Held == inStore {
			needed[kept.ID(s.Ref)] = true
		}
	}
	histories, err := l.histories()
	if err != nil {
		return err
	}
	for _, h := range histories {
		for _, span := range h.spans {
			mark(span.Before)
			mark(span.After)
		}
	}
	open, err := l.numbers(openSuffix)
	for _, number := range open {
		if t, err := readTree(l.file(number, openSuffix)); err == nil {
			t.top.each(mark)
		}
	}
	return err
}

func (n *node) each(visit func(state)) {
	visit(n.state)
	for i := range n.children {
		n.children[i].each(visit)
	}
}
