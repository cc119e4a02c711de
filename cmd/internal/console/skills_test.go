package console_test

import (
	"strings"
	"testing"
)

func TestASkillIsWrittenReadAndGivenToAnAgent(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	const file = ".ctx/skills/release-notes/SKILL.md"
	b.visit(s, "/resources/new/skill")
	b.fill("name", "release-notes")
	b.fill("text", "---\ndescription: Writes release notes.\nallowed-tools: Bash\n---\nFollow references/style.md. "+markup+"\n")
	b.click("Save")
	b.see("#about", "No agent has it yet")
	s.expectIn(file, "name: release-notes\n")

	s.write(".ctx/skills/release-notes/references/style.md", "One line for each change.\n")
	s.replace(file, "name: release-notes", "name: other")
	b.see("#verdict .warning", "other")
	b.click("references/style.md")
	b.see(".document", "One line for each change.")

	b.visit(s, researcherPage)
	b.check("[name=skills][value=release-notes]")
	b.click("Save")
	b.see(".notice", "Saved")
	b.visit(s, "/resources/skill/release-notes")
	b.see("#about li", "agent/researcher")
	b.look("skill")
}

func TestTheFormManagesSkillsDelegationAndMemory(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.write(".agents/skills/triage/SKILL.md", "---\nname: triage\ndescription: Sorts issues.\n---\nSort them.\n")
	s.addAgent("clerk", "")
	b.visit(s, researcherPage)
	for _, control := range []string{
		"[name=skills][value=triage]", "[name=delegates][value=clerk]", `[name=tools][value="agent.invoke"]`,
		"[name=agent_delegate][value=allow]", "#memory-settings summary", "[name=memory]",
	} {
		b.check(control)
	}
	b.fill("memory_days", "30")
	b.click("Save")
	b.see("#memory", "for 30 days")
	s.expectIn(researcherFile, `skills = ["triage"]`, `allow = ["clerk"]`, "enabled = true", "retention_days = 30")
	b.look("agent-settings")

	before := s.read(researcherFile)
	b.fill("description", "Another")
	b.click("Save")
	b.until(`!editor.dataset.edited && editor.elements.description.defaultValue === "Another"`)
	_, want, _ := strings.Cut(before, "\ntools")
	s.expectIn(researcherFile, want)

	for _, control := range []string{"[name=skills]", "[name=delegates]", `[name=tools][value="agent.invoke"]`, "[name=memory]"} {
		b.check(control)
	}
	b.click("Save")
	b.until(`!document.getElementById("memory")`)
	if saved := s.read(researcherFile); strings.Contains(saved, "triage") || strings.Contains(saved, "delegation") || !strings.Contains(saved, "enabled = false") {
		t.Errorf("saved:\n%s", saved)
	}
}
