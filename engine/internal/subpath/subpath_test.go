package subpath

import "testing"

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		name, dir string
		want      bool
	}{
		{"src", "src", true},
		{"src/a/b.go", "src", true},
		{"src2/a.go", "src", false},
		{"src", "src/a", false},
		{"src", ".", true},
		{".", "src", false},
		{"/home/a", "/home", true},
		{"/home", "/", true},
		{"home", "/", false},
		{"/home", "", false},
	} {
		if got := Within(c.name, c.dir); got != c.want {
			t.Errorf("Within(%q, %q) = %v", c.name, c.dir, got)
		}
	}
}
