package builtin

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestRead(t *testing.T) {
	p := newProject(t, map[string]string{
		"a.txt": "one\ntwo\nthree", "empty": "", "wide.txt": "\xff\xfeh\x00i\x00", "bom.txt": "\xef\xbb\xbfhi",
		"blob": "\x89PNG\x00", "long.txt": strings.Repeat("0123456789\n", 100), "docs/guide.md": "", "docs/api/x.md": "",
	})
	p.want("workspace.read", args{"path": "./a.txt"}, "one\ntwo\nthree")
	p.want("workspace.read", args{"path": "a.txt", "start_line": 2, "end_line": json.Number("2.0")}, "two\n")
	p.want("workspace.read", args{"path": "a.txt", "start_line": 3, "end_line": 99}, "three")
	p.want("workspace.read", args{"path": "empty"}, "[the file is empty]")
	p.want("workspace.read", args{"path": "wide.txt"}, "hi")
	p.want("workspace.read", args{"path": "bom.txt"}, "hi")
	p.refuses("workspace.read", args{"path": "a.txt", "start_line": 4}, "invalid_arguments", "past the last line, 3")
	p.refuses("workspace.read", args{"path": "a.txt", "start_line": 3, "end_line": 2}, "invalid_arguments", "before")
	p.refuses("workspace.read", args{"path": "blob"}, "invalid", "not UTF-8")
	p.refuses("workspace.read", args{"path": "gone"}, "not_found", "does not exist")
	p.refuses("workspace.read", args{"path": "docs"}, "invalid", "it holds api/, guide.md")
	must(t, os.Truncate(p.path("blob"), maxFileBytes+1))
	p.refuses("workspace.read", args{"path": "blob"}, "too_large", "the limit")
	p.binding.Restrictions.MaxOutputBytes = 300
	p.want("workspace.read", args{"path": "long.txt"},
		strings.Repeat("0123456789\n", 12)+"[truncated after line 12 of 100; continue with start_line=13]\n")
}

func TestNamedPipeIsRefused(t *testing.T) {
	p := newProject(t, nil)
	if err := exec.Command("mkfifo", p.path("pipe")).Run(); err != nil || runtime.GOOS == "windows" {
		t.Skip("no named pipes here")
	}
	p.refuses("workspace.read", args{"path": "pipe"}, "denied", "not a regular file")
}

func TestNoFileToolReaches(t *testing.T) {
	p := newProject(t, map[string]string{
		".git/config": "x", "sub/.git/config": "x", ".ctx/data/ctx.sqlite": "x", "home/ctx/policy.toml": "x", "../outside/secret": "x",
	})
	for name, target := range map[string]string{
		"out": "../outside", "abs": filepath.Join(p.Root, "..", "outside"), "git": ".git", "db": ".ctx/data/ctx.sqlite",
		"global": "home/ctx", "dangling": "../outside/new", "loop": "loop",
	} {
		p.link(name, target)
	}
	for _, name := range []string{
		p.path("../outside/secret"), p.Root + "/../outside/secret", p.Root + "2/a", p.path(".git/config"),
		"../outside/secret", "sub/../a", "out/secret", "out/new/file", "abs/secret", "dangling", "loop", "a\x00b",
		".git/config", ".GIT/config", ".git./config", ".g\u200cit/config", "sub/.git/config", "new/.git", "git/config", "git/hooks/pre-commit",
		".ctx/data/ctx.sqlite", ".ctx/Data/x", "db", "home/ctx/policy.toml", "Home/CTX/new", "global/policy.toml",
	} {
		p.refuses("workspace.read", args{"path": name}, "denied", "")
		p.refuses("workspace.create", args{"path": name, "text": "y"}, "denied", "")
		p.refuses("workspace.patch", args{"path": name, "old_text": "x", "new_text": "y"}, "denied", "")
	}
}

