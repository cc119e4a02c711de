package manage

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Plan is what a request does.
type Plan struct {
	// ID is the resource that the request is about; zero for init and categories.
	ID    resources.ID
	Layer resources.Layer
	// Changes is empty if the files are already as requested.
	Changes []layering.Change
	// Files describes Changes, in the same order.
	Files []FileChange
	// Diff is a unified diff of Changes, with credentials masked.
	Diff string
	// AddsCredential says that Diff masks some of what is new.
	AddsCredential bool
	// Revision is that of the resource's file afterwards.
	Revision string
	// Notes says what was done unasked, and what is left to do.
	Notes []string
	// Warnings are those of the files written.
	Warnings      resources.Diagnostics
	Before, After *layering.Snapshot
	// Whole says that the request supplied all of the file, not just some keys.
	Whole bool

	// amends is [Save.Amends].
	amends bool
	// support holds files that help editors and git, and are no resources.
	support []layering.Change
	trash   map[resources.ID][]string
	emptied []string
}

// FileChange is what happens to one file.
type FileChange struct {
	// Kind is a resource's, or "category".
	Kind resources.Kind `json:"kind"`
	Name string         `json:"name"`
	// Change is "added", "modified" or "deleted".
	Change string `json:"change"`
	File   string `json:"file"`
}

// layers returns the layers that the plan writes to, in the order of locking.
func (p *Plan) layers() []resources.Layer {
	inProject := func(c layering.Change) bool { return p.Before.Project.Layer(c.File) == resources.LayerProject }
	if p.Layer == resources.LayerGlobal && slices.ContainsFunc(p.Changes, inProject) {
		return []resources.Layer{resources.LayerGlobal, resources.LayerProject}
	}
	return []resources.Layer{p.Layer}
}

// diff returns the unified diff of one file. Nil stands for no file.
func diff(file string, before, after []byte) (unified string, masksNew bool) {
	from, to := "a/"+strings.TrimPrefix(file, "/"), "b/"+strings.TrimPrefix(file, "/")
	if before == nil {
		from = "/dev/null"
	}
	if after == nil {
		to = "/dev/null"
	}
	// What is not text is shown as empty.
	oldText, _ := resources.DecodeText(before)
	newText, _ := resources.DecodeText(after)
	return udiff.Unified(from, to, mask(oldText), mask(newText)), addsCredential(newText, oldText)
}
