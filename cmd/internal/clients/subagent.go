package clients

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/agt/agt/resources"
)

// Known is what a project has for an imported agent to refer to.
type Known struct {
	Models []string
	// Servers is keyed as [Names] does it.
	Servers map[string]*resources.Server
}

// frontMatter is the head of a Claude Code subagent.
type frontMatter struct {
	Name            string         `yaml:"name"`
	Description     string         `yaml:"description"`
	Model           string         `yaml:"model"`
	Tools           *nameList      `yaml:"tools"`
	DisallowedTools nameList       `yaml:"disallowedTools"`
	MCPServers      nameList       `yaml:"mcpServers"`
	PermissionMode  string         `yaml:"permissionMode"`
	MaxTurns        int            `yaml:"maxTurns"`
	Other           map[string]any `yaml:",inline"`
}

// nameList is a YAML list, or names with commas between them. A server that is
// defined in place counts as its name.
type nameList []string

func (l *nameList) UnmarshalYAML(n *yaml.Node) error {
	switch n.Kind {
	case yaml.ScalarNode:
		depth := 0 // as in Bash(git diff, git log)
		*l = append(*l, strings.FieldsFunc(n.Value, func(r rune) bool {
			depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
			return depth == 0 && (r == ',' || r == ' ' || r == '\n')
		})...)
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i+1].Value != "false" {
				*l = append(*l, n.Content[i].Value)
			}
		}
	case yaml.SequenceNode:
		for _, item := range n.Content {
			_ = l.UnmarshalYAML(item) // it never fails
		}
	}
	return nil
}

// Subagent converts a Claude Code subagent, which people know as file. The
// agent is read-only unless the file names tools that do more, and asks before
// each call of those.
func Subagent(file string, data []byte, known Known) Resource {
	r := Resource{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), From: file}
	fail := func(message string) Resource {
		r.Problems = resources.Diagnostics{(&document{file: file}).errorAt(0, message, "")}
		return r
	}
	head, prompt, err := splitSubagent(data)
	if err != nil {
		return fail(err.Error())
	}
	a := agentDraft{known: known}
	given := cmp.Or(head.Name, r.Name)
	if r.Name = resourceName(given); r.Name != given {
		a.note("renamed from %q", given)
	}
	a.grant(head)
	converted, err := resources.EditTOML(nil, a.edits(r.Name, head, prompt)...)
	if err != nil {
		return fail(err.Error())
	}
	agent, diags := resources.ParseAgent(resources.Source{Data: converted})
	for _, d := range diags {
		if d.Severity == resources.SeverityError {
			return fail(d.Message)
		}
	}
	r.Data, r.Version, r.Notes = converted, agent.Origin.Version, a.notes
	return r
}

// MarkdownFiles returns the Markdown files in and below a folder, or else path itself.
func MarkdownFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // reading it says what is wrong
	}
	files, err := doublestar.Glob(os.DirFS(path), "**/*.md", doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	for i, file := range files {
		files[i] = filepath.Join(path, file)
	}
	slices.Sort(files)
	return files, err
}

// IsSubagent reports whether a Markdown file starts with front matter.
func IsSubagent(data []byte) bool {
	text, err := resources.DecodeText(data)
	return err != nil || strings.HasPrefix(strings.TrimSpace(text), "---") // Subagent reports the error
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
	if yaml.Unmarshal([]byte(strings.Join(lines[:end], "\n")), &head) != nil {
		// Claude Code writes descriptions with colons in them and no quotes around them.
		for i, line := range lines[:end] {
			if value, ok := strings.CutPrefix(line, "description: "); ok && !strings.ContainsAny(value[:min(1, len(value))], `"'|>`) {
				lines[i] = "description: " + strconv.Quote(strings.ReplaceAll(value, `\n`, "\n"))
			}
		}
		head = frontMatter{}
		if err := yaml.Unmarshal([]byte(strings.Join(lines[:end], "\n")), &head); err != nil {
			return head, "", fmt.Errorf("invalid front matter: %s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
		}
	}
	return head, strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}
