package watch

import (
	"os"
	"testing"

	"github.com/agt/agt/layering"
)

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		glob, file string
		want       bool
	}{
		{"src/**/*.ts", "src/a/b.ts", true},
		{"./src/*.ts", "src/b.ts", true},
		{"src/", "src/a/b.ts", true},
		{".", "a/b.ts", true},
		{"{src/a,lib}/*.ts", "src/a/b.ts", true},
		{"*.ts", "src/b.ts", false},
		{"src", "srcs/b.ts", false},
		{"**/*.js", "node_modules/x/index.js", false},
		{"node_modules/x/*.js", "node_modules/x/index.js", true},
		{"src/**", "src/.b.ts.swp", false},
		{"**", ".git/index", false},
		{"**/.env", "api/.env", true},
	} {
		if got := Matches(c.glob, c.file); got != c.want {
			t.Errorf("Matches(%q, %q) = %v", c.glob, c.file, got)
		}
	}
}

func TestGlobsFollowFilesThatComeAndGo(t *testing.T) {
	f := newFixture(t, "lib/old.ts", "1")
	f.opts.Globs = func(*layering.Snapshot) []string { return []string{"lib/*.ts", "src/tools/**/*.ts"} }
	f.start(Run)

	f.write("lib/old.ts", "2", "lib/notes.md", "not a source")
	f.want("reloaded lib/old.ts")
	for range 2 {
		f.write("src/tools/deep/new.ts", "1")
		f.want("reloaded src/tools/deep/new.ts")
		f.write("src/tools/deep/new.ts", "2", "lib/old.ts", "2")
		f.want("reloaded src/tools/deep/new.ts")
		f.must(os.RemoveAll(f.abs("src")))
		f.want("reloaded src/tools/deep/new.ts")
	}
}
