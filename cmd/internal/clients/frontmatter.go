package clients

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/agt/agt/resources"
)

const (
	maxFrontMatterBytes = 128 << 10
	maxListedNames      = 1000
)

// frontMatter is the head of a Claude Code subagent.
type frontMatter struct {
	Name, Description, Model, PermissionMode string
	// Tools is nil if the key is missing or has no value.
	Tools                       []string
	DisallowedTools, MCPServers []string
	Skills                      []string
	MaxTurns                    int
	// Other holds the keys that agt has no use for.
	Other []string
}

func splitSubagent(data []byte) (head frontMatter, prompt string, err error) {
	text, err := resources.DecodeText(data)
	if err != nil {
		return head, "", err
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := 1 + slices.IndexFunc(lines[1:], isFence)
	if !isFence(lines[0]) || end == 0 {
		return head, "", errors.New("a subagent starts with front matter between two lines of ---")
	}
	if len(strings.Join(lines[:end], "\n")) > maxFrontMatterBytes {
		return head, "", fmt.Errorf("the front matter is larger than the limit of %d KiB", maxFrontMatterBytes>>10)
	}
	head, err = parseFrontMatter(lines[:end])
	if err != nil {
		head, err = parseFrontMatter(quoteProse(lines[:end]))
	}
	if err != nil {
		message := strings.Fields(strings.TrimPrefix(err.Error(), "yaml: "))
		return head, "", fmt.Errorf("invalid front matter: %s", strings.Join(message, " "))
	}
	return head, strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}

// quoteProse quotes the values that Claude Code takes as plain text, with colons and brackets in them.
func quoteProse(lines []string) []string {
	quoted := slices.Clone(lines)
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		if (key == "description" || key == "argument-hint") && strings.IndexAny(value, `"'|>`) != 0 {
			quoted[i] = key + ": " + strconv.Quote(strings.ReplaceAll(value, `\n`, "\n"))
		}
	}
	return quoted
}

// parseFrontMatter walks the YAML itself. The library's decoder compares every key with every other,
// and expands aliases. The parser of skills would not do either: it takes invalid YAML as plain text
// and an alias as no value, and here that could drop a limit on the tools.
func parseFrontMatter(lines []string) (head frontMatter, err error) {
	var document yaml.Node
	err = yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &document)
	if err != nil || len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return head, err
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return head, fmt.Errorf("line %d: write each setting as key: value", root.Line)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0]
		if seen[key.Value] {
			return head, fmt.Errorf("line %d: %s is given twice", key.Line, key.Value)
		}
		seen[key.Value] = true
		if err := head.set(key.Value, cmp.Or(pair[1].Alias, pair[1])); err != nil {
			return head, fmt.Errorf("line %d: %s %w", key.Line, key.Value, err)
		}
	}
	return head, nil
}

func (head *frontMatter) set(key string, value *yaml.Node) (err error) {
	if value.Tag == "!!null" {
		return nil
	}
	switch key {
	case "name":
		head.Name, err = scalar(value)
	case "description":
		head.Description, err = scalar(value)
	case "model":
		head.Model, err = scalar(value)
	case "permissionMode":
		head.PermissionMode, err = scalar(value)
	case "tools":
		head.Tools, err = appendNames([]string{}, value)
	case "disallowedTools":
		head.DisallowedTools, err = appendNames(nil, value)
	case "mcpServers":
		head.MCPServers, err = appendNames(nil, value)
	case "skills":
		head.Skills, err = appendNames(nil, value)
	case "maxTurns":
		if head.MaxTurns, err = strconv.Atoi(value.Value); err != nil {
			return errors.New("must be a whole number")
		}
	case "<<": // it could hide a limit on the tools
		return errors.New("is not supported: write the keys out")
	default:
		head.Other = append(head.Other, key)
	}
	return err
}

func scalar(n *yaml.Node) (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", errors.New("must be text")
	}
	return n.Value, nil
}

// appendNames reads a YAML list, or names with commas between them. A server
// that is defined in place counts as its name.
func appendNames(names []string, n *yaml.Node) (_ []string, err error) {
	switch n.Kind {
	case yaml.ScalarNode:
		depth := 0 // as in Bash(git diff, git log)
		names = append(names, strings.FieldsFunc(n.Value, func(r rune) bool {
			depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			return depth == 0 && (r == ',' || r == ' ' || r == '\n')
		})...)
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[1].Value != "false" {
				names = append(names, pair[0].Value)
			}
		}
	case yaml.SequenceNode:
		for _, item := range n.Content {
			if names, err = appendNames(names, item); err != nil {
				return nil, err
			}
		}
	default:
		return nil, errors.New("has an alias inside a list: write the names out")
	}
	if len(names) > maxListedNames {
		return nil, fmt.Errorf("has more than %d names", maxListedNames)
	}
	return names, nil
}
