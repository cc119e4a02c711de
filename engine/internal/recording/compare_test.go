package recording

import "testing"

func TestTheSummaryCountsOnlyTestsThatBothSidesHave(t *testing.T) {
	c := &Comparison{}
	for change, count := range map[Change]int{Broke: 2, Fixed: 1, Same: 16, Changed: 1, Added: 2} {
		for range count {
			c.Tests = append(c.Tests, TestChange{Change: change})
		}
	}
	c.Tokens.Before = 1000
	c.Tokens.After = 1180
	const want = "3 of 20 tests changed their verdict; 1 changed in other ways; 2 added; 18% more tokens"
	if got := c.summary(); got != want {
		t.Errorf("got %q", got)
	}
}

func TestWhatBecameOfATest(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          Change
	}{
		{"passed", "passed", Same},
		{"failed", "failed", Same},
		{"passed", "unrecorded", Broke},
		{"passed", "skipped", Broke},
		{"failed", "invalid", Changed},
		{"unrecorded", "passed", Changed},
		{"", "failed", Added},
	} {
		if got := compareTest("t", version{verdict: c.before}, version{verdict: c.after}).Change; got != c.want {
			t.Errorf("from %q to %q is %s, want %s", c.before, c.after, got, c.want)
		}
	}
}
