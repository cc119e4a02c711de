package documents

import (
	"strconv"
	"strings"
)

const (
	listLevels = 9
	bullet     = "-"
)

// numbering works out the labels of a Word document's lists, such as "2.1" or "(b)".
// The file holds only their patterns.
type numbering struct{ lists map[string]*list }

type list struct {
	levels [listLevels]*element
	// counts holds the current number at each level. Lists with the same definition share it,
	// so each continues the numbering of the one before.
	counts *[listLevels]int
	// restarts holds, by level, the number at which this list starts again. Each entry is used once.
	restarts map[int]int
}

// unstarted is the count of a level that has had no item since the level above it.
const unstarted = -1

func newNumbering(root *element) *numbering {
	definitions := map[string]list{}
	for _, e := range root.all("abstractNum") {
		definition := list{counts: new([listLevels]int)}
		definition.define(e)
		definition.restartFrom(0)
		definitions[e.attr("abstractNumId")] = definition
	}
	n := &numbering{lists: map[string]*list{}}
	for _, e := range root.all("num") {
		l, defined := definitions[e.child("abstractNumId").attr("val")]
		if !defined {
			continue
		}
		l.define(e)
		l.restarts = map[int]int{}
		for _, override := range e.all("lvlOverride") {
			if start := override.child("startOverride"); start != nil {
				l.restarts[override.number("ilvl", 0)] = start.number("val", 1)
			}
		}
		n.lists[e.attr("numId")] = &l
	}
	return n
}

func (l *list) define(parent *element) {
	for _, level := range parent.all("lvl") {
		depth := level.number("ilvl", 0)
		if depth >= 0 && depth < listLevels {
			l.levels[depth] = level
		}
	}
}

func (l *list) restartFrom(depth int) {
	for i := depth; i < listLevels; i++ {
		l.counts[i] = unstarted
	}
}

func (l *list) start(depth int) int { return l.levels[depth].child("start").number("val", 1) }

// next returns the label of a list's next item at a depth, or "" if there is no such list.
func (n *numbering) next(id string, depth int) string {
	l := n.lists[id]
	if l == nil {
		return ""
	}
	restart, restarts := l.restarts[depth]
	delete(l.restarts, depth)
	switch {
	case restarts:
		l.counts[depth] = restart
	case l.counts[depth] == unstarted:
		l.counts[depth] = l.start(depth)
	default:
		l.counts[depth]++
	}
	l.restartFrom(depth + 1)

	level := l.levels[depth]
	if level == nil || level.child("numFmt").attr("val") == "bullet" {
		return bullet
	}
	label := level.child("lvlText").attr("val")
	for i := range depth + 1 {
		if l.counts[i] == unstarted {
			l.counts[i] = l.start(i)
		}
		// In the pattern, "%1" stands for the number at the first level, and so on.
		style := l.levels[i].child("numFmt").attr("val")
		label = strings.Replace(label, "%"+strconv.Itoa(i+1), numeral(l.counts[i], style), 1)
	}
	return oneLine(label)
}

func numeral(n int, style string) string {
	const largest = 3999
	switch {
	case style == "none":
		return ""
	case n < 1 || n > largest:
	case style == "upperLetter", style == "upperRoman":
		return strings.ToUpper(numeral(n, strings.Replace(style, "upper", "lower", 1)))
	case style == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26)
	case style == "lowerRoman":
		return roman(n)
	}
	return strconv.Itoa(n)
}

func roman(n int) string {
	values := []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	var out strings.Builder
	for i, letters := range strings.Fields("m cm d cd c xc l xl x ix v iv i") {
		out.WriteString(strings.Repeat(letters, n/values[i]))
		n %= values[i]
	}
	return out.String()
}
