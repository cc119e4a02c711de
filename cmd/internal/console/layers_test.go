package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	upstream  = "../team-agents/"
	layerLead = ".ctx/layers/review/agents/lead.toml"
)

// addUpstream makes a repository of the team example's layer, beside the project.
func (s *site) addUpstream() {
	s.must(os.CopyFS(filepath.Join(s.dir, upstream), os.DirFS("../../../examples/team/.ctx/layers/review")))
	s.must(os.Remove(filepath.Join(s.dir, upstream, "layer.lock")))
	s.run("git", "-C", upstream, "init", "-q", "-b", "main")
	s.commitUpstream()
}

func (s *site) commitUpstream() string {
	s.run("git", "-C", upstream, "add", "-A")
	s.run("git", "-C", upstream, "commit", "-qm", "Change the agents")
	return strings.TrimSpace(s.run("git", "-C", upstream, "rev-parse", "HEAD"))
}

func TestALayerChangesOnlyAsItWasShown(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.addUpstream()
	b.visit(s, "/resources/new/layer")
	b.fill("name", "review")
	b.fill("url", "../nowhere")
	b.click("Review")
	b.see(".problem", "nowhere")
	b.reloadPage()
	b.see("[name=url]", "nowhere")
	b.fill("url", upstream)
	b.click("Review")
	b.see("#proposal .authority", "workspace.read")
	b.look("layer-new")
	if s.read(layerLead) != "" {
		t.Fatal("the layer was written before it was accepted")
	}
	b.click("Add the layer")
	b.see("#members", "skill/change-review")
	b.see("#layer .note", "not trusted")
	b.look("layer")
	b.click("Check for an update")
	b.see(".notice", "is up to date")
	s.run("agt", "commit", "-m", "Use the shared agents")

	s.replace(upstream+"agents/lead.toml", `"workspace.read"`, `"workspace.read", "git.diff"`)
	s.commitUpstream()
	b.click("Check for an update")
	b.see("#proposal .authority", "git.diff")
	s.replace(upstream+"agents/lead.toml", `"git.diff"`, `"git.diff", "git.status"`)
	newest := s.commitUpstream()
	b.click("Update")
	b.see(".problem", "no longer the change that you saw")
	b.see("#proposal .authority", "git.status")
	b.look("layer-update")
	if strings.Contains(s.read(layerLead), "git.") {
		t.Fatal("a commit that was not shown was taken")
	}
	b.click("Update")
	b.see(".notice", "Updated layer review")
	s.expectIn(".ctx/layers/review/layer.lock", newest)

	b.click("Changes")
	b.see(`[id="change-agent/lead"]`, "part of layer/review")
	b.look("layer-changes")
	b.click("Discard")
	b.see("#changes", "Every resource is as committed")

	s.addAgent("writer", "skills = ['change-review']")
	b.visit(s, "/delete/resources/layer/review")
	b.see("#proposal .diagnostics", "writer.toml")
	b.look("layer-delete")
	b.click("Delete it anyway")
	b.see(".notice", "Deleted layer/review")
	if s.read(layerLead) != "" {
		t.Error("the layer is still there")
	}
	b.click("Undo")
	b.see("#members", "agent/lead")
}

func TestALayersResourcesAreReadOnlyAndCanBeOverridden(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.addUpstream()
	s.write(upstream+"mcps/default/notes/mcp.json", `{"mcpServers": {"notes": {"command": "sh", "args": ["${layer}/notes.sh"], "cwd": "${project}"}}}`)
	s.write(upstream+"notes.sh", "exec mcptest\n")
	s.write(upstream+"agents/guide.lua", "agent = { description = 'Guides', tools = { 'search' } }\nfunction agent.resolve() return { system = '.' } end\n")
	s.commitUpstream()
	s.run("agt", "layer", "add", "review", upstream)

	b.visit(s, "/resources/agent/lead")
	b.see("#read-only pre", "You lead the review")
	b.until(`!document.querySelector("textarea, .danger")`)
	b.look("layer-agent")

	for _, resource := range []struct{ id, file, has string }{
		{"mcp/notes", ".ctx/mcps/default/notes/mcp.json", "${layer}/layers/review/notes.sh"},
		{"skill/change-review", ".ctx/skills/change-review/SKILL.md", "override: true"},
		{"profile/guide", ".ctx/agents/guide.lua", "override = true"},
	} {
		b.visit(s, "/resources/"+resource.id)
		b.click("Override it here")
		b.see("#verdict", "Valid.")
		b.click("Save")
		b.see(".notice", "Saved "+resource.id)
		s.expectIn(resource.file, resource.has)
	}

	b.visit(s, "/resources/mcp/notes")
	b.until(`(e => e && (e.value = "lead") && e.selectedIndex >= 0)(document.querySelector("select[name=agent]"))`)
	b.click("Attach")
	b.see("#verdict .authority", "notes")
	b.look("override")
	b.click("Save")
	b.see(".notice", "Saved agent/lead")
	s.expectIn(".ctx/agents/lead.toml", "override = true", `mcps = ["notes"]`)
	if s.isTrusted("agent/lead") || s.isTrusted("mcp/notes") {
		t.Error("a copy of what was not trusted became trusted")
	}
	s.run("agt", "validate")
}
