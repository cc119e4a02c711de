package history

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// Git takes two sorts of file from its index and not from the disk: those that
// a sparse checkout leaves out, and those whose change is only staged. Here
// they become changes laid over the disk. Where git cannot say, there are none,
// since a status also works without the git program.

// indexed is a regular file in git's index. Its id is empty if it was removed from there.
type indexed struct {
	file string
	id   objectID
}

// parseSkipped reads "git ls-files -z -t --stage", and returns the files that are not checked out.
func parseSkipped(output string) []indexed {
	var files []indexed
	for _, record := range splitNUL(output) {
		head, file, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // tag, mode, id, stage
		if len(fields) == 4 && fields[0] == "S" && isRegular(fields[1]) && fs.ValidPath(file) {
			files = append(files, indexed{file, objectID(fields[2])})
		}
	}
	return files
}

// parseStaged reads "git diff-index -z --cached", and returns the files whose content is staged.
func parseStaged(output string) []indexed {
	var files []indexed
	for pair := range slices.Chunk(splitNUL(output), 2) {
		fields := strings.Fields(pair[0]) // old mode, new mode, old id, new id, status
		if len(fields) != 5 || len(pair) != 2 || !fs.ValidPath(pair[1]) {
			continue
		}
		if fields[4] == "D" {
			files = append(files, indexed{file: pair[1]})
		} else if isRegular(fields[1]) && fields[2] != fields[3] {
			files = append(files, indexed{pair[1], objectID(fields[3])})
		}
	}
	return files
}

func isRegular(mode string) bool { return strings.HasPrefix(mode, "100") }

// isSparse reports whether the checkout may be sparse, without starting git.
func (r Repo) isSparse() bool {
	repo := gitdir.Find(r.Project.Root)
	_, err := os.Stat(filepath.Join(repo.GitDir, "info", "sparse-checkout"))
	return repo.Top != "" && err == nil
}

// leftOut returns the files matching pathspecs that a sparse checkout has not put on the disk.
func (r Repo) leftOut(ctx context.Context, t *tree, pathspecs []string) []layering.Change {
	if !r.isSparse() {
		return nil
	}
	output, _ := r.git().run(ctx, nil, append([]string{"ls-files", "-z", "-t", "--stage", "--"}, pathspecs...)...)
	return t.contents(slices.DeleteFunc(parseSkipped(output), func(f indexed) bool {
		_, err := os.Lstat(r.Project.Abs(f.file))
		return err == nil
	}))
}

// onlyStaged returns the files matching pathspecs that differ from t in the index alone.
func (r Repo) onlyStaged(ctx context.Context, t *tree, pathspecs []string) []layering.Change {
	args := []string{"diff-index", "-z", "--cached", "--relative", "--ita-invisible-in-index", string(t.base()), "--"}
	output, _ := r.git().run(ctx, nil, append(args, pathspecs...)...)
	return t.contents(slices.DeleteFunc(parseStaged(output), func(f indexed) bool { return !r.unchanged(t, f.file) }))
}

// base is what git compares with: the commit, or the empty tree before the first one.
func (t *tree) base() objectID {
	if t.commit == "" {
		return t.root.store.idOf("tree", nil)
	}
	return objectID(t.commit)
}

// contents reads files of the index. A failure to read one is recorded in t.err.
func (t *tree) contents(files []indexed) []layering.Change {
	var changes []layering.Change
	for _, f := range files {
		change := layering.Change{File: f.file}
		if f.id != "" {
			data, _ := t.content(node{store: t.root.store, id: f.id})
			change.Data = append([]byte{}, data...) // nil would delete an empty file
		}
		changes = append(changes, change)
	}
	return changes
}

// layOver makes files from the index count as if they were on the disk, in every later
// comparison with t. It returns the snapshot of the disk with all such files laid over it.
func (r Repo) layOver(t *tree, snapshot *layering.Snapshot, files []layering.Change) *layering.Snapshot {
	if len(files) == 0 {
		return snapshot
	}
	for _, f := range files {
		t.fromIndex[f.File] = f.Data
	}
	var all []layering.Change
	for file, data := range t.fromIndex {
		all = append(all, layering.Change{File: file, Data: data})
	}
	return r.Project.LoadChanged(all, r.Catalog)
}

// whole returns the snapshot that a full checkout would have.
func (r Repo) whole(ctx context.Context, t *tree, snapshot *layering.Snapshot) *layering.Snapshot {
	return r.layOver(t, snapshot, r.leftOut(ctx, t, r.pathspecs(snapshot)))
}

// pathspecs match every resource file, and little else.
func (r Repo) pathspecs(snapshot *layering.Snapshot) []string {
	dirs := r.resourceDirs()
	outside := r.places(snapshot)[len(dirs):] // places lists the folders first
	files := slices.Concat(outside, snapshot.Missing)
	specs := literal(slices.DeleteFunc(files, func(file string) bool { return !fs.ValidPath(file) }))
	for _, pattern := range r.patterns() {
		specs = append(specs, ":(glob)"+pattern)
	}
	return specs
}

// patterns match what may be resource files in the project's folders of resources.
func (r Repo) patterns() []string {
	var patterns []string
	for _, dir := range r.resourceDirs() {
		for _, kind := range resources.KindsIn(path.Base(dir)) {
			patterns = append(patterns, path.Join(dir, kind.Pattern))
			if kind.Companion != "" {
				patterns = append(patterns, path.Join(dir, kind.Companion))
			}
		}
	}
	return patterns
}
