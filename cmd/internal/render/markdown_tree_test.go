package render_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/agt/agt/cmd/internal/render"
)

func outlineOf(blocks []render.Block) (outline string) {
	for _, b := range blocks {
		outline += b.Kind + b.Start + "(" + b.Text + outlineOfSpans(b.Spans) + outlineOf(b.Blocks)
		for _, row := range b.Rows {
			for _, cell := range row {
				outline += outlineOfSpans(cell.Spans) + ","
			}
			outline += ";"
		}
		outline += ")"
	}
	return outline
}

func outlineOfSpans(spans []render.Span) (outline string) {
	for _, s := range spans {
		switch s.Kind {
		case "text":
			outline += s.Text
		case "code":
			outline += "code<" + s.Text + ">"
		default:
			outline += s.Kind + "<" + outlineOfSpans(s.Spans) + s.Address + ">"
		}
	}
	return outline
}

func TestBlocks(t *testing.T) {
	for text, want := range map[string]string{
		"# A\r\none\r\n**two**\r\n\r\n---":   "heading(A)paragraph(one\nbold<two>)rule()",
		"3. a\n   - b\n\n   more\n4. `c`\nd": "list3(item(paragraph(a)list(item(paragraph(b)))paragraph(more))item(paragraph(code<c>)))paragraph(d)",
		"- a\n  ```go\n  x\n\n    y\n  ```":  "list(item(paragraph(a)code(x\n\n  y)))",
		"```\n# still open":                  "code(# still open)",
		"a.md:3\n> quoted\n> > *deep*":       "paragraph(a.md:3)quote(paragraph(quoted)quote(paragraph(italic<deep>)))",
		"| a | b |\n|---|--:|\n| 1 | 2 |\nx": "table(a,b,;1,2,;)paragraph(x)",
		"| no table\n<b>[x](a.md)</b>\x1b":   "paragraph(| no table\n<b>link<xa.md></b>\\x1b)",
	} {
		if got := outlineOf(render.Blocks(text)); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestBlocksLoseNoWord(t *testing.T) {
	pieces := []string{"\n", "\n", " ", "  ", "- ", "1. ", "> ", "# ", "|", "|-|", "*", "**", "`", "\t", "---", "\u00a0", "word"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range 25 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		source := text.String()
		got := outlineOf(render.Blocks(source))
		// The name of a code block's language is not shown.
		if strings.Count(got, "word") != strings.Count(source, "word") && !strings.Contains(source, "```") {
			t.Fatalf("%q gives %q", source, got)
		}
	}
}
