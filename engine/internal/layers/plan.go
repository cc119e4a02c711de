package layers

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// plan is the replacement of a layer's folder.
type plan struct {
	name string
	// files is all that the folder will hold, and changes is how that differs from the disk.
	files, changes []layering.Change
	// described lists the same changes in the form that is shown to the user.
	described []FileChange
	// lockWas is the lock's text when the work began; nil if there was none.
	lockWas []byte
	before  *layering.Snapshot
}

// staticCatalog returns a catalog that reads no prompt files, because those of a planned layer are not in the project yet.
func (h Host) staticCatalog() layering.Catalog {
	catalog := h.Repo.Catalog
	catalog.ReadFile = nil
	return catalog
}

func (h Host) lockText(name string) []byte {
	project := h.Repo.Project
	text, _ := project.Read(project.File(resources.SharedLayer(name), resources.LayerLockFile))
	return text
}

// newPlan compares a layer's files with the disk. executable names the programs among them, as a lock does.
func (h Host) newPlan(name string, files []layering.Change, executable []string) *plan {
	project := h.Repo.Project
	lostMode := map[string]bool{}
	for _, program := range executable {
		file := project.File(resources.SharedLayer(name), program)
		lostMode[file] = !isExecutable(project.Abs(file))
	}
	p := &plan{name: name, files: files, lockWas: h.lockText(name), before: project.Load(h.staticCatalog())}
	record := func(kind string, c layering.Change) {
		p.changes = append(p.changes, c)
		p.described = append(p.described, FileChange{Change: kind, File: c.File})
	}
	stays := map[string]bool{}
	for _, f := range files {
		stays[f.File] = true
		old, err := project.Read(f.File)
		if err != nil {
			record(history.Added, f)
		} else if resources.ContentHash(old) != resources.ContentHash(f.Data) || lostMode[f.File] {
			record(history.Modified, f)
		}
	}
	entry, _ := p.before.Entry(resources.ID{Kind: resources.KindLayer, Name: name})
	for _, file := range entry.Files {
		_, err := os.Lstat(project.Abs(file))
		if err == nil && !stays[file] {
			record(history.Deleted, layering.Change{File: file})
		}
	}
	slices.SortFunc(p.described, func(a, b FileChange) int { return cmp.Compare(a.File, b.File) })
	return p
}

// isExecutable reports whether a file's owner may run it. Windows has no such permission.
func isExecutable(file string) bool {
	info, err := os.Stat(file)
	return runtime.GOOS == "windows" || err == nil && info.Mode()&0o100 != 0
}

// describe works out a plan's effect. planned is a file system that holds the layer as it will be, at its path in the project.
func (p *plan) describe(planned fs.FS) *Change {
	project, catalog := p.before.Project, p.before.Catalog()
	// The lists are never nil, so that JSON shows [] and not null.
	change := &Change{
		Name:        p.name,
		Files:       append([]FileChange{}, p.described...),
		Diagnostics: resources.Diagnostics{},
		Notes:       []string{},
	}
	if lock := p.before.Layers[p.name]; lock != nil {
		change.Previous = lock.Commit
	}
	entry, exists := p.before.Entry(resources.ID{Kind: resources.KindLayer, Name: p.name})
	if exists && !entry.Valid {
		change.Notes = append(change.Notes, p.damageNotes(entry)...)
	}

	// As in `agt diff --authority`, compare only what the project shares, without the user's global and local files.
	disk := os.DirFS(project.Root)
	withLayer := grafted{base: disk, graft: planned, dir: project.File(resources.SharedLayer(p.name))}
	before := authority.Of(project.LoadShared(nil, catalog), disk)
	after := authority.Of(project.LoadSharedChanged(p.changes, catalog), withLayer)
	change.Authority = authority.Diff(before, after)

	type problem struct{ file, message string }
	known := map[problem]bool{}
	for _, d := range errorsOf(p.before) {
		known[problem{d.File, d.Message}] = true
	}
	for _, d := range errorsOf(project.LoadChanged(p.changes, catalog)) {
		if !known[problem{d.File, d.Message}] {
			change.Diagnostics = append(change.Diagnostics, d)
		}
	}
	return change
}

// damageNotes says why a layer on disk is not valid. A missing file is no sign of an edit: a clone lacks what git ignores.
func (p *plan) damageNotes(layer layering.Entry) (notes []string) {
	project := p.before.Project
	var missing []string
	edited := false
	for _, problem := range errorsOf(p.before) {
		if problem.Resource != layer.ID {
			continue
		}
		_, err := os.Lstat(project.Abs(problem.File))
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, problem.File)
		} else {
			edited = true
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "the layer lacked "+some(missing))
	}
	if edited {
		notes = append(notes, "the layer was edited by hand: `agt restore "+layer.String()+" --from trash` brings that version back")
	}
	return notes
}

func errorsOf(snapshot *layering.Snapshot) resources.Diagnostics {
	return slices.DeleteFunc(snapshot.Diagnostics.Causes(), func(d resources.Diagnostic) bool { return d.Severity != resources.SeverityError })
}

// carryOut has a change reviewed, and writes it. It locks the project only for the write, so that
// a slow fetch or review blocks nobody. It fails if the layer's lock file has changed in that time.
func (h Host) carryOut(ctx context.Context, p *plan, change *Change, options Options) error {
	change.DryRun = options.DryRun
	if options.Review != nil {
		if err := options.Review(change); err != nil {
			return err
		}
	}
	if options.DryRun || len(p.changes) == 0 {
		return nil
	}
	unlock, err := h.Repo.Project.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if !bytes.Equal(h.lockText(p.name), p.lockWas) {
		return resources.CodeConflict.Errorf("layer/%s has changed meanwhile", p.name).WithHint("nothing was written; try again")
	}
	defer h.Reload()
	return h.Repo.Project.ReplaceLayer(p.name, p.files)
}

// grafted is base, with the folder dir taken from graft.
type grafted struct {
	base, graft fs.FS
	dir         string
}

func (g grafted) holderOf(name string) fs.FS {
	if strings.HasPrefix(name+"/", g.dir+"/") {
		return g.graft
	}
	return g.base
}

func (g grafted) Open(name string) (fs.File, error)      { return g.holderOf(name).Open(name) }
func (g grafted) Stat(name string) (fs.FileInfo, error)  { return fs.Stat(g.holderOf(name), name) }
func (g grafted) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(g.holderOf(name), name) }
func (g grafted) ReadLink(name string) (string, error)   { return fs.ReadLink(g.holderOf(name), name) }

// noFiles is an empty project.
type noFiles struct{}

func (noFiles) Open(string) (fs.File, error) { return nil, fs.ErrNotExist }
