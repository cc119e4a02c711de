package console

import (
	"path"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

const maxBundledShown = 50

// skillFacts is what a skill has beside its text.
type skillFacts struct {
	AllowedTools string
	Files        []linkedText
	// More counts the files that are left out.
	More int
}

// factsOfSkill returns nil for a skill that is not valid.
func factsOfSkill(skill *resources.Skill, file engine.ResourceText) *skillFacts {
	if skill == nil {
		return nil
	}
	facts := &skillFacts{AllowedTools: skill.AllowedTools, More: max(0, len(skill.Files)-maxBundledShown)}
	for _, name := range skill.Files[:len(skill.Files)-facts.More] {
		link := linkedText{Text: name}
		// The console opens no file outside the project.
		if file.Layer != resources.LayerGlobal {
			link.Address = documentLink(path.Join(path.Dir(file.File), name), "", "")
		}
		facts.Files = append(facts.Files, link)
	}
	return facts
}

// withFrontMatter adds a key to a skill's front matter, unless it is there already.
// The key comes last, so that diagnostics about the other keys keep their line numbers.
func withFrontMatter(text, key, value string) string {
	head, body, found := strings.Cut(text, "\n---")
	if !found || !strings.HasPrefix(head, "---") || strings.Contains(head, "\n"+key+":") {
		return text
	}
	return head + "\n" + key + ": " + value + "\n---" + body
}
