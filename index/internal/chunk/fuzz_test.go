package chunk

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzSplit(f *testing.F) {
	f.Add("---\ntitle: 'A'\n---\n# One #\ntext, and more\n\nTwo\n===\n```sh\n# no\n```\n  漢字漢字\n", uint8(3), uint8(1), uint8(0))
	f.Add("/** A. */\nclass A {\n  @b(1)\n  int f<T>(x) {\n  }\n}\nconst g = (x) => `y`\n", uint8(20), uint8(1), uint8(1))
	names := []string{"a.md", "a.ts", "a.go", "a.c", "a.py", "a.hs", "a.erl", "a.clj"}
	f.Fuzz(func(t *testing.T, text string, size, overlap, language uint8) {
		text = strings.ToValidUTF8(text, "")
		limit := max(int(size), 1)
		if title := Title("a.md", text); title == "" || len(title) > maxHeading || !utf8.ValidString(title) {
			t.Errorf("the title is %q", title)
		}
		covered := 0
		for _, c := range Split(names[int(language)%len(names)], text, limit, int(overlap)) {
			fits := c.End-c.Start <= limit*bytesPerToken && utf8.ValidString(text[c.Start:c.End])
			numbered := c.StartLine == 1+strings.Count(text[:c.Start], "\n")
			skipped := text[min(covered, c.Start):c.Start]
			if !fits || !numbered || strings.TrimSpace(skipped) != "" {
				t.Fatalf("chunk %+v after byte %d", c, covered)
			}
			covered = c.End
		}
		if strings.TrimSpace(text[covered:]) != "" {
			t.Errorf("lost %q", text[covered:])
		}
	})
}
