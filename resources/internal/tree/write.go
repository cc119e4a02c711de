package tree

import "strings"

// maxInlineList is the width past which a list gets a line for each item.
const maxInlineList = 90

func dottedKey(path []string) string {
	parts := make([]string, len(path))
	for i, key := range path {
		parts[i] = key
		if key == "" || strings.ContainsFunc(key, needsQuotes) {
			parts[i] = string(appendQuoted(nil, key))
		}
	}
	return strings.Join(parts, ".")
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// pairValue writes the TOML that follows an equals sign.
func pairValue(n *Node) string {
	if n.Kind == String && strings.Contains(n.Text, "\n") {
		return multiline(n.Text)
	}
	text := inlineValue(n)
	if n.Kind != Array || len(text) <= maxInlineList {
		return text
	}
	var out strings.Builder
	for _, item := range n.Children {
		out.WriteString("  " + inlineValue(item) + ",\n")
	}
	return "[\n" + out.String() + "]"
}

func inlineValue(n *Node) string {
	items := make([]string, len(n.Children))
	for i, child := range n.Children {
		items[i] = inlineValue(child)
		if n.Kind == Object {
			items[i] = dottedKey([]string{child.Key}) + " = " + items[i]
		}
	}
	switch {
	case n.Kind == Array:
		return "[" + strings.Join(items, ", ") + "]"
	case len(items) > 0:
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return string(n.JSON())
}

// multiline writes a string in triple quotes, escaping only the quotes that would end it.
func multiline(text string) string {
	out := []byte(`"""` + "\n")
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\n' || c == '\t' || c == '"' && i+1 < len(text) && text[i+1] != '"':
			out = append(out, c)
		default:
			quoted := appendQuoted(nil, text[i:i+1])
			out = append(out, quoted[1:len(quoted)-1]...)
		}
	}
	return string(out) + `"""`
}
