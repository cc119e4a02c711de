package render_test

import (
	"slices"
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
