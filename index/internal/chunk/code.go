package chunk

import "strings"

// splitCode makes a chunk of each function and type, with the comment above it, and chunks of
// what lies between them. Only what exceeds the limit is cut further.
func splitCode(lang *language, text string, lines []line, limit, overlap int) []Chunk {
	r := codeReader{lexer: newLexer(lang, text), lines: lines, units: []unit{{}}, lead: noLine}
	for i := range lines {
		r.read(i)
	}
	chunks := make([]Chunk, 0, len(r.units))
	for i, u := range r.units {
		end := len(lines)
		if i+1 < len(r.units) {
			end = r.units[i+1].first
		}
		from := len(chunks)
		chunks = appendChunks(chunks, lines[u.first:end], limit, overlap)
		for j := from; j < len(chunks); j++ {
			count := 0
			for count < len(r.offsets) && r.offsets[count] < chunks[j].End {
				count++
			}
			chunks[j].Symbol, chunks[j].Defines = u.symbol, r.names[:count:count]
			r.names, r.offsets = r.names[count:], r.offsets[count:]
		}
	}
	return chunks
}

// unit is the lines from first up to the next unit.
type unit struct {
	first  int
	symbol string
}

// scope is a definition whose last line has not been reached.
type scope struct {
	definition
	symbol string
	indent int
}

const (
	noLine   = -1
	tabWidth = 8 // as in the styles that mix tabs with spaces
)

// codeReader finds the units of a file. A definition lasts while lines are indented further
// than its first, which holds for formatted code in every language.
type codeReader struct {
	*lexer
	lines []line

	units   []unit
	names   []string // that are defined
	offsets []int    // where each is defined

	scopes     []scope // outermost first
	ended      bool    // whether the last unit's definition is over
	lead       int     // the first of the comments and annotations just above, or noLine
	annotation bool    // whether those end in an annotation, which may go on over several lines
	leadIndent int
	bare       bool // whether the last unit is so far only a container's first lines, with no comment
}

func (r *codeReader) read(i int) {
	l := r.lines[i]
	if i > 0 && r.lines[i-1].number == l.number {
		return // a further piece of a long line
	}
	s, indent := unindent(r.text[l.start:l.end])
	start := l.end - len(s)
	kind := r.lexer.read(start, l.end)
	if s == "" || kind == insideComment || kind == insideString {
		return
	}
	if l.before >= paragraph {
		r.bare = false
		r.endLead(indent)
	}
	if kind == comment {
		r.extendLead(i, indent, false)
		return
	}
	if r.inFunction() && indent > r.top().indent {
		r.lead = noLine
		return
	}
	r.readStatement(i, strings.TrimRight(s, " \t"), start, indent)
}

// unindent returns a line without its indentation, and the width of that.
func unindent(line string) (rest string, width int) {
	for i := range len(line) {
		switch line[i] {
		case ' ':
			width++
		case '\t':
			width += tabWidth - width%tabWidth
		default:
			return line[i:], width
		}
	}
	return "", width
}

func (r *codeReader) readStatement(i int, s string, start, indent int) {
	switch {
	case r.lead != noLine && r.annotation && (indent > r.leadIndent || s[0] == ')' || s[0] == ']' || s[0] == '}'):
		return
	case closes(s):
		r.leave(indent)
		r.lead = noLine
		return
	case r.continues(s, indent):
		r.lead = noLine
		return
	case s[0] != '#' || strings.HasPrefix(s, "#["): // a preprocessor's lines are not indented
		r.leave(indent)
	}
	d := r.define(r.text[start:], len(s))
	if r.top().kind == group && indent == r.top().indent+tabWidth {
		d = named(value, s)
	}
	if d.kind == value && len(r.scopes) == 0 && r.lead != noLine && s[0] != '#' {
		d.kind = function // a value that merits a comment merits a passage
	}
	switch {
	case r.inFunction():
	case d.kind == nothing && r.announces(s):
		r.extendLead(i, indent, !isNameByte(s[0]) || strings.HasPrefix(s, "template"))
		return
	case d.kind == nothing || d.kind == value || d.kind == group:
		if r.ended {
			r.begin(r.leadOr(i), r.top().symbol)
		}
		r.note(d, start, indent, r.top().symbol)
	default:
		r.enter(d, i, start, indent)
	}
	r.lead = noLine
}

