package builtin

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/tool"
)

func (p *project) holds(name, want string) {
	p.t.Helper()
	if data, err := os.ReadFile(p.path(name)); err != nil || string(data) != want {
		p.t.Errorf("%s holds %q, %v; want %q", name, data, err, want)
	}
}

func (p *project) lacks(name string) {
	p.t.Helper()
	if _, err := os.Lstat(p.path(name)); err == nil {
		p.t.Errorf("%s exists", name)
	}
}

func (p *project) previewOf(name string, arguments args) tool.Preview {
	p.t.Helper()
	t, call := p.prepare(name, arguments)
	preview, err := t.Preview(context.Background(), call)
	must(p.t, err)
	return preview
}

func keptPath(text string) string { return kept.IDOf([]byte(text)).Path() }

func TestWriteReplacesOnlyWhatWasSeen(t *testing.T) {
	p := newProject(t, map[string]string{"f": "1\n2\n3\n"})
	write := args{"path": "f", "text": "new\n"}
	p.refuses("workspace.write", write, "conflict", "has not read it")
	p.text("workspace.patch", args{"path": "f", "old_text": "1", "new_text": "one"})
	p.refuses("workspace.write", write, "conflict", "has not read it")
	p.text("workspace.read", args{"path": "f"})
	p.write("f", "1\n2\n3\n")
	p.refuses("workspace.write", write, "conflict", "has changed since")
	p.text("workspace.read", args{"path": "f", "end_line": 1})
	p.text("workspace.read", args{"path": "f", "start_line": 3})
	p.refuses("workspace.write", write, "conflict", "start_line=2")
	p.text("workspace.read", args{"path": "f", "start_line": 2})
	p.want("workspace.write", write, "Replaced f (4 bytes). The old text is kept in "+keptPath("1\n2\n3\n")+".")
	p.holds(keptPath("1\n2\n3\n"), "1\n2\n3\n")

	// Its own changes keep a file known.
	p.text("workspace.patch", args{"path": "f", "old_text": "new", "new_text": "newer"})
	p.text("workspace.move", args{"from": "f", "to": "g"})
	p.text("workspace.write", args{"path": "g", "text": "last"})
	p.holds("g", "last")
	p.want("workspace.write", args{"path": "a/b", "text": ""}, "Created a/b (0 bytes).")
	p.text("workspace.write", args{"path": "a/b", "text": "x"})
}

func TestWriteNeedsEveryPartOfALongLine(t *testing.T) {
	p := newProject(t, map[string]string{"f": strings.Repeat("a", 100_000) + "\nsecond\n"})
	write := args{"path": "f", "text": "new\n"}
	p.text("workspace.read", args{"path": "f", "start_column": 99_990})
	p.refuses("workspace.write", write, "conflict", "read on from start_line=1, or")
	p.text("workspace.read", args{"path": "f"})

	// Following the errors' advice leads through the rest of the line.
	advice := regexp.MustCompile(`start_line=1 and start_column=(\d+)`)
	pages := 0
	for _, err := p.call("workspace.write", write); err != nil; _, err = p.call("workspace.write", write) {
		column := advice.FindStringSubmatch(err.Error())
		if pages++; column == nil || pages > 10 {
			t.Fatal(err)
		}
		p.text("workspace.read", args{"path": "f", "start_column": json.Number(column[1])})
	}
	if pages == 0 {
		t.Error("the file was replaced with the middle of its line unread")
	}
	p.holds("f", "new\n")
}

func TestWriteKeepsWhatAReaderDoesNotSee(t *testing.T) {
	p := newProject(t, map[string]string{"f": "\ufeffa\r\nb\r\n", ".npmrc": "_authToken=" + npmToken, "wide": "\xff\xfea\x00"})
	for _, name := range []string{"f", ".npmrc", "wide"} {
		p.text("workspace.read", args{"path": name})
	}
	if got := p.text("workspace.write", args{"path": "f", "text": "c\nd\n"}); !strings.Contains(got, "Its lines still end in CRLF.") {
		t.Errorf("the result is %q", got)
	}
	p.holds("f", "\ufeffc\r\nd\r\n")
	p.refuses("workspace.write", args{"path": ".npmrc", "text": ""}, "denied", "credential")
	p.refuses("workspace.write", args{"path": "wide", "text": ""}, "invalid", "UTF-16")
}

