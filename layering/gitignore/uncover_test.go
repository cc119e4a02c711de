package gitignore

import (
	"strings"
	"testing"
)

func TestUncovered(t *testing.T) {
	for _, c := range [][3]string{
		{"a\nb", "# why\nb\r\na  \nc", ""},
		{"a\n!b", "a", ""},
		{"a\nb", "a", "b"},
		{"", "\ufeff!.env", ".env"},
		{"!.env\n.env", ".env\n!.env", ".env"},
		{".env\n!.env", "!.env\n.env", ""},
		{"*\n!a\n*.key", "*\n!a\n*.key\n!a", "a"},
	} {
		if got, _ := Uncovered(Parse([]byte(c[0]), "/"), Parse([]byte(c[1]), "/")); strings.Join(got, " ") != c[2] {
			t.Errorf("from %q to %q uncovers %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNoUncoveredFileGoesUnreported(t *testing.T) {
	files := []string{""}
	for i := 0; strings.Count(files[i], "\n") < 3; i++ {
		for _, rule := range []string{"a", "!a", "*", "!*", "b", "!b"} {
			files = append(files, files[i]+rule+"\n")
		}
	}
	rules := map[string]Rules{}
	for _, file := range files {
		rules[file] = Parse([]byte(file), "/")
	}
	for was, before := range rules {
		for now, after := range rules {
			reported, _ := Uncovered(before, after)
			for _, name := range []string{"/a", "/b", "/c"} {
				if before.Ignores(name, false) && !after.Ignores(name, false) && len(reported) == 0 {
					t.Fatalf("from %q to %q, %s is uncovered", was, now, name)
				}
			}
		}
	}
}
