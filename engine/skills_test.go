package engine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

const pdfSkill = "---\nname: pdf\ndescription: Reads PDFs.\n---\nLook closely.\n"

// withSkill gives the agent these tools and the skill pdf, whose files the test writes.
func withSkill(t *testing.T, m model.Model, tools string) fixture {
	f := newFixture(t, m, "")
	f.write(".ctx/agents/tester.toml", "[agent]\nname = 'tester'\nskills = ['pdf']\ntools = ["+tools+"]\n"+
		"[agent.permissions]\nallow = ['read_only', 'workspace_write']\n")
	return f
}

func (f fixture) callAsTester(tool, arguments string) (string, error) {
	f.t.Helper()
	f.Reload()
	box, err := f.Tools().Open(f.t.Context(), "tester", allowWrites().CallOptions)
	must(f.t, err)
	defer box.Close()
	result, err := box.Call(f.t.Context(), tool, json.RawMessage(arguments))
	return result.Text, err
}

func TestRunIsPinnedToItsSkills(t *testing.T) {
	f := withSkill(t, enginetest.Script(enginetest.Call("workspace.create", `{"path":"a","text":"a"}`), enginetest.Say("done")), "'workspace.create'")
	f.write(".ctx/skills/pdf/SKILL.md", pdfSkill)
	f.Reload()
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park"}})
	wantStop(t, run, "waiting", "approval")

	f.write(".ctx/skills/pdf/SKILL.md", pdfSkill+"And twice.\n")
	f.Reload()
	_, err := f.Runs().Resume(t.Context(), run.ID, allowWrites())
	if resources.CodeOf(err) != resources.CodeChanged || !strings.Contains(err.Error(), "skill pdf") {
		t.Fatalf("resumed under another skill: %v", err)
	}
	f.write(".ctx/skills/pdf/SKILL.md", pdfSkill)
	f.write(".ctx/skills/pdf/new.md", "A new file.")
	f.Reload()
	run, err = f.Runs().Resume(t.Context(), run.ID, allowWrites())
	must(t, err)
	wantStop(t, run, "completed", "")
}

func TestFileToolsLeaveListedSkillsAlone(t *testing.T) {
	f := withSkill(t, nil, "'workspace.create'")
	f.write(".claude/skills/pdf/SKILL.md", pdfSkill)
	for file, writable := range map[string]bool{
		".claude/skills/pdf/more.md":    false,
		".agents/skills/pdf/SKILL.md":   false,
		".claude/skills/other/SKILL.md": true,
	} {
		_, err := f.callAsTester("workspace.create", fmt.Sprintf(`{"path":%q,"text":"x"}`, file))
		if (err == nil) != writable {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestGlobalSkill(t *testing.T) {
	f := withSkill(t, nil, "")
	global := fixture{t: t, dir: f.Snapshot().Project.GlobalDir}
	global.write("skills/pdf/SKILL.md", pdfSkill)
	global.write("skills/pdf/forms.md", "Fill them.")
	if text, err := f.callAsTester("skill.read", `{"name":"pdf","path":"forms.md"}`); text != "Fill them." {
		t.Errorf("read %q: %v", text, err)
	}

	f.write(".agents/skills/pdf/SKILL.md", strings.Replace(pdfSkill, "closely", "here", 1))
	if text, err := f.callAsTester("skill.read", `{"name":"pdf"}`); text != "Look here.\n" {
		t.Errorf("read %q: %v", text, err)
	}
	if problems := f.Resources().Validate(); problems.HasErrors() || !strings.Contains(problems.Error(), "this replaces the skill at") {
		t.Errorf("want a warning, got: %v", problems)
	}
	f.write(".agents/skills/pdf/SKILL.md", strings.Replace(pdfSkill, "name:", "override: true\nname:", 1))
	if problems := f.Reload().Diagnostics; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestSkillsObeyThePathRules(t *testing.T) {
	outside := fixture{t: t, dir: t.TempDir()}
	outside.write("SKILL.md", pdfSkill)
	for target, want := range map[string]string{
		"../../shared/pdf":    "",
		"../../private/pdf":   "git ignores it",
		"../../.ctx/data/pdf": "agt's or git's own data",
		outside.dir:           "leads outside the project",
	} {
		f := withSkill(t, nil, "")
		f.write(".gitignore", "private\n")
		for _, dir := range []string{"shared", "private", ".ctx/data"} {
			f.write(dir+"/pdf/SKILL.md", pdfSkill)
			f.write(dir+"/pdf/forms.md", "Fill them.")
		}
		must(t, os.MkdirAll(filepath.Join(f.dir, ".claude/skills"), 0o755))
		if err := os.Symlink(target, filepath.Join(f.dir, ".claude/skills/pdf")); err != nil {
			t.Skip(err)
		}
		problems := f.Reload().Diagnostics
		if problems.HasErrors() != (want != "") || !strings.Contains(problems.Error(), want) {
			t.Errorf("a link to %s: want %q, got: %v", target, want, problems)
		}
		if want != "" {
			continue
		}
		if text, err := f.callAsTester("skill.read", `{"name":"pdf","path":"forms.md"}`); text != "Fill them." {
			t.Errorf("read %q: %v", text, err)
		}
	}
}

func TestProjectToolKeepsItsNameAndIsNotGivenWithSkills(t *testing.T) {
	f := withSkill(t, nil, "")
	f.write(".ctx/skills/pdf/SKILL.md", pdfSkill)
	f.write(".ctx/tools/own.toml", "[tool]\nname = 'skill.read'\nimplementation = 'builtin.scoped_file_read'\n")
	if problems := f.Reload().Diagnostics; problems.HasErrors() || !strings.Contains(problems.Error(), "does not get the built-in tool") {
		t.Errorf("want a warning, got: %v", problems)
	}
	if tools, err := f.Tools().List("tester"); err != nil || len(tools) > 0 {
		t.Error(tools, err)
	}
}
