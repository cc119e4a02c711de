package resources

import (
	"strings"
	"testing"
	"time"
)

func TestExpand(t *testing.T) {
	lookup := func(name string) (string, bool) {
		value, ok := map[string]string{"A": "a", "EMPTY": "", "REF": "${A}"}[name]
		return value, ok
	}
	for text, want := range map[string]string{
		"${A}/${env:A}":            "a/a",
		"${B:-b} ${EMPTY:-e}":      "b e",
		"[${EMPTY}${B:-}]":         "[]",
		"${B:-${A}}":               "a",
		"${REF}":                   "${A}",
		"$A ${1} ${x%y} {} ${open": "$A ${1} ${x%y} {} ${open",
	} {
		if got, err := Expand(text, lookup); got != want || err != nil {
			t.Errorf("Expand(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	if _, err := Expand("Bearer ${T}", lookup); err == nil || err.Error() != "environment variable T is not set" {
		t.Errorf("got %v", err)
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"get", "max_turns", "project.search", "timeout_seconds"}
	for word, want := range map[string]string{
		"project.serch": "project.search", "maxTurns": "max_turns", "gte": "get", "timeout": "timeout_seconds",
		"search": "project.search", "banana": "", "": "",
	} {
		if want != "" {
			want = didYouMean(want)
		}
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestValidName(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "project.search": true, "A_b-2": true, strings.Repeat("a", 128): true, strings.Repeat("a", 129): false,
		"": false, "..": false, "a/b": false, `a\b`: false, "-a": false, "a.": false, "a b": false,
	} {
		if err := ValidName(name); (err == nil) != valid {
			t.Errorf("ValidName(%q) = %v", name, err)
		}
	}
}

func TestDecodeText(t *testing.T) {
	for form, save := range savedForms {
		if got, err := DecodeText(save("é\n𝄞\n")); got != "é\n𝄞\n" || err != nil {
			t.Errorf("%s: got %q, %v", form, got, err)
		}
	}
	if _, err := DecodeText([]byte("a\n\xe9")); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
		t.Errorf("got %v", err)
	}
}

func TestScheduleNext(t *testing.T) {
	for _, tc := range []struct{ cron, zone, after, want string }{
		{"0 9 * * 1-5", "Europe/Berlin", "2026-01-09T08:00:00Z", "2026-01-12T08:00:00Z"},
		{"0 0 * * 7", "UTC", "2026-01-09T08:00:00Z", "2026-01-11T00:00:00Z"},
		{"0 0 * * 6-7", "UTC", "2026-01-10T08:00:00Z", "2026-01-11T00:00:00Z"},
		{"0 0 * * 7-7", "UTC", "2026-01-09T08:00:00Z", "2026-01-11T00:00:00Z"},
		{"0 0 * * 1-7/2", "UTC", "2026-01-09T08:00:00Z", "2026-01-11T00:00:00Z"},
		{"0 0 * * TUE-7/2", "UTC", "2026-01-10T08:00:00Z", "2026-01-13T00:00:00Z"},
		{"@every 10m", "UTC", "2026-01-09T08:03:07Z", "2026-01-09T08:10:00Z"},
		{"30 2 * * *", "America/New_York", "2026-03-08T05:00:00Z", "2026-03-08T07:30:00Z"}, // 2:30 is skipped
		{"30 2 * * *", "Europe/Berlin", "2026-03-29T00:00:00Z", "2026-03-29T01:30:00Z"},
		{"30 1 * * *", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-02T06:30:00Z"}, // 1:30 comes twice
		{"30 * * * *", "America/New_York", "2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"},
		{"TZ=", "UTC", "2026-01-09T08:00:00Z", "0001-01-01T00:00:00Z"},
	} {
		after, _ := time.Parse(time.RFC3339, tc.after)
		if got := (&Schedule{Cron: tc.cron, Timezone: tc.zone}).Next(after).UTC().Format(time.RFC3339); got != tc.want {
			t.Errorf("%q in %s after %s: got %s, want %s", tc.cron, tc.zone, tc.after, got, tc.want)
		}
	}
}
