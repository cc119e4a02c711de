package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// shellWords splits a command line as a shell would, for the quoting that our examples use.
func shellWords(line string) (words []string) {
	for _, match := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`).FindAllString(line, -1) {
		words = append(words, regexp.MustCompile(`'([^']*)'|"([^"]*)"`).ReplaceAllString(match, "$1$2"))
	}
	return words
}

// agtArgs returns the arguments of the agt command in a shell line, if there is one.
func agtArgs(line string) (args []string, found bool) {
	for _, word := range shellWords(line) {
		switch {
		case !found:
			found = word == "agt"
		case strings.ContainsAny(word[:min(1, len(word))], "|<>#&;"):
			return args, true
		default:
			args = append(args, word)
		}
	}
	return args, found
}

func TestOnlyTheNamedCommandIsModelled(t *testing.T) {
	for line, want := range map[string]string{
		"agent run list":      "agent run",
		"search agent":        "search",
		"-C agent --json get": "get",
		"mcp category --bad":  "mcp category create,mcp category list,mcp category delete",
	} {
		var modelled []string
		for _, leaf := range newParser(new(commands), strings.Fields(line)...).Model.Leaves(false) {
			modelled = append(modelled, leaf.Path())
		}
		if got := strings.Join(modelled, ","); got != want {
			t.Errorf("%s: modelled %s, want %s", line, got, want)
		}
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*kong.Node)
	visit = func(parent *kong.Node) {
		for _, node := range parent.Children {
			visit(node)
			examples := node.Tag.GetAll("example")
			if len(examples) == 0 && !node.Hidden {
				t.Errorf("%s has no example", node.FullPath())
			}
			for _, example := range examples {
				args, _ := agtArgs(example)
				parsed, err := kong.Trace(newParser(new(commands), args...), args)
				if err != nil || parsed.Error != nil || !strings.HasPrefix(parsed.Command(), node.Path()) {
					t.Errorf("%s: the example %q is not a use of it: %v %v", node.FullPath(), example, err, parsed.Error)
				}
			}
		}
	}
	visit(newParser(new(commands)).Model.Node)
}