func TestEditIsAllOrNone(t *testing.T) {
	const before = "x = 1\r\ny = x\r\nz = x"
	p := newProject(t, map[string]string{"f": before})
	first := args{"old_text": "1\ny", "new_text": "2\nw"}
	edit := func(second args) args { return args{"path": "f", "edits": []args{first, second}} }
	p.refuses("workspace.edit", edit(args{"old_text": "y =", "new_text": ""}), "invalid_arguments", "edit 2 of 2")
	p.refuses("workspace.edit", edit(args{"old_text": "x", "new_text": ""}), "invalid_arguments", "set replace_all")
	huge := args{"old_text": "x", "new_text": strings.Repeat("y", maxFileBytes/2), "replace_all": true}
	p.refuses("workspace.edit", edit(huge), "invalid_arguments", "limit")
	p.holds("f", before)
	p.want("workspace.edit", edit(args{"old_text": "x", "new_text": "x\nv", "replace_all": true}),
		"Edited f at line 1, 3 places from line 1.")
	p.holds("f", "x\r\nv = 2\r\nw = x\r\nv\r\nz = x\r\nv")
}

func FuzzReplaceEvery(f *testing.F) {
	f.Add("a\r\nb\r\na\nb\n", "a\nb", "x\ny")
	f.Add("aaa", "a", "")
	f.Fuzz(func(t *testing.T, text, old, replacement string) {
		if old == "" || !utf8.ValidString(text+" "+old) {
			return
		}
		got, _, err := replaceEvery(text, old, replacement)
		want := strings.ReplaceAll(withLF(text), withLF(old), replacement)
		withoutCR := strings.NewReplacer("\r", "").Replace
		if err == nil && withoutCR(got) != withoutCR(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestMoveAndDeleteAreCheckedAtEveryFile(t *testing.T) {
	p := guardedProject(t)
	for _, name := range []string{"scripts/ticket.lua", "nested/.git/HEAD", "app/.ctx/config.toml", "free/ticket.lua"} {
		p.write(name, "x")
	}
	p.link("here", ".")
	for _, name := range []string{
		".", ".env", "logs", "sub", ".git", ".ctx", ".CTX/x", "home", "scripts", "nested", "app", "out/x", "../outside", "here", "here/.env",
	} {
		p.refuses("workspace.delete", args{"path": name}, "denied", "")
		p.refuses("workspace.move", args{"from": name, "to": "new"}, "denied", "")
	}
	p.holds("sub/b.md", "needle\n")
	must(t, os.RemoveAll(p.path("scripts")))
	for _, to := range []string{"scripts", "mcps/x", ".git/hooks", "here/.ctx/agents", "out/y", "../y"} {
		p.refuses("workspace.move", args{"from": "free", "to": to}, "denied", "")
	}
	p.refuses("workspace.move", args{"from": "out", "to": "scripts"}, "denied", "on the way to agt's configuration")

	p.write("docs/a.md", "x")
	p.write("docs/b.txt", "x")
	p.binding.Restrictions.Paths = []string{"**/*.md"}
	p.refuses("workspace.delete", args{"path": "docs"}, "denied", "outside the paths")
	p.refuses("workspace.move", args{"from": "docs/a.md", "to": "a.txt"}, "denied", "outside the paths")
	must(t, os.Remove(p.path("docs/b.txt")))
	p.want("workspace.move", args{"from": "docs", "to": "x/manual"}, "Moved docs, with 1 file, to x/manual.")
	p.holds("x/manual/a.md", "x")
}

func TestMoveNeverOverwritesOrUncovers(t *testing.T) {
	p := newProject(t, map[string]string{"a": "1", "b": "2", "d/c": "3", ".codex/config.toml": `token = "` + npmToken + `"`})
	p.refuses("workspace.move", args{"from": "a", "to": "b"}, "exists", "never overwrites")
	p.refuses("workspace.move", args{"from": "a", "to": "d"}, "exists", `such as "d/a"`)
	p.refuses("workspace.move", args{"from": "d", "to": "d/e"}, "invalid_arguments", "into itself")
	p.refuses("workspace.move", args{"from": "c", "to": "e"}, "not_found", "d/c")
	p.refuses("workspace.move", args{"from": ".codex", "to": "plain"}, "denied", "credential")
	p.want("workspace.move", args{"from": "a", "to": "A"}, "Moved a to A.")
	p.holds("A", "1")
	if diff := p.previewOf("workspace.delete", args{"path": ".codex"}).Diff; strings.Contains(diff, npmToken) {
		t.Errorf("the preview is %q", diff)
	}
}

func TestDeleteKeepsWhatItTakes(t *testing.T) {
	p := newProject(t, map[string]string{"a": "1\n", "d/e/b": "\x00binary", "target": "stays"})
	p.link("d/link", "../target")
	p.want("workspace.delete", args{"path": "a"}, "Deleted a. It is kept in "+keptPath("1\n")+".")
	p.holds(keptPath("1\n"), "1\n")

	r, err := p.call("workspace.delete", args{"path": "d"})
	must(t, err)
	var deleted struct{ Kept string }
	var entries []kept.Entry
	must(t, json.Unmarshal(r.JSON, &deleted))
	must(t, json.Unmarshal([]byte(p.content(deleted.Kept)), &entries))
	if len(entries) != 4 || entries[2].Target != "../target" || entries[3].Path != "d/e/b" {
		t.Fatalf("the list is %+v", entries)
	}
	p.holds(entries[3].Content.Path(), "\x00binary")
	p.holds("target", "stays")
	p.lacks("a")
	p.lacks("d")

	must(t, os.RemoveAll(p.DataDir))
	p.write(".ctx/data", "not a folder")
	p.DataDir = p.path("none")
	p.refuses("workspace.delete", args{"path": "target"}, "failed", "no copy")
	p.holds("target", "stays")
}

func TestTakingAwayIgnoreRulesNeedsAPerson(t *testing.T) {
	p := newProject(t, map[string]string{".gitignore": ".env\n", "exceptions": "!.env\n", "a": ""})
	for _, c := range []struct {
		tool      string
		arguments args
		want      bool
	}{
		{"workspace.delete", args{"path": ".gitignore"}, true},
		{"workspace.move", args{"from": ".gitignore", "to": "sub/.gitignore"}, true},
		{"workspace.move", args{"from": "exceptions", "to": "sub/.gitignore"}, true},
		{"workspace.move", args{"from": "a", "to": "sub/.gitignore"}, false},
	} {
		if got := p.previewOf(c.tool, c.arguments).NeedsPerson; got != c.want {
			t.Errorf("%s %v needs a person: %v", c.tool, c.arguments, got)
		}
	}
}

func TestApprovalCoversTheFolderAsShown(t *testing.T) {
	for name, arguments := range map[string]args{"workspace.delete": {"path": "d"}, "workspace.move": {"from": "d", "to": "e"}} {
		p := newProject(t, map[string]string{"d/a": "\x001"})
		p.binding.Previewed = p.previewOf(name, arguments)
		p.binding.Shown = true
		p.write("d/new", "")
		p.refuses(name, arguments, "conflict", "not the change that was approved")
		must(t, os.Remove(p.path("d/new")))
		if name == "workspace.delete" {
			p.write("d/a", "\x002")
			p.refuses(name, arguments, "conflict", "not the change that was approved")
			p.write("d/a", "\x001")
		}
		p.text(name, arguments)
		p.lacks("d")
	}
}
