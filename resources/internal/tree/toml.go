package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxValues is how many keys and list items a TOML file may have.
const maxValues = 20000

// form is the way that a TOML value is written.
type form uint8

const (
	formValue    form = iota // after an equals sign, or in an array
	formHeader               // [a], [[a]] or the top of the file
	formImplicit             // the a of [a.b], or the array that [[a]] adds to
	formDotted               // the a of a.b = 1
)

// layout is what editing needs to know of a TOML value.
type layout struct {
	form form
	// pairStart is where the whole dotted key of a key/value pair starts.
	pairStart int
	// bodyEnd is where the last pair of a table ends, or its header if it has none.
	bodyEnd int
}

// ParseTOML parses a TOML file. Its errors are of type [*SyntaxError].
func ParseTOML(text string) (*Node, error) {
	if err := checkTOMLSize(text); err != nil {
		return nil, err
	}
	data := []byte(text)
	b := tomlBuilder{text: text}
	b.parser.Reset(data)
	root := &Node{Kind: Object, layout: layout{form: formHeader}}
	table, depth := root, 0
	for b.err == nil && b.parser.NextExpression() {
		if expr := b.parser.Expression(); expr.Kind == unstable.KeyValue {
			b.pair(table, expr, depth)
		} else {
			table, depth = b.header(root, expr)
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	// The parser above knows only the grammar; the decoder knows TOML's other rules.
	var discard map[string]any
	if err := toml.Unmarshal(data, &discard); err != nil {
		return nil, tomlError(text, err)
	}
	return root, nil
}

// checkTOMLSize refuses what is far past the limits. The parser builds a whole
// expression, however long, before the builder can count any of it.
func checkTOMLSize(text string) error {
	const maxMarks = 10 * maxValues
	marks := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '#':
			i = lineEnd(text, i) - 1
		case '"', '\'':
			i = stringEnd(text, i) - 1
		case ',', '.', '=', '[':
			marks++
		}
		if marks > maxMarks {
			return tooMany(i, maxValues)
		}
	}
	return nil
}

// stringEnd returns the offset after the TOML string that opens at i.
func stringEnd(text string, i int) int {
	quote := text[i : i+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[i:], triple) {
		quote = triple
	}
	for i += len(quote); i < len(text) && !strings.HasPrefix(text[i:], quote); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		}
	}
	i += len(quote)
	// A long string may end with quotes of its own.
	for len(quote) > 1 && i < len(text) && text[i] == quote[0] {
		i++
	}
	return min(i, len(text))
}

func tomlError(text string, err error) error {
	offset := 0
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decode.Position()
		offset = offsetAt(text, line, column)
	}
	message := strings.TrimPrefix(err.Error(), "toml: ")
	// The decoder names only the first byte of a character.
	if r, size := utf8.DecodeRuneInString(text[offset:]); size > 1 {
		message = strings.Replace(message, fmt.Sprintf("%#U", text[offset]), fmt.Sprintf("%#U", r), 1)
	}
	return &SyntaxError{offset, message}
}

type tomlBuilder struct {
	text   string
	parser unstable.Parser
	values int
	err    error
}

func (b *tomlBuilder) count(offset int) {
	b.values++
	if b.values > maxValues {
		b.err = tooMany(offset, maxValues)
	}
}

// walk follows a dotted key down from a table, making the tables on the way.
// It returns every node on the path, and where the key ends.
func (b *tomlBuilder) walk(n *Node, key unstable.Iterator, between form, depth int) (path []*Node, end int) {
	for b.err == nil && key.Next() {
		part := key.Node()
		start := int(part.Raw.Offset)
		end = start + int(part.Raw.Length)
		if n.Kind == Array && len(n.Children) > 0 {
			n = n.Children[len(n.Children)-1]
		}
		child := n.Member(string(part.Data))
		if child == nil {
			child = &Node{Kind: Object, Key: string(part.Data), KeyStart: start, Start: start, End: end, layout: layout{form: between}}
			n.Add(child)
			b.count(start)
		}
		n = child
		path = append(path, child)
		if depth+len(path) > MaxDepth {
			b.err = tooDeep(start)
		}
	}
	return path, end
}