// enter begins the unit of a function or a container.
func (r *codeReader) enter(d definition, i, start, indent int) {
	symbol := d.name
	switch outer := r.top(); {
	case d.owner != "" && d.kind == function:
		symbol = d.owner + "." + d.name
	case outer.name != "" && d.kind == function:
		symbol = outer.name + "." + d.name
	}
	first := r.leadOr(i)
	if len(r.scopes) > 0 && r.bare {
		first = r.units[len(r.units)-1].first // a line such as "impl Parser {" is no passage by itself
	}
	r.bare = d.kind != function && r.lead == noLine
	r.begin(first, symbol)
	r.note(d, start, indent, symbol)
}

// note records the name that a line defines, and the scope that it opens.
func (r *codeReader) note(d definition, start, indent int, symbol string) {
	if d.kind == function || d.kind == container || d.kind == value && (indent == 0 || r.top().kind != nothing) {
		r.names, r.offsets = append(r.names, d.name), append(r.offsets, start)
	}
	if d.kind != nothing && d.kind != value {
		r.scopes = append(r.scopes, scope{d, symbol, indent})
	}
}

// begin starts a unit at a line, in place of one that starts there already.
func (r *codeReader) begin(first int, symbol string) {
	if first <= r.units[len(r.units)-1].first {
		first = r.units[len(r.units)-1].first
		r.units = r.units[:len(r.units)-1]
	}
	r.units, r.ended = append(r.units, unit{first, symbol[:pieceEnd(symbol, maxHeading)]}), false
}

// leave ends the definitions that a line with this indentation lies outside.
func (r *codeReader) leave(indent int) {
	for len(r.scopes) > 0 && r.top().indent >= indent {
		r.ended = r.ended || r.top().kind != group
		r.scopes = r.scopes[:len(r.scopes)-1]
	}
}

// top returns the innermost scope, or the zero one.
func (r *codeReader) top() scope {
	if len(r.scopes) == 0 {
		return scope{}
	}
	return r.scopes[len(r.scopes)-1]
}

func (r *codeReader) inFunction() bool {
	return len(r.scopes) > 0 && r.scopes[len(r.scopes)-1].kind == function
}

func (r *codeReader) extendLead(i, indent int, annotation bool) {
	if r.lead == noLine || indent < r.leadIndent {
		r.lead, r.leadIndent = i, indent
	}
	r.annotation = annotation
}

// endLead handles a blank line. Comments above it describe no definition, and so are kept out
// of the function before them. An annotation still waits for its definition.
func (r *codeReader) endLead(indent int) {
	if r.lead == noLine || r.annotation && indent == r.leadIndent {
		return
	}
	if r.ended {
		r.begin(r.lead, r.top().symbol)
	}
	r.lead = noLine
}

func (r *codeReader) leadOr(i int) int {
	if r.lead == noLine {
		return i
	}
	return r.lead
}

// closes reports whether a line ends a block.
func closes(s string) bool {
	word, _ := cutName(s)
	isEnd := word == "end" && !strings.ContainsAny(s, "=(")
	return isEnd || s == ")" || s[0] == '}' && !strings.HasSuffix(s, "{")
}

// continues reports whether a line belongs to the definition above, though it is not indented.
func (r *codeReader) continues(s string, indent int) bool {
	top := r.top()
	if top.kind == nothing || indent > top.indent {
		return false
	}
	word, rest := cutName(s)
	switch word {
	case "":
		return strings.IndexByte("{})]>:|", s[0]) >= 0
	case "where", "rescue", "ensure", "catch", "after", "else":
		return indent == top.indent
	case top.name: // a further equation or clause
		return r.style == signatures || r.style == clauses
	}
	return rest == ":" // a label, or C++'s "public:"
}

// announces reports whether a line that defines nothing may be the start of a definition: an
// annotation, or in the style of C a result's type on a line of its own.
func (r *codeReader) announces(s string) bool {
	switch {
	case s[0] == '@', strings.HasPrefix(s, "#["), strings.HasPrefix(s, "-spec"):
		return true
	case r.style != headers:
		return false
	}
	return s[0] == '[' || strings.HasPrefix(s, "template") || !strings.ContainsAny(s, `(){};,=#"'`)
}
