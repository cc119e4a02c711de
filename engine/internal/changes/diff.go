package changes

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/engine/internal/kept"
)

const (
	// maxShownBytes bounds a file whose lines are shown, and maxDiffBytes all that is shown.
	maxShownBytes = 2 << 20
	maxDiffBytes  = 32 << 20
)

// The things that can have happened to a path.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// File is a path that a run has changed.
type File struct {
	// File is relative to the project root. A folder's ends with a slash.
	File string `json:"file"`
	// Change is "added", "modified" or "deleted".
	Change string `json:"change"`
	// Undone says that the change has been taken back.
	Undone bool `json:"undone,omitempty"`
	// Doubtful says that the path changed after the run's process had died, so the change may be a person's.
	Doubtful bool `json:"doubtful,omitempty"`
}

// Report is what a run has changed.
type Report struct {
	Changes []File `json:"changes"`
	// Diff is a unified diff, with credentials masked.
	Diff string `json:"diff"`
}

// Files lists the paths that the run has changed.
func (l Log) Files() ([]File, error) {
	histories, err := l.histories()
	return list(histories), err
}

// list leaves out a folder that came or went along with something in it.
func list(histories []*history) []File {
	parents := map[string]bool{}
	for _, h := range histories {
		parents[path.Dir(h.file)] = true
	}
	files := []File{}
	for _, h := range histories {
		before := h.spans[0].Before
		after := h.spans[len(h.spans)-1].After
		file := File{File: h.file, Change: Modified, Undone: len(h.standing()) == 0}
		file.Doubtful = slices.ContainsFunc(h.spans, func(span change) bool { return span.Doubtful })
		if before.Kind == absent {
			file.Change = Added
		} else if after.Kind == absent {
			file.Change = Deleted
		}
		if !isLeaf(before) && !isLeaf(after) {
			file.File += "/"
			if parents[h.file] && file.Change != Modified {
				continue
			}
		}
		files = append(files, file)
	}
	return files
}

func isLeaf(s state) bool { return s.Kind == regular || s.Kind == symlink }

// Report lists the paths that the run has changed, and shows how.
func (l Log) Report() (Report, error) {
	histories, err := l.histories()
	var diff strings.Builder
	for _, h := range histories {
		for _, span := range h.spans {
			if isLeaf(span.Before) && isLeaf(span.After) && span.Before.Kind != span.After.Kind {
				l.writeDiff(&diff, h.file, span.Before, state{})
				l.writeDiff(&diff, h.file, state{}, span.After)
			} else if isLeaf(span.Before) || isLeaf(span.After) {
				l.writeDiff(&diff, h.file, span.Before, span.After)
			}
		}
	}
	return Report{Changes: list(histories), Diff: diff.String()}, err
}

// writeDiff writes one file's part of a diff, in git's form.
func (l Log) writeDiff(diff *strings.Builder, file string, before, after state) {
	from := quoted("a/" + file)
	to := quoted("b/" + file)
	fmt.Fprintf(diff, "diff --git %s %s\n", from, to)
	switch {
	case !isLeaf(before):
		from = "/dev/null"
		fmt.Fprintf(diff, "new file mode %s\n", gitMode(after))
	case !isLeaf(after):
		to = "/dev/null"
		fmt.Fprintf(diff, "deleted file mode %s\n", gitMode(before))
	case before.Mode != after.Mode:
		fmt.Fprintf(diff, "old mode %s\nnew mode %s\n", gitMode(before), gitMode(after))
	}
	if before.Ref == after.Ref {
		return
	}
	if diff.Len() > maxDiffBytes {
		diff.WriteString("Not shown: the diff is too long\n")
		return
	}
	old, oldIsText := l.text(file, before)
	text, isText := l.text(file, after)
	switch {
	case !oldIsText || !isText:
		fmt.Fprintf(diff, "Binary files %s and %s differ\n", from, to)
	case old == text && isLeaf(before) && isLeaf(after):
		diff.WriteString("Not shown: only a credential differs\n")
	default:
		diff.WriteString(udiff.Unified(from, to, old, text))
	}
}

// text returns a version as it may be shown, if it can be.
func (l Log) text(file string, s state) (string, bool) {
	if s.Kind != regular {
		return l.host.Mask(file, s.Ref), true
	}
	if s.lacksCopy() || s.Size > maxShownBytes {
		return "", false
	}
	data, err := l.host.store().Get(kept.ID(s.Ref))
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", false
	}
	return l.host.Mask(file, string(data)), true
}

func gitMode(s state) string {
	if s.Kind == symlink {
		return "120000"
	}
	return fmt.Sprintf("100%03o", s.Mode&fs.ModePerm)
}

// quoted puts a name in quotes if it could be taken for something else.
func quoted(name string) string {
	if q := strconv.Quote(name); q[1:len(q)-1] != name {
		return q
	}
	return name
}
