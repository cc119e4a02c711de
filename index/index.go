// Package index keeps a searchable copy of folders and git repositories.
//
// [Index.Sync] brings the copy up to date, [Index.Search] ranks its passages by keyword,
// by embedding or by both, and [Index.Get] returns a whole document. Any number of
// processes may share an index: readers never wait for a sync, and a sync that dies leaves
// the last index whole. The index is disposable; a sync rebuilds whatever is damaged.
package index

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/vector"
)

var (
	// ErrNotFound means that no document has the id, in the sources that were asked.
	ErrNotFound = errors.New("no such document: use an id or a source_id from a search result, and run `agt sync` if the file is new")

	// ErrEmbedding means that the Embedder failed. Keyword search works regardless.
	ErrEmbedding = errors.New("embedding failed")

	// ErrNoEmbeddings means that semantic or hybrid search was asked for without an Embedder.
	ErrNoEmbeddings = errors.New(`semantic and hybrid search need embeddings: set provider = "local", "openai" or "ollama", and model, under [embedding] in config.toml, then run ` + "`agt sync`")
)

// Index is a searchable copy of some sources. It is safe for concurrent use, and sees the
// syncs of other processes.
type Index struct {
	dir     string
	cfg     Config
	cache   vector.Dir // empty without an Embedder
	sources []*source
	queries queryCache
}

// source is a configured source and its part of the index.
type source struct {
	Source
	store generation.Reader
}

// Open returns the index kept in the folder dir. It does not touch the disk.
func Open(dir string, cfg Config) *Index {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	x := &Index{dir: dir, cfg: cfg.withDefaults()}
	if cfg.Embedder != nil {
		x.cache = vector.Dir(filepath.Join(x.vectorsDir(), digest(cfg.EmbeddingID)))
	}
	for _, s := range cfg.Sources {
		s.Skip = append(slices.Clone(s.Skip), dir)
		folder := generation.Dir(filepath.Join(x.sourcesDir(), digest(s.Name)))
		x.sources = append(x.sources, &source{s, generation.Reader{Dir: folder, Cache: x.cache}})
	}
	return x
}

// Close releases the index's open files, once the calls that are using them return.
// A later call opens them again.
func (x *Index) Close() error {
	for _, s := range x.sources {
		s.store.Close()
	}
	return nil
}

func (x *Index) sourcesDir() string { return filepath.Join(x.dir, "sources") }
func (x *Index) vectorsDir() string { return filepath.Join(x.dir, "vectors") }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:12])
}

// named returns the sources with these names, or all of them if there are none.
func (x *Index) named(names []string) ([]*source, error) {
	for _, name := range names {
		if !slices.ContainsFunc(x.sources, func(s *source) bool { return s.Name == name }) {
			return nil, x.unknownSource(name)
		}
	}
	return x.among(names), nil
}

// among is like named, but passes over unknown names.
func (x *Index) among(names []string) []*source {
	return slices.DeleteFunc(slices.Clone(x.sources), func(s *source) bool {
		return len(names) > 0 && !slices.Contains(names, s.Name)
	})
}

func (x *Index) unknownSource(name string) error {
	if len(x.sources) == 0 {
		return fmt.Errorf("unknown source %q: add a [connectors.filesystem.NAME] table to config.toml", name)
	}
	var known []string
	for _, s := range x.sources {
		known = append(known, s.Name)
	}
	return fmt.Errorf("unknown source %q: the sources are %s", name, strings.Join(known, ", "))
}

// read calls use with those of the sources that have been synced, and a view of each.
func read(sources []*source, use func([]*source, []*generation.View) error) error {
	var (
		synced []*source
		views  []*generation.View
	)
	return guard(func() error {
		for _, s := range sources {
			v, err := s.store.View()
			if err != nil {
				return fmt.Errorf("the index of %s cannot be read (%w): run `agt sync` to rebuild it", s.Name, err)
			}
			if v != nil {
				defer v.Release()
				synced, views = append(synced, s), append(views, v)
			}
		}
		return use(synced, views)
	})
}

// guard runs f, which reads mapped files. Checking those in advance would cost as much as
// loading them, so the fault that a damaged one causes is turned into an error here.
func guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the index is damaged (%v): run `agt sync --full` to rebuild it", r)
		}
	}()
	return f()
}
