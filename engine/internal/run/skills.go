package run

import (
	"strings"

	"github.com/agt/agt/engine/internal/tools/builtin"
	"github.com/agt/agt/resources"
)

const skillsLead = "\n\n<skills>\nA skill holds instructions for one kind of task. When your task fits a description below, " +
	"first read that skill with the tool " + builtin.SkillTool + ", and then follow it.\n"

// addSkills tells the model the name and description of each skill, and pins its SKILL.md.
// The bundled files are not pinned: like any file, one is read when it is asked for, and the journal keeps what it held.
func (in *Instructions) addSkills(skills []*resources.Skill, redact func(string) string) {
	if len(skills) == 0 {
		return
	}
	var list strings.Builder
	for _, skill := range skills {
		in.versions["skill "+skill.Name] = skill.Origin.Version
		list.WriteString("- " + skill.Name + ": " + asListItem(skill.Description) + "\n")
	}
	in.Text += skillsLead + redact(list.String()) + "</skills>"
}

// asListItem keeps a description from passing for another skill's, or for the end of the list.
func asListItem(description string) string {
	description = strings.ReplaceAll(description, "</skills>", "< /skills>")
	return strings.ReplaceAll(description, "\n", "\n  ")
}
