package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agt/agt/resources"
)

// Known is what a project has for an imported agent to refer to.
type Known struct {
	Models, Skills []string
	// Servers is keyed as [Names] does it.
	Servers map[string]*resources.Server
}

const maxSubagentBytes = 1 << 20

// Subagent converts a Claude Code subagent, which people know as file. The
// agent is read-only unless the file names tools that do more, and asks before
// each call of those.
func Subagent(file string, data []byte, known Known) Resource {
	r := Resource{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), From: file}
	fail := func(message string) Resource {
		r.Problems = problemIn(file, message)
		return r
	}
	if len(data) > maxSubagentBytes {
		return fail(fmt.Sprintf("the file is larger than the limit of %d MiB", maxSubagentBytes>>20))
	}
	head, prompt, err := splitSubagent(data)
	if err != nil {
		return fail(err.Error())
	}
	a := agentDraft{known: known}
	if IsSkill(file) {
		r.Name = filepath.Base(filepath.Dir(file))
		a.note("this is a skill, not a subagent: only its text became the agent's prompt, without the files beside it")
	}
	a.noteTemplates(prompt)
	given := cmp.Or(head.Name, r.Name)
	if r.Name = resources.NameFrom(given); r.Name != given {
		a.note("renamed from %q", given)
	}
	a.grant(head)
	a.keepSkills(head.Skills)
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
	text, err := resources.DecodeText(data[:min(len(data), maxSubagentBytes)])
	return err != nil || strings.HasPrefix(strings.TrimSpace(text), "---") // Subagent reports the error
}

// IsSkill reports whether a file is a skill, whose front matter looks like a subagent's.
func IsSkill(file string) bool {
	return strings.EqualFold(filepath.Base(file), "SKILL.md")
}
