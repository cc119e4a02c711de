package tree

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseJSON parses JSON that may have comments and trailing commas. A key
// given twice is an error. Its errors are of type [*SyntaxError].
func ParseJSON(text string) (*Node, error) { return parseJSON(text, false) }

// ParseLooseJSON parses JSON as other programs' files and READMEs have it. Of
// two members with one key the last counts, and the outermost braces may be missing.
func ParseLooseJSON(text string) (*Node, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), `"`) {
		return parseJSON(text, true)
	}
	root, err := parseJSON("{"+text+"\n}", true)
	inText := func(offset int) int { return min(max(offset-1, 0), len(text)) }
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return nil, &SyntaxError{inText(syntax.Offset), syntax.Message}
	}
	root.move(inText)
	return root, nil
}

// move changes every offset in and below n.
func (n *Node) move(to func(offset int) int) {
	n.KeyStart, n.Start, n.End = to(n.KeyStart), to(n.Start), to(n.End)
	for _, child := range n.Children {
		child.move(to)
	}
}

func parseJSON(text string, lastKeyWins bool) (*Node, error) {
	if strings.TrimSpace(text) == "" {
		return nil, &SyntaxError{0, "the file is empty"}
	}
	if err := checkJSONSize(text); err != nil {
		return nil, err
	}
	value, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line end
	if err != nil {
		return nil, jsonError(text, err)
	}
	return fromJSON(&value, lastKeyWins)
}

func fromJSON(v *hujson.Value, lastKeyWins bool) (*Node, error) {
	n := &Node{Start: v.StartOffset, KeyStart: v.StartOffset, End: v.EndOffset}
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Object
		for i := range value.Members {
			m := &value.Members[i]
			child, err := fromJSON(&m.Value, lastKeyWins)
			if err != nil {
				return nil, err
			}
			child.Key = m.Name.Value.(hujson.Literal).String()
			child.KeyStart = m.Name.StartOffset
			switch earlier := n.Member(child.Key); {
			case earlier == nil:
				n.Add(child)
			case lastKeyWins:
				*earlier = *child
			default:
				return nil, &SyntaxError{child.KeyStart, fmt.Sprintf("key %q is given twice", child.Key)}
			}
		}
	case *hujson.Array:
		n.Kind = Array
		for i := range value.Elements {
			child, err := fromJSON(&value.Elements[i], lastKeyWins)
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
	// If this fails, the error points at the start of the file.
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	parts := strings.SplitN(err.Error(), ": ", 3)
	message := parts[len(parts)-1]
	if strings.HasPrefix(message, "invalid literal") { // the rest quotes the value, which may be a secret
		message = `not a valid value: strings need double quotes, and a backslash is written \\`
	}
	return &SyntaxError{offsetAt(text, line, column), message}
}

// maxJSONValues is how many members and list items a JSON file may have.
const maxJSONValues = 300_000

// checkJSONSize runs before hujson, whose recursion and memory have no bound.
func checkJSONSize(text string) error {
	depth, values := 0, 0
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
			values++
			depth++
			if depth > MaxDepth {
				return tooDeep(i)
			}
		case c == ']' || c == '}':
			depth--
		case c == ',':
			values++
		}
		if values > maxJSONValues {
			return tooMany(i, maxJSONValues)
		}
	}
	return nil
}
