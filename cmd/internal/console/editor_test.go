package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const researcherPage = "/resources/agent/researcher"

// reloadPage returns once the page has been loaded again.
func (b browser) reloadPage() {
	b.t.Helper()
	b.until(`window.before = true`)
	b.do(chromedp.Reload())
	b.until(`!window.before`)
}

func (s *site) expectIn(file string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if got := s.read(file); !strings.Contains(got, text) {
			s.t.Errorf("%s lacks %q:\n%s", file, text, got)
		}
	}
}

func (s *site) isTrusted(id string) bool {
	trusted, _, _ := strings.Cut(s.run("agt", "trust", "list", "--json"), `"untrusted"`)
	return strings.Contains(trusted, `"`+id+`"`)
}

func TestTypingIsNeverLost(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.fill("prompt", "Answer in one line.")
	b.check(`[name=tools][value="workspace.read"]`)

	b.click("Edit as text")
	b.see("[name=text]", "Answer in one line.")
	b.see("[name=text]", `"workspace.read"`)
	b.reloadPage()
	b.see("[name=text]", "Answer in one line.")
	b.until(`(editor.elements.text.value += "# Typed as text.\n", editor.elements.text.dispatchEvent(new Event("input", {bubbles: true})))`)

	// The list leads to the form, and the typing comes back as the text that it was.
	b.click("Resources")
	b.click("researcher")
	b.see("[name=text]", "# Typed as text.")
	b.click("Edit as form")
	b.fill("description", "Typed in the form")

	// Back, then Save.
	b.click("History")
	b.see("#history", "Add the researcher")
	b.back()
	b.see("[name=description]", "Typed in the form")
	b.see("#verdict", "Valid.")
	b.look("draft")
	b.click("Save")
	b.see(".notice", "Saved")
	s.expectIn(researcherFile, "Answer in one line.", `"workspace.read"`, "# Typed as text.", "Typed in the form")

	// What has been saved is no draft.
	s.replace(researcherFile, "Typed in the form", "Typed elsewhere")
	b.reloadPage()
	b.see("[name=description]", "Typed elsewhere")
	b.until(`document.getElementById("draft").hidden`)

	// Typing that has come back outlasts an edit on disk, and a probe.
	s.run("agt", "mcp", "create", "notes", "--", "mcptest")
	b.visit(s, "/resources/mcp/notes")
	b.fill("text", `{"command": "mcptest", "args": ["-faults"]}`)
	b.click("Probe")
	b.see("#tool-echo", "echo")
	b.see("[name=text]", "-faults")
	s.replace(".ctx/mcps/default/notes/mcp.json", "{", "{ ")
	b.see("#verdict", "changed on disk")
	b.see("[name=text]", "-faults")
	b.until(`!JSON.stringify(localStorage).includes("faults")`)
}

func TestOverwritingShowsTheWideningAndKeepsACopy(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	b.visit(s, researcherPage)
	b.fill("prompt", "Answer in one line.")
	s.replace(researcherFile, `, "workspace.patch"`, "")
	newer := s.read(researcherFile)
	b.see("#verdict .authority", "workspace.patch")
	b.see("#newer .added", "workspace.patch")
	b.look("overwrite")

	// Enter in a field saves, and so is refused. It does not overwrite.
	b.until(`document.querySelector("[name=overwrite]:enabled")`)
	b.focus("[name=description]")
	b.until(`window.before = true`)
	b.do(chromedp.KeyEvent("\r"))
	b.until(`!window.before`)
	b.see("#verdict", "Not saved")
	if s.read(researcherFile) != newer {
		t.Fatal("the newer file was overwritten")
	}

	b.click("Overwrite the newer file")
	b.see(".notice", "Authority widened")
	s.expectIn(researcherFile, "Answer in one line.", "workspace.patch")
	s.run("agt", "restore", "agent/researcher", "--from", "trash")
	if got := s.read(researcherFile); got != newer {
		t.Errorf("the trash held:\n%s", got)
	}
}

func TestRefusalsAreInViewAndHaveAWayOn(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	text := s.read(researcherFile) + strings.Repeat("# A long file.\n", 150)
	b.visit(s, researcherPage+"?view=text")
	b.fill("text", text+"oops")
	b.click("Save")
	b.see("#refusal", "Not saved")
	b.until(`scrollY === 0 && document.querySelector("#verdict .error").getBoundingClientRect().bottom <= innerHeight`)
	b.fill("text", text)
	b.see("#verdict", "Valid.")
	b.until(`!document.getElementById("refusal")`)

	s.must(os.Remove(filepath.Join(s.dir, researcherFile)))
	b.see("#verdict", "has been deleted")
	b.until(`window.missing && !missing.checkVisibility()`)
	b.reloadPage()
	b.click("Create it again")
	b.see(".notice", "Saved")
	if got := s.read(researcherFile); got != text {
		t.Errorf("created:\n%s", got)
	}

	const binding = ".ctx/tools/handbook-get.toml"
	b.visit(s, "/resources/tool/handbook.get")
	b.click("Delete")
	b.see(`#users a[href="`+researcherPage+`"]`, "agent/researcher")
	s.replace(researcherFile, "max_turns = 6", "max_turns = 7")
	b.click("Delete it and 1 other")
	b.see(".problem", "Nothing was deleted")
	b.see(".diff", "max_turns = 7")
	b.look("delete")
	b.click("Delete it and 1 other")
	b.see(".notice", "Deleted agent/researcher")
	if s.read(binding)+s.read(researcherFile) != "" {
		t.Error("the files are still there")
	}
	b.click("Undo")
	b.see(".notice", "Restored agent/researcher")
	s.expectIn(binding, "handbook.get")
	s.expectIn(researcherFile, "max_turns = 7")
}

