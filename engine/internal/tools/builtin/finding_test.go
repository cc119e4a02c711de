package builtin

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agt/agt/engine/internal/secret"
)

// guardedProject has the word "needle" in every kind of file that tools must not show.
func guardedProject(t *testing.T) *project {
	p := newProject(t, map[string]string{
		".gitignore": ".env\nlogs/\n", ".env": "needle", "logs/a.log": "needle", "logs/b.txt": "needle",
		".git/config": "needle", "sub/.GIT": "needle", ".ctx/data/x": "needle", "home/ctx/policy.toml": "needle",
		"sub/.gitignore": "*.key\n", "sub/a.key": "needle", "../outside/x": "needle", "runs.db": "needle",
		"a.go": "one\nneedle\n", "sub/b.md": "needle\n",
	})
	p.Journal = func() []string { return []string{p.path("runs.db")} }
	p.link("out", "../outside")
	p.link("env", ".env")
	return p
}

func TestListAndSearchShowOnlyWhatMayBeRead(t *testing.T) {
	p := guardedProject(t)
	p.want("workspace.list", args{}, ".ctx/\n.gitignore\na.go\nenv (symlink)\nhome/\nout (symlink)\nsub/\nsub/.gitignore\nsub/b.md\n")
	p.want("workspace.search", args{"query": "needle"}, "a.go:2:needle\nsub/b.md:1:needle\n")
	for _, name := range []string{".env", "env", "logs", "logs/a.log", ".git", ".ctx/data", "home/ctx", "out", "../outside"} {
		p.refuses("workspace.list", args{"path": name}, "denied", name)
		p.refuses("workspace.search", args{"query": "needle", "path": name}, "denied", name)
	}
}

func TestBindingsNarrowListAndSearch(t *testing.T) {
	p := guardedProject(t)
	p.binding.Restrictions.Paths = []string{"**/*.md", "logs/*.log"}
	p.want("workspace.list", args{}, "sub/b.md\n")
	p.binding.Trusted = true
	p.want("workspace.list", args{}, "logs/\nlogs/a.log\nsub/b.md\n")
	p.want("workspace.search", args{"query": "needle"}, "logs/a.log:1:needle\nsub/b.md:1:needle\n")
	p.want("workspace.search", args{"query": "needle", "path": "logs"}, "logs/a.log:1:needle\n")
	p.refuses("workspace.search", args{"query": "needle", "path": "a.go"}, "denied", "outside the paths")

	p.binding.Restrictions.Paths = nil
	p.binding.Config = json.RawMessage(`{"root":"sub"}`)
	p.want("workspace.search", args{"query": "needle"}, "b.md:1:needle\n")
}

func TestListGlobsAndDepth(t *testing.T) {
	p := newProject(t, map[string]string{"a.go": "", "src/b.go": "", "src/b_test.go": "", "src/deep/c.ts": ""})
	p.want("workspace.list", args{"glob": "*.go"}, "a.go\nsrc/b.go\nsrc/b_test.go\n")
	p.want("workspace.list", args{"path": "src", "depth": 1, "glob": "!*_test.go"}, "src/b.go\nsrc/deep/\n")
	p.want("workspace.list", args{"path": "src", "glob": "deep/*.{ts,js}"}, "src/deep/c.ts\n")
	p.want("workspace.list", args{"path": "src", "glob": "src/**/*.ts"}, "src/deep/c.ts\n")
	p.refuses("workspace.list", args{"glob": "[a"}, "invalid_arguments", "without its pair")
	p.refuses("workspace.list", args{"path": "a.go"}, "invalid", "read it instead")
	p.refuses("workspace.list", args{"path": "deep"}, "not_found", "src/deep")
}

func TestHugeResultsAreBounded(t *testing.T) {
	p := newProject(t, map[string]string{"z.txt": "x", "line.js": strings.Repeat("é", 1<<18) + "needle" + strings.Repeat("y", 1<<18)})
	for i := range maxListEntries + 1 {
		p.write(fmt.Sprintf("big/%03d", i), "x\nx\n")
	}
	p.want("workspace.list", args{},
		".ctx/\nbig/\nline.js\nz.txt\n[truncated at depth 1, as deeper levels do not fit; narrow it with path or glob]\n")
	for _, c := range []struct {
		tool      string
		arguments args
		want      string
	}{
		{"workspace.list", args{"path": "big"}, "big/499\n[truncated after 500 entries; narrow it"},
		{"workspace.search", args{"query": ".*", "regex": true}, "big/049:2:x\n[truncated after 100 matches; narrow it"},
		{"workspace.search", args{"query": "^", "regex": true, "limit": 1e9, "glob": "*.js"}, "éé…\n"},
		{"workspace.search", args{"query": "needle"}, "éneedley"},
	} {
		if got := p.text(c.tool, c.arguments); !strings.Contains(got, c.want) || len(got) > 8<<10 {
			t.Errorf("%s %v has %d bytes: %.300q", c.tool, c.arguments, len(got), got)
		}
	}
	p.binding.Restrictions.MaxOutputBytes = 1000
	if r, _ := p.call("workspace.search", args{"query": "x"}); len(r.JSON) > 1000 || !strings.Contains(r.Text, "[truncated") {
		t.Errorf("the binding's bound gives %s", r.JSON)
	}
}

