package tree

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Editor changes TOML text by splicing it, and parses it again after each
// splice. After an error it must not be used.
type Editor struct {
	text, eol string
	root      *Node
}

// NewEditor returns an editor of text, which must be valid TOML.
func NewEditor(text string) (*Editor, error) {
	e := &Editor{text: text, eol: "\n"}
	if strings.HasSuffix(text[:lineEnd(text, 0)], "\r\n") {
		e.eol = "\r\n"
	}
	var err error
	e.root, err = ParseTOML(text)
	return e, err
}

// Text returns the text as edited.
func (e *Editor) Text() string { return e.text }

// splice replaces text[from:to]. It converts the LFs of the new text to the file's line ends.
func (e *Editor) splice(from, to int, with string) error {
	return e.replace(e.text[:from] + strings.ReplaceAll(with, "\n", e.eol) + e.text[to:])
}

func (e *Editor) replace(text string) (err error) {
	e.text = text
	e.root, err = ParseTOML(text)
	return err
}

// trail returns the nodes on a path of keys as far as they exist, the root first.
func (e *Editor) trail(path []string) []*Node {
	trail := []*Node{e.root}
	for _, key := range path {
		next := trail[len(trail)-1].Member(key)
		if next == nil {
			break
		}
		trail = append(trail, next)
	}
	return trail
}

func (e *Editor) find(path []string) *Node {
	if trail := e.trail(path); len(trail) > len(path) {
		return trail[len(path)]
	}
	return nil
}

func equal(a, b *Node) bool { return a != nil && bytes.Equal(a.JSON(), b.JSON()) }

// Set gives a key a value, making the tables on its path.
func (e *Editor) Set(path []string, value *Node) error {
	old := e.find(path)
	switch {
	case old == nil:
		return e.insert(path, value)
	case equal(old, value):
		return nil
	case old.form == formValue && old.Kind == Array && value.Kind == Array:
		return e.setItems(path, old, value)
	case old.form == formValue:
		return e.splice(old.Start, old.End, pairValue(value))
	case old.Kind == Object && value.Kind == Object:
		return e.setMembers(path, old, value)
	}
	if err := e.Unset(path); err != nil {
		return err
	}
	return e.insert(path, value)
}

// setItems keeps the lines and comments of the items that stay, unless they change order.
func (e *Editor) setItems(path []string, old, value *Node) error {
	for _, item := range value.Children {
		if err := e.Append(path, item); err != nil {
			return err
		}
	}
	for _, item := range old.Children {
		if indexOf(value, item) < 0 {
			if err := e.Remove(path, item); err != nil {
				return err
			}
		}
	}
	if list := e.find(path); !equal(list, value) {
		return e.splice(list.Start, list.End, pairValue(value))
	}
	return nil
}

func (e *Editor) setMembers(path []string, old, value *Node) error {
	for _, member := range value.Children {
		if err := e.Set(append(slices.Clip(path), member.Key), member); err != nil {
			return err
		}
	}
	for _, member := range old.Children {
		if value.Member(member.Key) == nil {
			if err := e.Unset(append(slices.Clip(path), member.Key)); err != nil {
				return err
			}
		}
	}
	if e.find(path) == nil { // a table with no header disappears when its last key is removed
		return e.insert(path, value)
	}
	return nil
}

// insert adds a key that does not exist, in the style of the table it joins.
func (e *Editor) insert(path []string, value *Node) error {
	trail := e.trail(path)
	depth := len(trail) - 1
	parent := trail[depth]
	if parent.Kind != Object {
		return fmt.Errorf("%s is not a table", dottedKey(path[:depth]))
	}
	for trail[depth].form == formDotted {
		depth--
	}
	pair := dottedKey(path[depth:]) + " = " + pairValue(value)
	switch {
	case trail[depth].form == formValue:
		return e.insertPair(trail[depth], pair)
	case parent.form == formDotted:
		return e.insertLine(parent, pair)
	case value.Kind == Object:
		if err := e.insertTable(parent, path, ""); err != nil {
			return err
		}
		return e.Set(path, value)
	case parent.form == formHeader && depth == len(path)-1:
		return e.insertLine(parent, pair)
	}
	last := len(path) - 1
	return e.insertTable(parent, path[:last], dottedKey(path[last:])+" = "+pairValue(value)+"\n")
}

// Unset removes a key, or a table with all that it holds.
func (e *Editor) Unset(path []string) error {
	for {
		trail := e.trail(path)
		if len(trail) <= len(path) {
			return nil
		}
		n := trail[len(path)]
		for n.form == formImplicit || n.form == formDotted {
			n = n.Children[0]
		}
		var err error
		switch {
		case n.form == formHeader:
			err = e.removeLines(n.Start, n.bodyEnd)
		case slices.ContainsFunc(trail[:len(path)], func(n *Node) bool { return n.form == formValue }):
			err = e.removeItem(n)
		default:
			err = e.removeLines(n.pairStart, n.End)
		}
		if err != nil {
			return err
		}
	}
}

// Append adds an item to a list that lacks it, making the list if need be.
func (e *Editor) Append(path []string, item *Node) error {
	list, err := e.list(path)
	switch {
	case err != nil:
		return err
	case list == nil:
		return e.insert(path, &Node{Kind: Array, Children: []*Node{item}})
	case indexOf(list, item) >= 0:
		return nil
	}
	return e.insertItem(list, inlineValue(item))
}

// Remove takes every copy of an item out of a list.
func (e *Editor) Remove(path []string, item *Node) error {
	for {
		list, err := e.list(path)
		if err != nil || list == nil {
			return err
		}
		i := indexOf(list, item)
		if i < 0 {
			return nil
		}
		if err := e.removeItem(list.Children[i]); err != nil {
			return err
		}
	}
}

func (e *Editor) list(path []string) (*Node, error) {
	n := e.find(path)
	if n != nil && (n.Kind != Array || n.form != formValue) {
		return nil, fmt.Errorf("%s is not a list", dottedKey(path))
	}
	return n, nil
}

func indexOf(list, item *Node) int {
	return slices.IndexFunc(list.Children, func(n *Node) bool { return equal(n, item) })
}
