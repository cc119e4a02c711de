package sandbox

import (
	"strings"
	"testing"
)

func TestSeatbeltProfilePutsNarrowerRulesLater(t *testing.T) {
	const root = `/Users/a/my "p".x`
	v := &view{root: root, home: root + "/.ctx/data/home", access: map[string]access{
		"/usr":              readOnly,
		"/Users/a":          hidden,
		root:                readWrite,
		root + "/.env":      hidden,
		root + "/.ctx":      readOnly,
		root + "/.ctx/data": hidden,
	}}
	rest := seatbeltProfile(v, "/bin/agt", 4321)
	for _, want := range []string{
		`(deny default)`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/Users/a"))`,
		`(allow file-read* file-write* (subpath "/Users/a/my \"p\".x"))`,
		`(deny file-write* (subpath "/Users/a/my \"p\".x/.ctx"))`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/Users/a/my \"p\".x/.ctx/data"))`,
		`(deny file-read-data file-read-xattr file-write* (subpath "/Users/a/my \"p\".x/.env"))`,
		`(deny file-write* (regex "^/Users/a/my \"p\"\\.x/(.*/)?\\.(`,
		`(allow file-read* file-write* (subpath "/Users/a/my \"p\".x/.ctx/data/home"))`,
		`(allow network-outbound (remote tcp "localhost:4321"))`,
	} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("want %s in:\n%s", want, rest)
		}
		rest = after
	}
}
