package layering

import (
	"bytes"
	"io/fs"
	"slices"
	"sync"

	"github.com/agt/agt/resources"
)

// Load reads and resolves the layers. Every problem is a diagnostic of the
// snapshot, which is never nil.
func (p Project) Load(catalog Catalog) *Snapshot {
	return p.scan(newDisk(p), &cache{}).resolve(catalog)
}

// LoadChanged loads the layers as they would be after the changes.
func (p Project) LoadChanged(changes []Change, catalog Catalog) *Snapshot {
	return p.scan(newOverlay(newDisk(p), changes), &cache{}).resolve(catalog)
}

// LoadFS loads the layers with root, such as a git tree, standing in for the
// project's root folder, and with any changes laid over both.
func (p Project) LoadFS(root fs.FS, catalog Catalog, changes ...Change) *Snapshot {
	return p.scan(newOverlay(standIn{root, newDisk(p)}, changes), &cache{}).resolve(catalog)
}

// LoadShared loads from root only what every clone has, so that the result is
// the same on every machine. It leaves out the global layer and
// a config.local.toml that git does not track, and accepts references to what they might define. A nil
// root is the disk.
func (p Project) LoadShared(root fs.FS, catalog Catalog) *Snapshot {
	p.UseGlobal = false
	var hidden []Change
	if local := p.File(resources.LayerProject, localFile); root == nil && !Tracked(p.Abs(local)) {
		hidden = []Change{{File: local}}
	}
	files := newOverlay(newDisk(p), hidden)
	if root != nil {
		files = newOverlay(standIn{root, newDisk(p)}, hidden)
	}
	s := p.scan(files, &cache{})
	s.shared = true
	return s.resolve(catalog)
}

// Loader loads a project again and again, parsing only the files that have
// changed. It is safe for concurrent use.
type Loader struct {
	Project Project
	Catalog Catalog
	// KeepLastGood makes a resource whose files break keep the version that
	// last loaded well. Its errors are still reported, and its entry is Stale.
	KeepLastGood bool

	mu     sync.Mutex
	files  map[string]content
	parsed cache
	good   map[string][]byte
}

// Load returns a snapshot of the files as they are now.
func (l *Loader) Load() *Snapshot { return l.LoadChanged(nil) }

// LoadChanged returns a snapshot of the files as they would be after the changes.
func (l *Loader) LoadChanged(changes []Change) *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	disk := newDisk(l.Project)
	disk.earlier, l.files = l.files, disk.current
	l.parsed.turn()
	scan := l.Project.scan(newOverlay(disk, changes), &l.parsed)
	snapshot := scan.resolve(l.Catalog)
	if !l.KeepLastGood || len(changes) > 0 {
		return snapshot
	}
	reverts := l.remember(scan.read, snapshot)
	if len(reverts) == 0 {
		return snapshot
	}
	kept := l.Project.scan(newOverlay(disk, reverts), &l.parsed).resolve(l.Catalog)
	kept.markStale(reverts, snapshot.Diagnostics)
	return kept
}

// remember notes the files that are good now, and returns the last good
// contents of those that have broken since.
func (l *Loader) remember(read map[string][]byte, snapshot *Snapshot) (reverts []Change) {
	good := make(map[string][]byte, len(read))
	broken := map[string]bool{}
	for _, d := range snapshot.Diagnostics {
		if d.Severity != resources.SeverityError || broken[d.File] {
			continue
		}
		broken[d.File] = true
		if old, ok := l.good[d.File]; ok {
			good[d.File] = old
			if !bytes.Equal(old, read[d.File]) {
				reverts = append(reverts, Change{d.File, old})
			}
		}
	}
	for file, data := range read {
		if !broken[file] {
			good[file] = data
		}
	}
	l.good = good
	return reverts
}

// markStale reports the real problems of the files that were put back.
func (s *Snapshot) markStale(reverts []Change, actual resources.Diagnostics) {
	owner := map[string]resources.ID{}
	for _, c := range reverts {
		owner[c.File] = resources.ID{}
	}
	for i := range s.Entries {
		e := &s.Entries[i]
		for _, file := range e.Files {
			if _, ok := owner[file]; ok {
				e.Stale, owner[file] = true, e.ID
			}
		}
	}
	all := slices.DeleteFunc(s.Diagnostics, func(d resources.Diagnostic) bool {
		_, reverted := owner[d.File]
		return reverted
	})
	for _, d := range actual {
		if id, reverted := owner[d.File]; reverted {
			if s.entries[d.Resource] == nil {
				d.Resource = id
			}
			all = append(all, d)
		}
	}
	s.setDiagnostics(all)
}

// cache keeps what the previous load parsed and compiled.
type cache struct {
	earlier, current map[cacheKey]cached
	schemas          map[string]*schemaCheck
}

// cacheKey is a file, and the config table that a script is read for.
type cacheKey struct {
	file  string
	table any
}

type cached struct {
	data        []byte
	value       any
	diagnostics resources.Diagnostics
}

// turn starts a new load, forgetting what the last one did not use.
func (c *cache) turn() { c.earlier, c.current = c.current, make(map[cacheKey]cached, len(c.current)) }

// parseCached returns values that snapshots share: copy one before changing it.
func parseCached[T any](c *cache, table any, src resources.Source, parse func(resources.Source) (T, resources.Diagnostics)) (T, resources.Diagnostics) {
	if c.current == nil {
		return parse(src)
	}
	key := cacheKey{src.File, table}
	hit, ok := c.current[key]
	if !ok {
		hit, ok = c.earlier[key]
	}
	if !ok || !bytes.Equal(hit.data, src.Data) {
		hit = cached{data: src.Data}
		hit.value, hit.diagnostics = parse(src)
	}
	c.current[key] = hit
	return hit.value.(T), slices.Clone(hit.diagnostics)
}
