package tree

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const maxFrontMatterBytes = 64 << 10

// FrontMatter is the YAML between two lines of "---" at the top of a Markdown file.
type FrontMatter struct {
	// Root is an object. Every scalar in it is a String, whatever it looks like.
	Root *Node
	// Loose holds the members of Root that are not valid YAML, and were taken as plain text.
	Loose []*Node
	// End is the offset of the text that follows.
	End int
}

// ParseFrontMatter reads each top-level key by itself, so that a stray colon in
// one value, which many files have, costs nothing else.
func ParseFrontMatter(text string) (FrontMatter, error) {
	start, end, after, err := findFences(text)
	if err != nil {
		return FrontMatter{}, err
	}
	head := FrontMatter{Root: &Node{Kind: Object}, End: after}
	for start < end {
		line := firstLine(text[start:end])
		if isBlankOrComment(line) {
			start += len(line)
			continue
		}
		key, ok := keyOf(line)
		if !ok {
			return FrontMatter{}, &SyntaxError{start, "write each setting of the front matter as key: value"}
		}
		if head.Root.Member(key) != nil {
			return FrontMatter{}, &SyntaxError{start, fmt.Sprintf("the key %q is given twice", key)}
		}
		entry := entryAt(text[start:end])
		member, valid := parseEntry(entry, start)
		member.Key, member.KeyStart = key, start
		head.Root.Add(member)
		if !valid {
			head.Loose = append(head.Loose, member)
		}
		start += len(entry)
	}
	return head, nil
}

// findFences returns where the front matter starts and ends, and where the rest of the text starts.
func findFences(text string) (start, end, after int, err error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }
	opening := len(text) - len(strings.TrimLeft(text, " \t\n"))
	first := firstLine(text[opening:])
	if !isFence(first) {
		return 0, 0, 0, &SyntaxError{0, "the file does not start with front matter"}
	}
	start = opening + len(first)
	end = start
	for line := range strings.Lines(text[start:]) {
		if isFence(line) {
			return start, end, end + len(line), nil
		}
		end += len(line)
		if end-start > maxFrontMatterBytes {
			return 0, 0, 0, &SyntaxError{opening, fmt.Sprintf("the front matter does not end within %d KiB", maxFrontMatterBytes>>10)}
		}
	}
	return 0, 0, 0, &SyntaxError{opening, `the front matter has no closing line of "---"`}
}

// firstLine returns the first line of text, with its end.
func firstLine(text string) string {
	if i := strings.IndexByte(text, '\n'); i >= 0 {
		return text[:i+1]
	}
	return text
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// keyOf returns the key of a line that begins a top-level entry.
func keyOf(line string) (string, bool) {
	key, rest, found := strings.Cut(line, ":")
	if !found || rest != "" && !strings.Contains(" \t\n", rest[:1]) {
		return "", false
	}
	key = strings.Trim(strings.TrimRight(key, " "), `"'`)
	return key, key != "" && !strings.ContainsAny(key, " \t#<{[")
}

// entryAt returns the lines of text that belong to its first key.
func entryAt(text string) string {
	end := len(firstLine(text))
	for line := range strings.Lines(text[end:]) {
		if _, ok := keyOf(line); ok {
			break
		}
		end += len(line)
	}
	return text[:end]
}

// parseEntry returns the value of a "key: value" that stands at offset, and whether it is valid YAML.
func parseEntry(entry string, offset int) (value *Node, valid bool) {
	_, written, _ := strings.Cut(entry, ":")
	written = strings.TrimLeft(written, " \t")
	plain := &Node{Kind: String, Start: offset + len(entry) - len(written), Text: strings.TrimSpace(written)}
	if isPlainLine(plain.Text) && written[0] != '\n' {
		return plain, true
	}
	var document yaml.Node
	err := yaml.Unmarshal([]byte(entry), &document)
	if err != nil || len(document.Content) != 1 || len(document.Content[0].Content) != 2 {
		plain.Text = strings.Join(strings.Fields(written), " ")
		return plain, false
	}
	source := yamlSource{slices.Collect(strings.Lines(entry)), offset}
	return source.convert(document.Content[0].Content[1], 0), true
}

// isPlainLine reports whether YAML would give a value back as it is written. Most
// values are of this sort, and the YAML library costs more than all else in loading a file.
func isPlainLine(value string) bool {
	if value == "" || strings.EqualFold(value, "null") {
		return false
	}
	first := value[0] | 0x20
	startsWithLetter := 'a' <= first && first <= 'z'
	return startsWithLetter && !strings.HasSuffix(value, ":") && !strings.Contains(value, ": ") &&
		!strings.Contains(value, " #") && !strings.Contains(value, "\n") && !strings.Contains(value, "\t")
}

// yamlSource is the lines that the YAML library was given, and their offset in the file.
type yamlSource struct {
	lines  []string
	offset int
}

func (s yamlSource) offsetOf(n *yaml.Node) int {
	// The library also ends a line at characters such as U+2028.
	line := min(max(n.Line, 1), len(s.lines)) - 1
	offset := s.offset
	for _, earlier := range s.lines[:line] {
		offset += len(earlier)
	}
	rest := s.lines[line]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
		offset += size
	}
	return offset
}

// convert expands no alias, so the result is no larger than the text.
func (s yamlSource) convert(n *yaml.Node, depth int) *Node {
	node := &Node{Kind: Null, Text: "null", Start: s.offsetOf(n)}
	switch {
	case depth > MaxDepth || n.Tag == "!!null":
	case n.Kind == yaml.ScalarNode:
		node.Kind, node.Text = String, strings.TrimSpace(n.Value)
	case n.Kind == yaml.SequenceNode:
		node.Kind = Array
		for _, item := range n.Content {
			node.Children = append(node.Children, s.convert(item, depth+1))
		}
	case n.Kind == yaml.MappingNode:
		node.Kind = Object
		for pair := range slices.Chunk(n.Content, 2) {
			member := s.convert(pair[1], depth+1)
			member.Key, member.KeyStart = pair[0].Value, s.offsetOf(pair[0])
			node.Add(member)
		}
	}
	return node
}