func (b *tomlBuilder) header(root *Node, expr *unstable.Node) (table *Node, depth int) {
	path, end := b.walk(root, expr.Key(), formImplicit, 0)
	table = path[len(path)-1]
	if expr.Kind == unstable.ArrayTable {
		b.count(end)
		list := table
		table = &Node{Kind: Object, KeyStart: list.KeyStart}
		list.Kind = Array
		list.Children = append(list.Children, table)
	}
	table.form = formHeader
	table.Start = skipSpace(b.text, lineStart(b.text, end))
	table.End, table.bodyEnd = end, end
	return table, len(path)
}

func (b *tomlBuilder) pair(table *Node, expr *unstable.Node, depth int) (end int) {
	if b.err != nil {
		return 0
	}
	path, keyEnd := b.walk(table, expr.Key(), formDotted, depth)
	if b.err != nil {
		return 0
	}
	n := path[len(path)-1]
	equals := skipSpace(b.text, keyEnd)
	b.value(n, expr.Value(), skipSpace(b.text, equals+1), depth+len(path))
	n.pairStart = int(expr.Raw.Offset)
	table.bodyEnd = n.End
	for _, dotted := range path[:len(path)-1] {
		dotted.bodyEnd = n.End
	}
	return n.End
}

func (b *tomlBuilder) value(n *Node, v *unstable.Node, start, depth int) {
	n.form = formValue
	n.Start, n.End = start, start+len(v.Data)
	switch v.Kind {
	case unstable.Array, unstable.InlineTable:
		b.container(n, v, depth)
	case unstable.String:
		n.Kind, n.Text = String, string(v.Data)
		n.End = start + int(v.Raw.Length)
	case unstable.Bool:
		n.Kind, n.Text = Bool, string(v.Data)
	case unstable.Integer:
		i, _ := strconv.ParseInt(string(v.Data), 0, 64) // the decoder reports an overflow
		n.Kind, n.Text = Number, strconv.FormatInt(i, 10)
	case unstable.Float:
		f, err := strconv.ParseFloat(strings.ReplaceAll(string(v.Data), "_", ""), 64)
		text, notFinite := json.Marshal(f)
		if err != nil || notFinite != nil {
			b.err = &SyntaxError{start, "a number must be finite"}
		}
		n.Kind, n.Text = Number, string(text)
	default:
		n.Kind, n.Text = String, string(v.Data)
	}
}

// container finds the offsets of an array or inline table, which the parser leaves out.
func (b *tomlBuilder) container(n *Node, v *unstable.Node, depth int) {
	if depth >= MaxDepth {
		b.err = tooDeep(n.Start)
	}
	n.Kind = Object
	if v.Kind == unstable.Array {
		n.Kind = Array
	}
	at := n.Start + 1
	for children := v.Children(); b.err == nil && children.Next(); {
		if v.Kind == unstable.InlineTable {
			at = b.pair(n, children.Node(), depth)
			continue
		}
		item := &Node{}
		b.count(at)
		b.value(item, children.Node(), skipBetween(b.text, at), depth+1)
		item.KeyStart, item.pairStart = item.Start, item.Start
		at = item.End
		n.Children = append(n.Children, item)
	}
	n.End = skipBetween(b.text, at) + 1
}

// skipBlank skips white space, line ends and comments.
func skipBlank(text string, i int) int {
	i = skipSpace(text, i)
	for i < len(text) && strings.IndexByte("#\r\n", text[i]) >= 0 {
		i = skipSpace(text, lineEnd(text, i))
	}
	return i
}

// skipBetween skips all that may stand between two items.
func skipBetween(text string, i int) int {
	i = skipBlank(text, i)
	if i < len(text) && text[i] == ',' {
		return skipBlank(text, i+1)
	}
	return i
}