func TestANewResourceIsNamedOnce(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	for kind, text := range map[string]string{
		"tool":     "[tool]\nname = 'weekly'\nimplementation = 'builtin.scoped_file_read'\n[config]\nroot = 'handbook'\n",
		"schedule": "[schedule]\nname = 'weekly'\nagent = 'researcher'\ninput = 'What changed?'\ncron = '0 3 29 2 *'\n",
	} {
		b.visit(s, "/resources/new/"+kind)
		b.until(`!document.querySelector("[name=name]")`)
		b.fill("text", text)
		b.click("Save")
		b.see(".notice", "Saved "+kind+"/weekly")
	}

	b.visit(s, "/resources/new/mcp")
	b.fill("name", "team/jotter")
	b.fill("text", `{"mcpServers": {"notes": {"command": "mcptest"}}}`)
	b.click("Save")
	b.see(".notice", "Saved mcp/team/jotter")
	s.expectIn(".ctx/mcps/team/jotter/mcp.json", `"jotter"`)

	b.visit(s, "/resources/new/agent")
	b.fill("name", "clerk")
	b.fill("prompt", "Count it.")
	b.click("Edit as text")
	b.see("[name=text]", `name = "clerk"`)
	b.click("Edit as form")
	b.fill("name", "teller")
	b.look("new-agent")
	b.click("Save")
	b.see(".notice", "Saved agent/teller")
	s.expectIn(".ctx/agents/teller.toml", `name = "teller"`, "Count it.")
}

func TestTheTrueResultIsShownBeforeTheWrite(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.check(`[name=tools][value="workspace.patch"]`)
	b.check(`[name=workspace_write][value=allow]`)
	b.see("#verdict .note", "still wait for approval, because the host asks for workspace_write")

	s.run("agt", "mcp", "create", "notes", "--", "mcptest")
	s.run("agt", "agent", "create", "roamer", "--global", "--prompt", "Roam.")
	b.visit(s, "/resources/agent/roamer")
	b.check(`[name=mcps][value=notes]`)
	b.see("#verdict .warning", "roamer is invalid in any project that lacks it")
	b.visit(s, "/resources/mcp/notes")
	b.until(`[...document.querySelector("select[name=agent]").options].map(o => o.value).join() === "researcher"`)
}

func TestWhatTheFileAllowsIsToldApartFromWhatTheHostDoes(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	b.visit(s, researcherPage)
	b.check(`[name=workspace_write][value=allow]`)
	b.see("#verdict .note", "still wait for approval, because the host asks for workspace_write")
	b.see("#by-file + .authority", "no longer needs approval to call workspace.patch")
}

func TestTheFormManagesTheSandbox(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.visit(s, researcherPage)
	b.check(`[name=tools][value=shell]`)
	b.check(`[name=workspace_write][value=ask]`)
	b.click("Sandbox")
	b.fill("sandbox_write", "/etc")
	b.see("#verdict .error", "outside the project")
	b.fill("sandbox_write", "handbook\nbuild")
	b.fill("sandbox_env", "GOFLAGS")
	b.see("#verdict .authority", "shell")
	b.click("Save")
	b.see("#sandboxes", "writes handbook, build, gets $GOFLAGS and reaches no host")
	b.look("sandbox")

	b.fill("sandbox_write", "build")
	b.click("Save")
	b.see("#sandboxes", "writes build, gets")
	s.expectIn(researcherFile, "[agent.sandbox]", `write = ["build"]`)
}

func TestTrustIsShownAndGivenOnlyOnPurpose(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	const serverFile = ".ctx/mcps/default/notes/mcp.json"
	s.write(serverFile, `{"mcpServers": {"notes": {"command": "mcptest", "cwd": "${project}"}}}`)
	s.replace(researcherFile, "[prompt]", "[agent.permissions]\nallow = ['read_only', 'workspace_write']\n\n[prompt]")

	b.visit(s, researcherPage+"?view=text")
	b.see("#untrusted", "agent/researcher is not trusted")
	b.click("Save")
	b.see(".notice", "Nothing had changed")
	b.fill("text", s.read(researcherFile)+"# Looked at.\n")
	b.click("Save")
	b.see(".notice", "Saved")
	if s.isTrusted("agent/researcher") {
		t.Error("a save trusted the agent")
	}

	b.visit(s, "/resources/mcp/notes")
	b.see("#untrusted", "mcptest")
	b.look("untrusted")
	b.click("Save and probe")
	b.see(".notice", "was not started")
	b.click("Trust it")
	b.click("Probe")
	b.see("#tool-echo", "echo")

	// What was trusted stays so through one's own edit.
	b.fill("text", `{"mcpServers": {"notes": {"command": "mcptest", "cwd": "${project}", "args": ["-faults"]}}}`)
	b.click("Save")
	b.see(".notice", "Saved")
	if !s.isTrusted("mcp/notes") {
		t.Error("the edit took the trust away")
	}
	b.visit(s, "/trust?show=trusted")
	b.look("trusted")
	b.check(`[value="mcp/notes"]:enabled`)
	b.see(".notice", "Revoked")

	b.visit(s, "/trust")
	s.replace(serverFile, "-faults", "-other")
	b.click("Trust")
	b.see(".notice", "mcp/notes has changed since you saw it")
	if s.isTrusted("mcp/notes") || !s.isTrusted("agent/researcher") {
		t.Errorf("trust is:\n%s", s.run("agt", "trust", "list"))
	}
}
