package builtin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// sightOf records that the caller knows some lines of a file with this content.
func sightOf(file string, content []byte, first, last int) tool.Sight {
	return tool.Sight{File: file, Version: string(kept.IDOf(content)), FirstLine: first, LastLine: last}
}

// requireSeen fails unless the conversation has seen every line of the file that an edit replaces.
func (w *workspace) requireSeen(e edit) error {
	ofFile := slices.DeleteFunc(slices.Clone(w.call.Seen), func(s tool.Sight) bool { return s.File != e.file })
	if len(ofFile) == 0 {
		return resources.CodeConflict.Errorf(
			"%q exists, and this conversation has not read it; read it, and replace it in a later turn, or edit a part of it", e.name)
	}
	version := string(kept.IDOf([]byte(e.before)))
	current := slices.DeleteFunc(ofFile, func(s tool.Sight) bool { return s.Version != version })
	if len(current) == 0 {
		return resources.CodeConflict.Errorf("%q has changed since this conversation read it; read it again, and replace it in a later turn", e.name)
	}
	unseen := firstUnseen(current)
	total := countLines(withoutByteOrderMark(e.before))
	if unseen.line > total {
		return nil
	}
	from := fmt.Sprintf("start_line=%d", unseen.line)
	if unseen.column > 1 {
		from += fmt.Sprintf(" and start_column=%d", unseen.column)
	}
	return resources.CodeConflict.Errorf(
		"this conversation has read only a part of %q, which has %d lines; read on from %s, or edit a part of it", e.name, total, from)
}

// position is a character of a text. Both numbers count from 1.
type position struct{ line, column int }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.line, other.line), cmp.Compare(p.column, other.column))
}

// firstUnseen returns the first position that none of the sights covers. It sorts them.
func firstUnseen(sights []tool.Sight) position {
	start := func(s tool.Sight) position { return position{max(s.FirstLine, 1), max(s.FirstColumn, 1)} }
	slices.SortFunc(sights, func(a, b tool.Sight) int { return start(a).compare(start(b)) })
	unseen := position{1, 1}
	for _, s := range sights {
		end := position{s.LastLine + 1, max(s.NextColumn, 1)}
		if start(s).compare(unseen) <= 0 && end.compare(unseen) > 0 {
			unseen = end
		}
	}
	return unseen
}
