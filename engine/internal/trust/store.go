package trust

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/reread"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const (
	formatVersion = 1
	lockTimeout   = 30 * time.Second
)

// Store is what the host has trusted in one project: a file in the global
// folder, out of any repository's reach.
type Store struct {
	path    string
	project string
	last    *reread.Last[loaded]
}

// NewStore returns the project's store. It creates nothing.
func NewStore(p layering.Project) Store {
	root := realPath(p.Root)
	path := filepath.Join(p.GlobalDir, "trust", digest.Of(root)[:24]+".json")
	return Store{path: path, project: root, last: new(reread.Last[loaded])}
}

// Path returns the file, which may not exist.
func (s Store) Path() string { return s.path }

// Grant is one trusted version of an item.
type Grant struct {
	ID        string    `json:"id"`
	Digest    string    `json:"digest"`
	TrustedAt time.Time `json:"trusted_at"`
}

// Grants holds every version that the host has trusted.
type Grants []Grant

// Cover reports whether the item may be used as it is now. A nil item needs no trust.
func (gs Grants) Cover(item *Item) bool {
	return item == nil || slices.ContainsFunc(gs, func(g Grant) bool { return g.ID == item.ID && g.Digest == item.Digest })
}

// Missing returns the items that are not covered, each once. They are copies, since runs that work side by side share items.
func (gs Grants) Missing(items []*Item) []*Item {
	missing, seen := []*Item{}, map[string]bool{}
	for _, item := range items {
		if !gs.Cover(item) && !seen[item.ID] {
			seen[item.ID] = true
			marked := *item
			marked.Changed = slices.ContainsFunc(gs, func(g Grant) bool { return g.ID == item.ID })
			missing = append(missing, &marked)
		}
	}
	return missing
}

type file struct {
	Version int    `json:"version"`
	Project string `json:"project"`
	Grants  Grants `json:"grants"`
}

// Load returns the grants, which the caller must not change.
func (s Store) Load() (Grants, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	stored := loaded{err: err}
	if err == nil {
		stored = s.last.Parse(data, parse)
	}
	if stored.err != nil {
		return nil, resources.CodeInvalid.Errorf("cannot read what is trusted from %s: %v", s.path, stored.err).
			WithHint("delete the file and run `agt trust` again")
	}
	return stored.grants, nil
}

type loaded struct {
	grants Grants
	err    error
}

func parse(data []byte) loaded {
	var stored file
	err := json.Unmarshal(data, &stored)
	if err == nil && stored.Version > formatVersion {
		err = errors.New("a newer agt wrote it")
	}
	return loaded{stored.Grants, err}
}

// Add trusts the items as they are, beside their earlier versions.
func (s Store) Add(ctx context.Context, items []*Item) error {
	if len(items) == 0 {
		return nil
	}
	return s.update(ctx, func(grants Grants) Grants {
		for _, item := range items {
			if !grants.Cover(item) {
				grants = append(grants, Grant{ID: item.ID, Digest: item.Digest, TrustedAt: time.Now().UTC().Truncate(time.Second)})
			}
		}
		return grants
	})
}

// Revoke forgets every version of the items with these ids.
func (s Store) Revoke(ctx context.Context, ids []string) error {
	return s.update(ctx, func(grants Grants) Grants {
		return slices.DeleteFunc(grants, func(g Grant) bool { return slices.Contains(ids, g.ID) })
	})
}

func (s Store) update(ctx context.Context, change func(Grants) Grants) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(filepath.Dir(s.path), ".lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	grants, err := s.Load()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(file{Version: formatVersion, Project: s.project, Grants: change(slices.Clone(grants))}, "", "  ")
	if err != nil {
		return err
	}
	return layering.WriteFile(s.path, append(data, '\n'), 0o600)
}
