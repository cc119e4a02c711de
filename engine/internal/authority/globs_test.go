package authority

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"
)

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		outer, inner string
		want         bool
	}{
		{"docs", "docs/api", true},
		{"docs", "./docs/", true},
		{".", "docs/**/*.md", true},
		{"docs/**", "docs", true},
		{"**/*.md", "docs/a*.md", true},
		{"**/*.{md,txt}", "**/*.{txt,md}", true},
		{"docs", "docs2", false},
		{"docs", "docs/../src", false},
		{"docs/*", "docs/api", false},
		{"docs/*", "docs/**", false},
		{"**/*.md", "**/*.{md,env}", false},
	} {
		if got := len(uncovered([]string{test.inner}, []string{test.outer}, coversPath)) == 0; got != test.want {
			t.Errorf("%q covers %q: got %v", test.outer, test.inner, got)
		}
	}
}

func TestCoversIsNeverWrong(t *testing.T) {
	names := []string{"a", "b", "ab", "aba", "a.md", "b.md"}
	var paths []string
	for _, x := range names {
		for _, y := range names {
			paths = append(paths, x, x+"/"+y, x+"/"+y+"/a.md", x+"/a/"+y)
		}
	}
	segment := rapid.SampledFrom(append([]string{"*", "**", "**", "*.md", "a*", "*a", "a*a", "?", "[ab]", "{a,b}", "{a,*.md}"}, names...))
	glob := rapid.Map(rapid.SliceOfN(segment, 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	rapid.Check(t, func(t *rapid.T) {
		outer := glob.Draw(t, "outer")
		for _, inner := range rapid.SliceOfN(glob, 50, 50).Draw(t, "inner") {
			if len(uncovered([]string{inner}, []string{outer}, coversGlob)) > 0 {
				continue
			}
			for _, path := range paths {
				if doublestar.MatchUnvalidated(inner, path) && !doublestar.MatchUnvalidated(outer, path) {
					t.Fatalf("%q does not cover %q: %s", outer, inner, path)
				}
			}
		}
	})
}
