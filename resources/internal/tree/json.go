package tree

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseJSON parses JSON that may have comments and trailing commas. A key
// given twice is an error. Its errors are of type [*SyntaxError].
func ParseJSON(text string) (*Node, error) {
	if strings.TrimSpace(text) == "" {
		return nil, &SyntaxError{0, "the file is empty"}
	}
	if err := checkDepth(text); err != nil {
		return nil, err
	}
	value, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line end
	if err != nil {
		return nil, jsonError(text, err)
	}
	return fromJSON(&value)
}

func fromJSON(v *hujson.Value) (*Node, error) {
	n := &Node{Start: v.StartOffset, KeyStart: v.StartOffset, End: v.EndOffset}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Object
		for i := range value.Members {
			m := &value.Members[i]
			child, err := fromJSON(&m.Value)
			if err != nil {
				return nil, err
			}
			child.Key, child.KeyStart = m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset
			if n.Member(child.Key) != nil {
				return nil, &SyntaxError{child.KeyStart, fmt.Sprintf("key %q is given twice", child.Key)}
			}
			n.Add(child)
		}
	case *hujson.Array:
		n.Kind = Array
		for i := range value.Elements {
			child, err := fromJSON(&value.Elements[i])
			if err != nil {
				return nil, err
			}
			n.Children = append(n.Children, child)
		}
	case hujson.Literal:
		n.Kind, n.Text = literalKind(value), value.String()
	}
	return n, nil
}

func literalKind(l hujson.Literal) Kind {
	switch l.Kind() {
	case '"':
		return String
	case '0':
		return Number
	case 'n':
		return Null
	}
	return Bool
}

// jsonError recovers the offset that hujson gives only as text.
func jsonError(text string, err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column) // else the file's start
	offset := 0
	for ; line > 1; line-- {
		offset = lineEnd(text, offset)
	}
	parts := strings.SplitN(err.Error(), ": ", 3)
	message := parts[len(parts)-1]
	if strings.HasPrefix(message, "invalid literal") { // the rest quotes the value, which may be a secret
		message = `not a valid value: strings need double quotes, and a backslash is written \\`
	}
	return &SyntaxError{min(offset+max(column-1, 0), len(text)), message}
}

// checkDepth runs before hujson, whose recursion has no bound.
func checkDepth(text string) error {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(text[i:], "//"):
			i = lineEnd(text, i) - 1
		case strings.HasPrefix(text[i:], "/*"):
			end := strings.Index(text[i+2:], "*/")
			if end < 0 {
				return nil
			}
			i += end + 3
		case c == '[' || c == '{':
			if depth++; depth > MaxDepth {
				return tooDeep(i)
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return nil
}

// lineStart returns the offset of the line that holds offset i.
func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

// lineEnd returns the offset of the line after the one that holds offset i.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}
