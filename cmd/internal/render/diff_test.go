package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/cmd/internal/render"
)

func TestALineOfAHunkIsNeverAHeading(t *testing.T) {
	const diff = "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n select 1;\n--- comment\n\\ No newline at end of file\n+++ more\n" +
		"--- a/next\n+++ b/next\n@@ -1 +0,0 @@\n--- only\n"
	var kinds []string
	for line := range render.DiffLines(diff) {
		kinds = append(kinds, line.Kind)
	}
	want := []string{"file", "file", "hunk", "", "removed", "", "added", "file", "file", "hunk", "removed"}
	if !slices.Equal(kinds, want) {
		t.Errorf("got %q, want %q", kinds, want)
	}
}

func TestADiffOfCRLFLines(t *testing.T) {
	const edited = "@@ -1,2 +1,2 @@\n a\r\n-b\r\n+c\r\n"
	const converted = "@@ -1 +1 @@\n-a\r\n+a\n"
	for _, c := range []struct {
		width      int
		diff, want string
	}{
		{0, edited, edited},
		{0, converted, converted},
		{0, "@@ -0,0 +1 @@\n+a\rb\r\r\n", "@@ -0,0 +1 @@\n+a\\x0db\\x0d\r\n"},
		{80, edited, "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		{80, converted, "@@ -1 +1 @@\n-a\\x0d\n+a\n"},
	} {
		var out strings.Builder
		p := render.New(&out)
		p.Width = c.width
		p.Diff(c.diff)
		if out.String() != c.want {
			t.Errorf("at width %d, got %q, want %q", c.width, out.String(), c.want)
		}
	}
}