func TestSearchContextAndLayouts(t *testing.T) {
	p := newProject(t, map[string]string{"f": "a\nhit\nb\nHIT\nc\nd\ne\nhit", "g": "hit\r\n"})
	arguments := args{"query": "hit", "ignore_case": true, "context": 1}
	p.want("workspace.search", arguments, "f-1-a\nf:2:hit\nf-3-b\nf:4:HIT\nf-5-c\n--\nf-7-e\nf:8:hit\ng:1:hit\n")
	r, _ := p.call("workspace.search", args{"query": "hit$", "regex": true, "path": "g"})
	if want := `{"matches":[{"path":"g","line":1,"text":"hit"}],"files_searched":1}`; string(r.JSON) != want {
		t.Errorf("the JSON is %s", r.JSON)
	}
	p.binding.ForModel = true
	p.want("workspace.search", args{"query": "hit"}, "f\n2:hit\n8:hit\ng\n1:hit\n")
	p.want("workspace.search", args{"query": "a|b"},
		"No matches in 2 files. What git ignores is left out.\n[the query was read as plain text; for a regular expression, set regex]\n")
	p.refuses("workspace.search", args{"query": "f(", "regex": true}, "invalid_arguments", "leave out regex")
	p.refuses("workspace.search", args{"query": "a\nhit"}, "invalid_arguments", "line break")
}

func TestSearchEncodings(t *testing.T) {
	p := newProject(t, map[string]string{
		"bom": "\ufeffhit", "latin": "hit \xe9", "utf16": "\xff\xfeh\x00i\x00t\x00",
		"binary": "\x00hit", "late-binary": strings.Repeat("hit\n", 1000) + "\x00", "large": "hit",
	})
	must(t, os.Truncate(p.path("large"), maxFileBytes+1))
	p.want("workspace.search", args{"query": "^hit", "regex": true},
		"bom:1:hit\nlatin:1:hit \ufffd\nutf16:1:hit\n[files not searched: 1 too large]\n")
	p.refuses("workspace.search", args{"query": "hit", "path": "binary"}, "invalid", "not UTF-8")
}

func TestSearchCannotSpellOutACredential(t *testing.T) {
	p := newProject(t, map[string]string{"notes": "key hunter2hunter2\n", ".npmrc": "_authToken=" + npmToken + "\n"})
	p.knowSecret("hunter2hunter2")
	for _, query := range []string{"hunter2", npmToken[:12]} {
		p.want("workspace.search", args{"query": query}, "No matches in 2 files. What git ignores is left out.\n")
	}
	p.want("workspace.search", args{"query": "key"}, "notes:1:key "+secret.Mask+"\n")
}

var npmToken = "npm_" + strings.Repeat("a1B2", 9)

func TestGitLog(t *testing.T) {
	p := newProject(t, map[string]string{".gitignore": ".env\n", "docs/a.md": "1"})
	p.git("init", "-q", "-b", "main")
	p.want("git.log", args{}, "Nothing is committed yet.\n")
	p.commit()
	p.write("b.go", "2")
	p.git("add", "-A")
	p.git("commit", "-qm", "second\n\nThe reason.")
	line := func(rev string) string { return p.git("log", "-1", "--abbrev=10", "--format=%h %as %an: %s", rev) }

	p.want("git.log", args{}, line("HEAD")+line("HEAD~1"))
	p.want("git.log", args{"path": "docs"}, line("HEAD~1"))
	p.want("git.log", args{"rev": "HEAD~1..main", "limit": 1}, line("HEAD")+"\nThe reason.\n")
	if got := p.text("git.log", args{"limit": 1}); !strings.Contains(got, "there are more, from "+line("HEAD~1")[:10]) {
		t.Errorf("a cut log is %q", got)
	}
	p.refuses("git.log", args{"path": ".env"}, "denied", "ignored by git")
	p.refuses("git.log", args{"rev": "--patch"}, "not_found", "such as main")
	for _, allowed := range []string{"docs", "**/*.md"} {
		p.binding.Restrictions.Paths = []string{allowed}
		p.want("git.log", args{}, line("HEAD~1"))
		p.refuses("git.log", args{"path": "b.go"}, "denied", "outside the paths")
	}
}
