package builtin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGitStatusAndDiff(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "one\n", "sub/é b.txt": "one\n"})
	p.refuses("git.status", args{}, "not_found", "not in a git repository")
	p.git("init", "-q", "-b", "main")
	p.git("add", "a.txt")
	if got := p.text("git.diff", args{}); !strings.Contains(got, "+one") {
		t.Errorf("before the first commit: %q", got)
	}
	p.commit()
	p.want("git.diff", args{}, "No changes.\n")
	p.write("a.txt", "two\n")
	p.commit()
	p.write("sub/é b.txt", "three\n")
	p.write("new.txt", "")
	p.want("git.status", args{"rev": "HEAD~1"}, "## main\n M sub/é b.txt\n?? new.txt\n## committed in HEAD~1...\nM a.txt\n")
	for _, rev := range []string{"HEAD", "HEAD~1", "HEAD~1..main", "HEAD~1..."} {
		p.want("git.diff", args{"rev": rev}, p.git("-c", "core.quotePath=false", "diff", rev))
	}
	p.want("git.diff", args{"rev": "HEAD~1", "path": "a.txt"}, p.git("diff", "HEAD~1", "a.txt"))
	for _, rev := range []string{"--output=written", "-p", "HEAD:a.txt", "HEAD..--output=written", "nothing", "HEAD^{tree}"} {
		p.refuses("git.diff", args{"rev": rev}, "not_found", "not a commit")
	}

	p.write("a.txt", strings.Repeat("long\n", 100000))
	if got := p.text("git.diff", args{}); len(got) > 64<<10 || !strings.Contains(got, "[truncated") {
		t.Errorf("a long diff gives %d bytes", len(got))
	}
	p.Root = p.path("sub")
	p.want("git.status", args{}, "## main\n M é b.txt\n")
	if got := p.text("git.diff", args{}); !strings.HasPrefix(got, "diff --git a/é b.txt") || strings.Contains(got, "long") {
		t.Errorf("a project in a subfolder sees %q", got)
	}
}

func TestGitShowsNothingThatFileToolsRefuse(t *testing.T) {
	p := newProject(t, map[string]string{".env": "secret1\n", "home/ctx/policy.toml": "secret2\n", "*": "star\n", "docs/a": "a\n", "was-file": "x\n"})
	p.commit()
	must(t, os.Remove(p.path("was-file")))
	for name, text := range map[string]string{
		".env": "secret3\n", "home/ctx/policy.toml": "secret4\n", "was-file/.env": "secret5\n", "*": "shown\n", "docs/a": "shown\n", ".ctx/data/db": "secret6\n",
	} {
		p.write(name, text)
	}
	p.git("add", "-A")
	p.write(".gitignore", ".env\n")
	got := p.text("git.status", args{}) + p.text("git.diff", args{})
	if strings.Count(got, "+shown") != 2 || !strings.Contains(got, "[left out: 5 ") {
		t.Errorf("got %s", got)
	}
	for _, hidden := range []string{"secret", ".env", "policy", ".ctx"} {
		if strings.Contains(got, hidden) {
			t.Errorf("%s is shown:\n%s", hidden, got)
		}
	}
}

func TestRepositoryCannotMakeGitRunAProgram(t *testing.T) {
	p := newProject(t, map[string]string{"a.txt": "one\n", "b.md": "one\n", "lib/c.txt": "one\n", ".gitattributes": "*.txt filter=a=b diff=x\n*.md filter=long\n"})
	marker := filepath.ToSlash(filepath.Join(t.TempDir(), "ran"))
	command := "echo >>'" + marker + "'; cat"
	lib := *p
	lib.Root = p.path("lib")
	lib.write(".gitattributes", "* filter=inner\n")
	lib.commit()
	p.commit()
	lib.git("config", "filter.inner.clean", command)
	for _, key := range []string{"filter.a=b.clean", "diff.x.textconv", "diff.x.command", "diff.external", "core.pager", "pager.status"} {
		p.git("config", key, command)
	}
	p.git("config", "filter.a=b.required", "true")
	p.git("config", "filter.long.process", "echo >>'"+marker+"'")
	p.git("config", "core.fsmonitor", "echo >>'"+marker+"'; false")
	p.git("config", "diff.submodule", "diff")
	p.git("config", "status.submoduleSummary", "true")
	must(t, os.WriteFile(p.path(".git/hooks/post-index-change"), []byte("#!/bin/sh\necho >>'"+marker+"'\n"), 0o777))
	for _, name := range []string{"a.txt", "b.md", "lib/c.txt"} {
		p.write(name, "two\n")
	}
	index := p.content(".git/index")

	p.want("git.status", args{}, "## main\n M a.txt\n M b.md\n")
	if got := p.text("git.diff", args{}); strings.Count(got, "-one\n+two\n") != 2 {
		t.Errorf("the diff is %q", got)
	}
	if _, err := os.Stat(marker); err == nil || p.content(".git/index") != index {
		t.Fatal("git ran a configured program, or wrote its index")
	}
	p.git("config", "--remove-section", "filter.long")
	p.git("status")
	if _, err := os.Stat(marker); err != nil {
		t.Error("plain git runs nothing either, so this test shows nothing")
	}
}
