package gitignore

import (
	"strings"
	"testing"
)

func TestAFilePastTheLimitIgnoresEverything(t *testing.T) {
	for lines, want := range map[int]bool{maxLines: false, maxLines + 1: true} {
		rules := Parse([]byte(strings.Repeat("a*\n", lines)), "/project")
		if got := rules.Ignores("/project/notes.md", false); got != want {
			t.Errorf("with %d lines, ignored = %v", lines, got)
		}
	}
}
