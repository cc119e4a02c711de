package excerpt

import "testing"

func TestStart(t *testing.T) {
	for text, want := range map[string]string{"": "", "abcd": "abcd", "abcde": "abcd…", "abcé": "abc…"} {
		if got := Start(text, 4); got != want {
			t.Errorf("Start(%q, 4) = %q, want %q", text, got, want)
		}
	}
}