func TestConfigurationIsReadNotWritten(t *testing.T) {
	p := newProject(t, map[string]string{
		".ctx/config.toml": "x", "other/.ctx/config.toml": "x", "mcps/a/b/mcp.json": "x", "common/ticket.lua": "x", "scripts/free.lua": "x",
	})
	p.link("scripts/ticket.lua", "../common/ticket.lua")
	p.link("conf", ".ctx")
	for _, name := range []string{".ctx/config.toml", "other/.ctx/config.toml", "mcps/a/b/mcp.json", "scripts/ticket.lua", "common/ticket.lua", "conf/config.toml"} {
		p.want("workspace.read", args{"path": name}, "x")
		p.refuses("workspace.patch", args{"path": name, "old_text": "x", "new_text": "y"}, "denied", "configuration")
	}
	for _, name := range []string{".CTX/agents/a.toml", "new/.ctx/a", "MCPs/c/mcp.json", "Scripts/Ticket.lua", "conf/agents/a.toml"} {
		p.refuses("workspace.create", args{"path": name, "text": "y"}, "denied", "configuration")
	}
	p.want("workspace.patch", args{"path": "scripts/free.lua", "old_text": "x", "new_text": "y"}, "Patched scripts/free.lua at line 1.")
}

func TestRootAndPaths(t *testing.T) {
	p := newProject(t, map[string]string{"docs/a.md": "a", "docs/api/b.md": "b", "docs2/c.md": "c", "main.go": "m"})
	p.link("docs/code", "../main.go")
	p.link("up", "..")
	p.binding.Config = json.RawMessage(`{"root":"docs"}`)
	p.want("workspace.read", args{"path": "api/b.md"}, "b")
	p.refuses("workspace.read", args{"path": "code"}, "denied", "outside docs")
	p.binding.Restrictions.Paths = []string{"docs/api"}
	p.want("workspace.read", args{"path": "api/b.md"}, "b")
	p.refuses("workspace.read", args{"path": "a.md"}, "denied", "outside the paths")
	for _, root := range []string{"..", "/", "up"} {
		p.binding.Config, _ = json.Marshal(args{"root": root})
		p.refuses("workspace.read", args{"path": "x"}, "denied", "config.root")
	}
	p.binding.Config = nil
	for entry, want := range map[string]string{"docs": "ab", "./docs/": "ab", "docs/*": "a", "docs/**": "ab", "**/*.md": "abc", "*/api": "b", "main.go": "mm"} {
		p.binding.Restrictions.Paths = []string{entry}
		var got string
		for _, name := range []string{"docs/a.md", "docs/api/b.md", "docs2/c.md", "main.go", "docs/code"} {
			r, _ := p.call("workspace.read", args{"path": name})
			got += r.Text
		}
		if got != want {
			t.Errorf("paths = [%q] reads %q, want %q", entry, got, want)
		}
	}
}

func TestIgnoredFilesNeedATrustedBindingThatNamesThem(t *testing.T) {
	p := newProject(t, map[string]string{".gitignore": "\xef\xbb\xbf.env\r\nlogs/\r\n", ".env": "x", "logs/a.log": "log"})
	p.link("notes", ".env")
	p.binding.Trusted = true
	for _, paths := range [][]string{nil, {"."}, {"**"}, {".e*"}} {
		p.binding.Restrictions.Paths = paths
		p.refuses("workspace.read", args{"path": ".env"}, "denied", "ignored by git")
		p.refuses("workspace.read", args{"path": "notes"}, "denied", "ignored by git")
		p.refuses("workspace.patch", args{"path": ".env", "old_text": "x", "new_text": "y"}, "denied", "ignored by git")
	}
	p.binding.Restrictions.Paths = []string{".env", "logs/*.log"}
	p.want("workspace.read", args{"path": ".env"}, "x")
	p.want("workspace.read", args{"path": "logs/a.log"}, "log")
	p.binding.Trusted = false
	p.refuses("workspace.read", args{"path": ".env"}, "denied", "agt trust")
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := []string{
		"a.log", "keep.log", "sub/keep.log", "sub/b.log", "build/x", "build/keep.log", "sub/build", "top", "sub/top", "d/e/f/deep", "d/deep",
		"inside/x", "inside/kept", "{a,b}", "a", "#hash", "x.tmp", "x.tmq", "local", "global", "sub/only", "only", "data/.env", "data/x.md",
		"1.bak", "a.bak", "_.old", "{.old", "a.old",
	}
	p := newProject(t, map[string]string{
		".gitignore":     "# comment\n*.log\n!keep.log\nbuild/\n/top  \nd/**/deep\ninside/**\n!inside/kept\n{a,b}\n\\#hash\n*.tm[!q]\n.env\n!data/\n[[:digit:]]*.bak\n[[:punct:]].old\n",
		"sub/.gitignore": "!b.log\nonly\n", "../ignore": "global\n",
	})
	p.git("init", "-q")
	p.git("config", "include.path", "included")
	p.git("config", "--file", ".git/included", "core.excludesFile", filepath.Join(p.Root, "..", "ignore"))
	p.write(".git/info/exclude", "local\n")
	for _, name := range files {
		p.write(name, "x")
	}
	listed := "\n" + p.git("ls-files", "--others", "--exclude-standard")
	top := p.Root
	for _, name := range files {
		roots := []string{"."}
		if strings.HasPrefix(name, "sub/") {
			roots = append(roots, "sub") // a project inside a larger repository
		}
		for _, root := range roots {
			p.Root = filepath.Join(top, root)
			_, err := p.call("workspace.read", args{"path": strings.TrimPrefix(name, root+"/")})
			if want := strings.Contains(listed, "\n"+name+"\n"); want != (err == nil) {
				t.Errorf("%s from %s: git lists it: %v; read: %v", name, root, want, err)
			}
		}
	}
}

