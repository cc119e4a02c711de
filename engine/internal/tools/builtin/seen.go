package builtin

import (
	"cmp"
	"slices"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// sightOf records that the caller knows some lines of a file with this content.
func sightOf(file string, content []byte, first, last int) []tool.Sight {
	return []tool.Sight{{File: file, Version: string(kept.IDOf(content)), FirstLine: first, LastLine: last}}
}

// requireSeen fails unless the conversation has seen every line of the file that an edit replaces.
func (w *workspace) requireSeen(e edit) error {
	ofFile := slices.DeleteFunc(slices.Clone(w.call.Seen), func(s tool.Sight) bool { return s.File != e.file })
	if len(ofFile) == 0 {
		return resources.CodeConflict.Errorf(
			"%q exists, and this conversation has not read it; read it before you replace it, or edit a part of it", e.name)
	}
	version := string(kept.IDOf([]byte(e.before)))
	current := slices.DeleteFunc(ofFile, func(s tool.Sight) bool { return s.Version != version })
	if len(current) == 0 {
		return resources.CodeConflict.Errorf("%q has changed since this conversation read it; read it again", e.name)
	}
	slices.SortFunc(current, func(a, b tool.Sight) int { return cmp.Compare(a.FirstLine, b.FirstLine) })
	unseen := 1
	for _, s := range current {
		if s.FirstLine <= unseen {
			unseen = max(unseen, s.LastLine+1)
		}
	}
	if total := countLines(withoutByteOrderMark(e.before)); unseen <= total {
		return resources.CodeConflict.Errorf(
			"this conversation has read only a part of %q, which has %d lines; read on from start_line=%d, or edit a part of it",
			e.name, total, unseen)
	}
	return nil
}
