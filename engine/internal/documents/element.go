package documents

import (
	"encoding/xml"
	"errors"
	"strconv"
	"strings"
)

// maxDepth is far beyond the nesting of any real document.
const maxDepth = 500

// element is an XML element. Namespaces are ignored, so the two variants of the Office formats,
// Strict and Transitional, are read alike. A nil element behaves like an empty one.
type element struct {
	name     string
	attrs    []xml.Attr
	children []*element
	text     string
}

func parseElement(decoder *xml.Decoder, start xml.StartElement, depth int) (*element, error) {
	if depth > maxDepth {
		return nil, errors.New("its elements are nested too deeply")
	}
	e := &element{name: start.Name.Local, attrs: start.Attr}
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			child, err := parseElement(decoder, token, depth+1)
			if err != nil {
				return nil, err
			}
			e.children = append(e.children, child)
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			e.text = text.String()
			return e, nil
		}
	}
}

func (e *element) kind() string {
	if e == nil {
		return ""
	}
	return e.name
}

func (e *element) content() string {
	if e == nil {
		return ""
	}
	return e.text
}

func (e *element) kids() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// child follows a path of names downwards, taking the first child with each name. It returns nil if there is none.
func (e *element) child(names ...string) *element {
	if len(names) == 0 {
		return e
	}
	for _, c := range e.kids() {
		if c.name == names[0] {
			return c.child(names[1:]...)
		}
	}
	return nil
}

// all returns the outermost elements with a name, at any depth below e.
func (e *element) all(name string) []*element {
	var found []*element
	for _, c := range e.kids() {
		if c.name == name {
			found = append(found, c)
		} else {
			found = append(found, c.all(name)...)
		}
	}
	return found
}

func (e *element) attr(name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// linkID returns the attribute r:id, which some elements have beside a plain id.
func (e *element) linkID() string {
	for _, a := range e.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

func (e *element) number(name string, fallback int) int {
	n, err := strconv.Atoi(e.attr(name))
	if err != nil {
		return fallback
	}
	return n
}

// isOn reads a property such as <strike/>, which holds if it is present and does not say otherwise.
func isOn(property *element) bool { return property != nil && !isFalse(property.attr("val")) }

func isFalse(value string) bool { return value == "0" || value == "false" || value == "off" }
