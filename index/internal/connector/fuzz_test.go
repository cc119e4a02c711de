package connector

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a\r\nb", "\xff\xfea\x00\r\x00\n\x00", "\xef\xbb\xbfcaf\xe9", "\x00\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, _, ok := Decode(data); ok && !utf8.ValidString(text) {
			t.Errorf("decoded as %q", text)
		}
	})
}

// FuzzFilter checks that a walk is never kept out of a folder that holds a selected file.
func FuzzFilter(f *testing.F) {
	f.Add("docs/**/*.md", "docs/a/b.md")
	f.Add("{a/b,c}/[d-f]*", "a/b/e")
	f.Fuzz(func(t *testing.T, glob, file string) {
		filter := Filter{Include: []string{glob}}
		if len(glob) > 40 || filter.Validate() != nil || strings.Contains("/"+file+"/", "//") || !filter.Selects(file) {
			return
		}
		for i := range len(file) {
			if file[i] == '/' && !filter.Enters(file[:i]) {
				t.Errorf("%q selects %q, but does not enter %q", glob, file, file[:i])
			}
		}
	})
}