func TestCreate(t *testing.T) {
	p := newProject(t, nil)
	tl, call := p.prepare("workspace.create", args{"path": "a/b/c.txt", "text": "hi\n"})
	preview, err := tl.Preview(t.Context(), call)
	must(t, err)
	if _, err := os.Stat(p.path("a")); err == nil || !strings.HasPrefix(preview.Diff, "--- /dev/null\n+++ b/a/b/c.txt\n") || !strings.HasSuffix(preview.Diff, "\n+hi\n") {
		t.Errorf("preview %q; the folder: %v", preview.Diff, err)
	}
	p.want("workspace.create", args{"path": "a/b/c.txt", "text": "hi\n"}, "Created a/b/c.txt (3 bytes).")
	p.refuses("workspace.create", args{"path": "a/b/c.txt", "text": "other"}, "exists", "already exists")
	if left, _ := os.ReadDir(p.path("a/b")); len(left) != 1 || p.content("a/b/c.txt") != "hi\n" {
		t.Errorf("the folder holds %v, the file %q", left, p.content("a/b/c.txt"))
	}
}

func TestPatchKeepsTheRest(t *testing.T) {
	p := newProject(t, nil)
	for _, c := range [][4]string{
		{"a\nb\nc\n", "b", "x\r\ny", "a\nx\ny\nc\n"},
		{"\xef\xbb\xbfa\r\nb\r\nc", "a\nb\n", "x\ny\n", "\xef\xbb\xbfx\r\ny\r\nc"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\r\nb\nc\r\n", "b", "b\nx", "a\r\nb\nx\nc\r\n"},
		{"a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"", "", "first", "first"},
	} {
		p.write("f", c[0])
		must(t, os.Chmod(p.path("f"), 0o777))
		before, _ := os.Stat(p.path("f"))
		p.text("workspace.patch", args{"path": "f", "old_text": c[1], "new_text": c[2]})
		if after, _ := os.Stat(p.path("f")); p.content("f") != c[3] || after.Mode() != before.Mode() {
			t.Errorf("%q became %q, mode %v", c, p.content("f"), after.Mode())
		}
	}
}

func TestUncoveringIgnoredFilesNeedsAPerson(t *testing.T) {
	p := newProject(t, map[string]string{".gitignore": ".env\n"})
	for text, want := range map[string]bool{"": true, ".env\n!.env\n": true, "#.env\n": true, "\ufeff!sub/.env\n.env\n": true, "dist/\n.env\n": false} {
		tl, call := p.prepare("workspace.patch", args{"path": ".gitignore", "old_text": ".env\n", "new_text": text})
		if preview, err := tl.Preview(t.Context(), call); err != nil || preview.NeedsPerson != want {
			t.Errorf("%q: %+v, %v", text, preview, err)
		}
	}
}

func TestConcurrentPatchesLoseNothing(t *testing.T) {
	p := newProject(t, map[string]string{"f": "end"})
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			patch, call := p.prepare("workspace.patch", args{"path": "f", "old_text": "end", "new_text": fmt.Sprint(i, "\nend")})
			if _, err := patch.Run(t.Context(), call); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := p.content("f"); strings.Count(got, "\n") != 8 {
		t.Errorf("the file holds %q", got)
	}
}
