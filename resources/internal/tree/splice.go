package tree

import "strings"

func (e *Editor) isBlank(from, to int) bool { return strings.TrimSpace(e.text[from:to]) == "" }

// indent returns the white space that starts the line holding offset i.
func (e *Editor) indent(i int) string {
	start := lineStart(e.text, i)
	return e.text[start:skipSpace(e.text, start)]
}

// insertLines adds whole lines at the start of a line, or at the end of the text.
func (e *Editor) insertLines(at int, lines string) error {
	if at > 0 && e.text[at-1] != '\n' {
		lines = "\n" + lines
	}
	return e.splice(at, at, lines)
}

// insertLine adds a pair after the last one of a table.
func (e *Editor) insertLine(table *Node, pair string) error {
	if table.bodyEnd > 0 {
		indent := e.indent(table.Start)
		for _, member := range table.Children {
			if member.form == formValue {
				indent = e.indent(member.pairStart)
			}
		}
		return e.insertLines(lineEnd(e.text, table.bodyEnd), indent+pair+"\n")
	}
	at := 0 // the first pair of a file goes below an editor's #:schema line
	for strings.HasPrefix(e.text[at:], "#:") {
		at = lineEnd(e.text, at)
	}
	if !e.isBlank(at, lineEnd(e.text, at)) {
		pair += "\n"
	}
	return e.insertLines(at, pair+"\n")
}

// insertTable adds a [table] after all that its parent holds. A top-level table goes at the end of the file.
func (e *Editor) insertTable(parent *Node, path []string, body string) error {
	at := len(e.text)
	if parent != e.root {
		at = e.afterComments(lineEnd(e.text, lastOffset(parent)))
	}
	lines := "[" + dottedKey(path) + "]\n" + body
	if at > 0 && !e.isBlank(lineStart(e.text, at-1), at) {
		lines = "\n" + lines
	}
	if !e.isBlank(at, lineEnd(e.text, at)) {
		lines += "\n"
	}
	return e.insertLines(at, lines)
}

func lastOffset(n *Node) int {
	last := max(n.End, n.bodyEnd)
	for _, child := range n.Children {
		last = max(last, lastOffset(child))
	}
	return last
}

// afterComments skips the comment lines at an offset, unless they lead into a
// header and so belong to it.
func (e *Editor) afterComments(at int) int {
	end := at
	for strings.HasPrefix(e.text[skipSpace(e.text, end):], "#") {
		end = lineEnd(e.text, end)
	}
	if e.isBlank(end, lineEnd(e.text, end)) {
		return end
	}
	return at
}

// removeLines removes the lines that a span touches, and a blank line that
// would be left doubled.
func (e *Editor) removeLines(from, to int) error {
	from, to = lineStart(e.text, from), lineEnd(e.text, to)
	if next := lineEnd(e.text, to); e.isBlank(to, next) {
		if from == 0 {
			to = next
		} else if previous := lineStart(e.text, from-1); e.isBlank(previous, from) {
			from = previous
		}
	}
	return e.splice(from, to, "")
}

// insertPair adds a pair to an inline table.
func (e *Editor) insertPair(table *Node, pair string) error {
	switch {
	case len(table.Children) > 0:
		return e.splice(table.bodyEnd, table.bodyEnd, ", "+pair)
	case e.isBlank(table.Start+1, table.End-1):
		return e.splice(table.Start, table.End, "{ "+pair+" }")
	}
	return e.splice(table.Start+1, table.Start+1, " "+pair)
}

// insertItem adds an item to an array, on a line of its own if the last has one.
func (e *Editor) insertItem(list *Node, item string) error {
	closing := lineStart(e.text, list.End-1)
	if len(list.Children) == 0 {
		if closing > list.Start {
			return e.insertLines(closing, e.indent(closing)+"  "+item+",\n")
		}
		return e.splice(list.Start+1, list.End-1, item)
	}
	last := list.Children[len(list.Children)-1]
	next := skipBlank(e.text, last.End)
	hasComma := e.text[next] == ','
	reachesClosingLine := closing <= last.End || hasComma && closing <= next
	startsLine := e.isBlank(lineStart(e.text, last.Start), last.Start)
	switch {
	case reachesClosingLine || !startsLine:
		return e.splice(last.End, last.End, ", "+item)
	case hasComma:
		return e.insertLines(lineEnd(e.text, next), e.indent(last.Start)+item+",\n")
	}
	// The comma goes before any comment on the last item's line, and the new line after it.
	at := lineEnd(e.text, last.End)
	return e.replace(e.text[:last.End] + "," + e.text[last.End:at] + e.indent(last.Start) + item + e.eol + e.text[at:])
}

// removeItem removes an item of an array or a pair of an inline table, with
// one comma. If it is alone on its lines, they are removed too, with any comment at their end.
func (e *Editor) removeItem(n *Node) error {
	text, from, to := e.text, n.pairStart, n.End
	comma := skipBlank(text, to)
	hasComma := text[comma] == ','
	if hasComma {
		text = text[:comma] + text[comma+1:]
	}
	start, next := lineStart(text, from), skipSpace(text, to)
	before := strings.TrimRight(text[start:from], " \t")
	endsLine := strings.IndexByte("#\r\n", text[next]) >= 0
	switch {
	case before == "" && endsLine:
		from, to = start, lineEnd(text, next)
	case !hasComma && strings.HasSuffix(before, ","):
		from = start + len(before) - 1
	case endsLine:
		from = start + len(before)
	default:
		to = next
	}
	return e.replace(text[:from] + text[to:])
}
