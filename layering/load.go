package layering

import (
	"io/fs"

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
	files := newOverlay(standIn{root, newDisk(p)}, changes)
	return p.scan(files, &cache{}).resolve(catalog)
}

// LoadShared loads from root only what every clone has, so that the result is the same
// on every machine. It leaves out the global layer, and a config.local.toml that git does
// not track, and accepts references to what those might define. A nil root is the disk.
func (p Project) LoadShared(root fs.FS, catalog Catalog) *Snapshot {
	if root == nil {
		return p.LoadSharedChanged(nil, catalog)
	}
	return p.loadShared(standIn{root, newDisk(p)}, &cache{}, catalog)
}

// LoadSharedChanged is [Project.LoadShared] of the disk as it would be after the changes.
func (p Project) LoadSharedChanged(changes []Change, catalog Catalog) *Snapshot {
	local := p.File(resources.LayerProject, localFile)
	if !Tracked(p.Abs(local)) {
		changes = append([]Change{{File: local}}, changes...)
	}
	return p.loadShared(newOverlay(newDisk(p), changes), &cache{}, catalog)
}

func (p Project) loadShared(files tree, parsed *cache, catalog Catalog) *Snapshot {
	p.UseGlobal = false
	s := p.scan(files, parsed)
	s.shared = true
	return s.resolve(catalog)
}
