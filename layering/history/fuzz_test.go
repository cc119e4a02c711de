package history

import (
	"bufio"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

// FuzzGitOutput gives the same bytes to every parser of git's output and objects.
func FuzzGitOutput(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add(id + "\x00" + id + " " + id + "\x00name\x002026-01-02T03:04:05+00:00\x00subject\n")
	f.Add(id + " blob 4\ntext\n")
	f.Add(id + " blob 9000000000000\n")
	f.Add("tree " + id + "\nparent " + id + "\n")
	f.Add("100644 b\x00" + id[:20] + "40000 a\x00" + id[:20])
	f.Add("S 100644 " + id + " 0\tmcps/a/b/mcp.json\x00")
	f.Add(":100644 000000 " + id + " " + id + " D\x00.ctx/agents/a.toml\x00")
	f.Fuzz(func(t *testing.T, output string) {
		if commit, _, err := parseCommit(output); err == nil && !strings.HasPrefix(output, commit.Hash) {
			t.Errorf("the commit is %q", commit.Hash)
		}
		content, err := readObject(bufio.NewReader(strings.NewReader(output)))
		if err == nil && !strings.Contains(output, string(content)) {
			t.Errorf("the object is %q", content)
		}
		if id, err := treeOf([]byte(output)); err == nil && id == "" {
			t.Error("a commit with no tree would pass for an empty one")
		}
		nodes, _ := parseTree([]byte(output), 20)
		if !slices.IsSortedFunc(nodes, func(a, b node) int { return strings.Compare(a.name, b.name) }) {
			t.Errorf("not sorted: %v", nodes)
		}
		for _, f := range slices.Concat(parseSkipped(output), parseStaged(output)) {
			if !fs.ValidPath(f.file) {
				t.Errorf("%q is outside the project", f.file)
			}
		}
	})
}
