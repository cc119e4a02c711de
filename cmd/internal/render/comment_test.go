package render

import (
	"strings"
	"testing"
)

func TestTextStaysInsideItsCodeSpan(t *testing.T) {
	for text, want := range map[string]string{
		"@team <b>":     "`@team <b>`",
		"a\n\n# b":      "`a # b`",
		"`a`` @team":    "``` `a`` @team ```",
		"red\x1b[31m\r": "`red\\x1b[31m`",
	} {
		if got := Code(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestADiffCannotCloseItsBlock(t *testing.T) {
	for _, ticks := range []int{3, 4, 300, 5000} {
		block := DiffBlock(" " + strings.Repeat("`", ticks) + "\n+@team\n")
		fence, _, _ := strings.Cut(block, "diff\n")
		if strings.Count(block, fence) != 2 || len(fence) > 80 || !strings.HasSuffix(block, "\n"+fence+"\n") {
			t.Errorf("with %d backticks:\n%s", ticks, block)
		}
	}
}

func TestTwoCommentsFitGitHubsLimit(t *testing.T) {
	var c Comment
	for range 100 {
		c.Add(DiffBlock(strings.Repeat("+é\n", 10_000)))
	}
	text := c.Finish("agt diff")
	if 2*len(text) > 65_536 || strings.Count(text, "```")%2 != 0 || !strings.Contains(text, "91 more did not fit") {
		t.Errorf("it has %d bytes, and ends with %q", len(text), text[len(text)-100:])
	}
}
