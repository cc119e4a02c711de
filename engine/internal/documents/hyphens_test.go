package documents

import "testing"

func TestHyphensAtTheEndsOfLines(t *testing.T) {
	x := newExtractor(t)
	for _, c := range []struct{ first, second, elsewhere, want string }{
		{"a manip-", "ulated part", "End", "a manipulated part"},
		{"part AB-", "CD", "End", "part AB-CD"},
		{"an X-", "ray", "End", "an X-ray"},
		{"the anti-", "Stokes line", "End", "the anti-Stokes line"},
		{"in mid-", "2026", "End", "in mid-2026"},
		{"state-of-", "the-art", "End", "state-of-the-art"},
		{"the vice-", "president", "A Vice-President.", "the vice-president"},
		{"NO WAR-", "RANTY", "A warranty.", "NO WARRANTY"},
	} {
		got := extract(t, x, "a.pdf", pdfOf("", pdfLines(c.first, c.second), pdfLines(c.elsewhere)))
		want := "[page 1]\n" + c.want + "\n\n[page 2]\n" + c.elsewhere + "\n"
		if got.Text != want {
			t.Errorf("got %q, want %q", got.Text, want)
		}
	}
}
