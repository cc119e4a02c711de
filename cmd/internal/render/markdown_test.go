package render

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func joined(rows []Text) string {
	var out strings.Builder
	New(&out).Rows(rows)
	return strings.TrimSuffix(out.String(), "\n")
}

func markdown(text string, width int, color bool) string {
	m := (&Printer{color: color, Width: width + 1}).Markdown()
	return joined(m.Render(text))
}

func TestMarkdownNeedsNoTerminal(t *testing.T) {
	got := joined(New(&strings.Builder{}).Markdown().Render("---"))
	if got != strings.Repeat("─", widthWithoutTerminal) {
		t.Errorf("got %q", got)
	}
}

func TestMarkdownLayout(t *testing.T) {
	for _, test := range []struct{ name, source, want string }{
		{"paragraph", "\n\none two three four five six\n\n\nseven\n\n", "one two three four\nfive six\n\nseven"},
		{"marks stay without colour", "## A **b** `c`", "## A **b** `c`"},
		{"list", "- one two three four five\n  1. six seven eight nine", "• one two three four\n  five\n  1. six seven eight\n     nine"},
		{"quote", "> one two three four five", "│ one two three four\n│ five"},
		{"rule", "* * *", strings.Repeat("─", 20)},
		{"long word", strings.Repeat("x", 25), strings.Repeat("x", 20) + "\nxxxxx"},
		{"wide characters", "重启服务之后再运行测试。好", "重启服务之后再运行测\n试。好"},
		{"code", "  ```go\n  \t- a | b and a long, long line\n\n  ```\nx", "─── go\n\t- a | b and a long, long line\n\n───\nx"},
		{"fence in a fence", "````\n```\n````", "───\n```\n───"},
		{"table", "| a | 数 |\n|---|--:|\n| x\\|y | 1 |", "a    数\n───  ──\nx|y   1"},
		{"squeezed table", "|a|b|\n|-|-|\n|x|one two three four|", "a  b\n─  ─────────────────\nx  one two three\n   four"},
		{"wide table", "|a|b|\n|-|-|\n|one two three|four five six|", "• a: one two three\n  b: four five six"},
		{"no table", "| a\n| b", "| a\n| b"},
	} {
		if got := markdown(test.source, 20, false); got != test.want {
			t.Errorf("%s:\n%s\nwant:\n%s", test.name, got, test.want)
		}
	}
}

func TestMarkdownStyles(t *testing.T) {
	asTags := regexp.MustCompile("\x1b\\[([0-9;]+)m")
	for source, want := range map[string]string{
		"# Title":                         "<1;4>Title<0>",
		"**a `b*` c**":                    "<1>a <0><1;36>b*<0><1> c<0>",
		"*a* _b_ ~~c~~ ***d***":           "<3>a<0> <3>b<0> <9>c<0> <1;3>d<0>",
		"**a *b***":                       "<1>a <0><1;3>b<0>",
		"[docs](https://example.com)":     "<4>docs<0><2> (https://example.com)<0>",
		`\*a\*`:                           "*a*",
		"a_b_c 2*3*4 __init__ f[i](x) **": "a_b_c 2*3*4 __init__ f[i](x) **",
		"src/**/*.go and * and `":         "src/**/*.go and * and `",
	} {
		if got := asTags.ReplaceAllString(markdown(source, 80, true), "<$1>"); got != want {
			t.Errorf("%s = %s, want %s", source, got, want)
		}
	}
}

// checkStreamed renders source in pieces, as long as nextLength says. The rows must
// be those of the whole text, fit the width, and hold no control code but styles.
func checkStreamed(t *testing.T, source string, nextLength func() int) {
	t.Helper()
	m := (&Printer{color: true, Width: 31}).Markdown()
	var rows []Text
	for rest := source; rest != ""; {
		length := min(nextLength(), len(rest))
		rows = append(rows, m.Add(rest[:length])...)
		rest = rest[length:]
		m.Pending()
	}
	rows = append(rows, m.End()...)
	if got, want := joined(rows), markdown(source, 30, true); got != want {
		t.Fatalf("%q in pieces = %q, whole = %q", source, got, want)
	}
	styles := regexp.MustCompile("\x1b\\[[0-9;]+m")
	mayHaveCode := strings.Contains(source, "```") || strings.Contains(source, "~~~")
	for _, row := range rows {
		tooWide := row.Width() > 30 && !mayHaveCode
		if tooWide || strings.ContainsFunc(styles.ReplaceAllString(string(row), ""), unsafe) {
			t.Fatalf("%q has the row %q", source, row)
		}
	}
}

func TestMarkdownIsSafeAndFitsHoweverItArrives(t *testing.T) {
	parts := []string{"\n", "\n", "\r\n", " ", "word", "重启", "👩‍💻", "*", "**", "_", "`", "|", "|-|\n", hostile}
	parts = append(parts, "- ", "> ", "# ", "[", "](a.b)")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var source strings.Builder
		for range 40 {
			source.WriteString(parts[random.IntN(len(parts))])
		}
		checkStreamed(t, source.String(), func() int { return 1 + random.IntN(5) })
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("# A\n\n- **b** `c`\n  1. [d](e.f)\n> _g_\n\n| h | 数 |\n|---|--:|\n| i | j |\n", uint8(2))
	f.Add("```go\na\n```\n---\n"+hostile, uint8(0))
	f.Fuzz(func(t *testing.T, source string, length uint8) {
		checkStreamed(t, source, func() int { return 1 + int(length) })
		Blocks(source)
	})
}

func TestCutCountsCells(t *testing.T) {
	for text, want := range map[Text]Text{
		"abcde":                "abcde",
		"abcdef":               "abcd…",
		"a重启重":                 "a重…",
		"\x1b[1mabcdef\x1b[0m": "\x1b[1mabcd…\x1b[0m",
	} {
		if got := text.Cut(5); got != want {
			t.Errorf("Cut(%q) = %q, want %q", text, got, want)
		}
	}
}
