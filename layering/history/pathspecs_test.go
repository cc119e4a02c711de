package history

import (
	"fmt"
	"slices"
	"testing"
)

func TestCommitOfManyFilesTakesNoOthers(t *testing.T) {
	f := newFixture(t, "sub")
	writeAgents := func(comment string) {
		for i := range manyFiles {
			f.write(fmt.Sprintf(".ctx/agents/a%d.toml", i), comment+agent(fmt.Sprint("a", i)))
		}
	}
	commit := func(wantStatus string) {
		t.Helper()
		if _, err := f.Commit(t.Context(), "many"); err != nil {
			t.Fatal(err)
		}
		if got := f.sh("status", "--short"); got != wantStatus {
			t.Fatalf("got %q, want %q", got, wantStatus)
		}
	}
	writeAgents("")
	f.write(".ctx/agents/[1].md", "1", ".ctx/agents/edited.md", "1", ".ctx/agents/gone.md", "1", ".ctx/agents/removed.md", "1")
	commit("?? .ctx/agents/[1].md\n?? .ctx/agents/edited.md\n?? .ctx/agents/gone.md\n?? .ctx/agents/removed.md")

	f.commitAll("notes", ".ctx/agents/[1].md", "")
	f.write(".ctx/agents/edited.md", "2", ".ctx/agents/gone.md", "", ".ctx/agents/a.md", "1", ".ctx/agents/loose.md", "1")
	f.sh("add", ".ctx/agents/a.md")
	f.sh("rm", "-q", ".ctx/agents/removed.md")
	want := f.sh("status", "--short")
	writeAgents("# changed\n")
	f.write(".ctx/agents/a0.toml", "")
	for i := range manyFiles {
		f.write(fmt.Sprintf(".ctx/agents/b%d.toml", i), agent(fmt.Sprint("b", i)))
	}
	commit(want)
}

func TestByFolder(t *testing.T) {
	files := []string{"d/1", "d/2", "d/x/3", "e"}
	for name, test := range map[string]struct{ all, want []string }{
		"shorter":             {append([]string{"d/4", "f"}, files...), []string{":(literal)d/", ":(exclude,literal)d/4", ":(literal)e"}},
		"not shorter":         {append([]string{"d/4", "d/5", "d/6"}, files...), literal(files)},
		"one that git lacks":  {files[1:], literal(files)},
		"a file now a folder": {append([]string{"d/x"}, files...), literal(files)},
	} {
		if got := byFolder(files, test.all, []string{"d"}); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
