// Package tree reads TOML, JSON with comments, and YAML front matter into one kind of
// syntax tree, which records where each key and value is. It also edits TOML in place.
package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 100

// Kind is the type of a value, under its JSON Schema name.
type Kind string

// The kinds. A TOML date is a String.
const (
	Null   Kind = "null"
	Bool   Kind = "boolean"
	Number Kind = "number"
	String Kind = "string"
	Array  Kind = "array"
	Object Kind = "object"
)

// Node is a value. Offsets count bytes of the parsed text.
type Node struct {
	Kind Kind
	// Key and KeyStart are set for a member of an object.
	Key      string
	KeyStart int
	// Start and End span the value; for a TOML table, its header.
	Start, End int
	// Text is a string's value, or another scalar as JSON writes it.
	Text     string
	Children []*Node
	// Rejected marks a value that failed validation. Get, JSON and Valid pass over it.
	Rejected bool

	layout
	byKey map[string]*Node // only for large objects
}

// SyntaxError says why and where a text could not be parsed.
type SyntaxError struct {
	Offset  int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

func tooDeep(offset int) error {
	return &SyntaxError{offset, fmt.Sprintf("values are nested more than %d levels deep", MaxDepth)}
}

func tooMany(offset, limit int) error {
	return &SyntaxError{offset, fmt.Sprintf("the file has more than %d values", limit)}
}

// Member returns the member of an object as written, rejected or not, or nil.
func (n *Node) Member(key string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	if n.byKey != nil {
		return n.byKey[key]
	}
	for _, c := range n.Children {
		if c.Key == key {
			return c
		}
	}
	return nil
}

// Add appends a member to an object.
func (n *Node) Add(member *Node) {
	n.Children = append(n.Children, member)
	switch {
	case n.byKey != nil:
		n.byKey[member.Key] = member
	case len(n.Children) > 32:
		n.byKey = make(map[string]*Node)
		for _, c := range n.Children {
			n.byKey[c.Key] = c
		}
	}
}

// Delete removes a member of an object.
func (n *Node) Delete(member *Node) {
	n.Children = slices.DeleteFunc(n.Children, func(c *Node) bool { return c == member })
	delete(n.byKey, member.Key)
}

// Clear removes every member of an object.
func (n *Node) Clear() {
	n.Children = nil
	n.byKey = nil
}

// Rename changes the key of a member of an object.
func (n *Node) Rename(member *Node, key string) {
	member.Key = key
	n.byKey = nil
}

// Valid returns the children that were not rejected.
func (n *Node) Valid() []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(c *Node) bool { return c.Rejected })
}

// Get returns the value at a path of keys and array indexes, or nil.
func (n *Node) Get(path ...string) *Node {
	for _, step := range path {
		if n == nil {
			return nil
		}
		if n.Kind == Array {
			items := n.Valid()
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(items) {
				return nil
			}
			n = items[i]
			continue
		}
		n = n.Member(step)
		if n != nil && n.Rejected {
			return nil
		}
	}
	return n
}

// JSON returns the value as compact JSON with sorted keys.
func (n *Node) JSON() []byte { return n.appendJSON(make([]byte, 0, 256), true) }

// IndentedJSON returns the value as a JSON file, with keys in written order.
func (n *Node) IndentedJSON() []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, n.appendJSON(nil, false), "", "  ") // appendJSON writes valid JSON
	return append(out.Bytes(), '\n')
}

func (n *Node) appendJSON(b []byte, sorted bool) []byte {
	if n.Kind == String {
		return appendQuoted(b, n.Text)
	}
	if n.Kind != Array && n.Kind != Object {
		return append(b, n.Text...)
	}
	children, brackets := n.Valid(), "[]"
	if n.Kind == Object {
		brackets = "{}"
		if sorted {
			slices.SortFunc(children, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
		}
	}
	b = append(b, brackets[0])
	for i, c := range children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Kind == Object {
			b = append(appendQuoted(b, c.Key), ':')
		}
		b = c.appendJSON(b, sorted)
	}
	return append(b, brackets[1])
}

// appendQuoted writes s as a string that both JSON and TOML read.
func appendQuoted(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c == '\n':
			b = append(b, `\n`...)
		case c == '\t':
			b = append(b, `\t`...)
		case c < ' ' || c == 0x7f:
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}
