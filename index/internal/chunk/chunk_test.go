package chunk

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSplitCutsAtNaturalBoundaries(t *testing.T) {
	const line = "some words to fill a line\n"
	for name, c := range map[string]struct{ path, text, want string }{
		"headings":   {"a.md", "# Title\n" + line + "## One\n" + line + "### Sub\n" + line + "\nTwo\n---\n" + line, "1-2 |3-4 One|5-6 One Sub|8-10 Two|"},
		"fence":      {"a.md", line + line + "\n```sh\n# not a heading\n\n" + line + line + "```\n", "1-2 |4-9 |"},
		"paragraphs": {"a.txt", line + line + "\n" + line + line + line, "1-2 |4-6 |"},
		"code":       {"a.py", "def a():\n  " + line + "\n# b\ndef b():\n  " + line + "\n  " + line + "  " + line, "1-2 |4-9 |"},
		"blank":      {"a.txt", "\n \n", "1-1 |"},
	} {
		got := ""
		for _, chunk := range Split(c.path, c.text, 30, 0) {
			got += fmt.Sprintf("%d-%d %s|", chunk.StartLine, chunk.EndLine, chunk.Heading)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTitle(t *testing.T) {
	for text, want := range map[string]string{
		"intro\n\n# Using C# #\n":               "Using C#",
		"Underlined\n====\n":                    "Underlined",
		"---\ntitle: \"Front\"\n---\n# Other\n": "Front",
		"---\n# comment\n---\n# Body\n":         "Body",
		"```\n# comment\n```\n## Section\n":     "a.md",
	} {
		if got := Title("d/a.md", text); got != want {
			t.Errorf("Title(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestChunksFitAndLoseNothing(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	pieces := rapid.SampledFrom([]string{
		"word ", "é", "漢字漢字漢字", "\n", "\n\n", "\n# ", "\n```\n", "\n---\n", "  ",
		"\nfunc f() {", "\nclass A ", "\n}", "// ", "/*", "*/", "`", "\n@a(", "int f(", ") {", "\ntypedef struct {", "const (", "\t",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 200).Draw(t, "text"), "")
		size := rapid.IntRange(1, 40).Draw(t, "size")
		name := rapid.SampledFrom([]string{"a.md", "a.go", "a.c", "a.ts", "a.py", "a.hs", "a.clj"}).Draw(t, "name")
		covered := 0
		for _, c := range Split(name, text, size, rapid.IntRange(0, 40).Draw(t, "overlap")) {
			if c.End-c.Start > size*bytesPerToken || !utf8.ValidString(text[c.Start:c.End]) ||
				c.StartLine != 1+strings.Count(text[:c.Start], "\n") || c.EndLine != 1+strings.Count(text[:c.End], "\n") ||
				strings.TrimSpace(text[min(covered, c.Start):c.Start]) != "" {
				t.Fatalf("chunk %+v after byte %d", c, covered)
			}
			covered = c.End
		}
		if strings.TrimSpace(text[covered:]) != "" {
			t.Fatalf("lost %q", text[covered:])
		}
	})
}
