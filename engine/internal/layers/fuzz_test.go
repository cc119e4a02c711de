package layers

import (
	"net/url"
	"strings"
	"testing"
)

// An address is stored in its public form, and read again at each update.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"https://me:secret@example.com/a.git", "ssh://me:secret@[::1]:22/a", "git@example.com:a", "../a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		given, err := parseAddress(text, "/project")
		if err != nil {
			return
		}
		if strings.HasPrefix(given.forGit, "-") {
			t.Errorf("git would read %q as an option", given.forGit)
		}
		stored, err := parseAddress(given.public, "/project")
		if err != nil || stored.public != given.public {
			t.Errorf("%q is read again as %q: %v", given.public, stored.public, err)
		}
		if parsed, err := url.Parse(given.public); err == nil && parsed.Scheme != "" {
			if _, hasPassword := parsed.User.Password(); hasPassword {
				t.Errorf("%q is stored with its password", given.public)
			}
		}
	})
}
