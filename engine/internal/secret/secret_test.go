package secret

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	var set Set
	keyFile := filepath.Join(t.TempDir(), "id")
	set.AddEnviron([]string{"SERVICE_TOKEN=open sesame\"", "PIN_KEY=12345678", "OLLAMA_KEY=ollama", "KEY_PATH=/somewhere/else",
		"PGPASSWORD=correct-horse", "POSTGRES_PASSWORD=postgres", "SSH_KEY=" + keyFile, "LONG_KEY=0123456789abcdefghijklmnopqrst"})
	for text, want := range map[string]string{
		`got open sesame"`:           "got " + Mask,
		`{"a":"open sesame\""}`:      `{"a":"` + Mask + `"}`,
		"correct-horse":              Mask,
		"image: postgres " + keyFile: "image: postgres " + keyFile,
		"0123456789abcdefg[cut]":     Mask + "fg[cut]",
		"?t=open+sesame%22":          "?t=" + Mask,
		"ollama in /somewhere/else":  "ollama in /somewhere/else",
	} {
		if got := set.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
	if got := set.RedactJSON(json.RawMessage(`{"pin":12345678}`)); !json.Valid(got) || strings.Contains(string(got), "1234") {
		t.Errorf("RedactJSON = %s", got)
	}
}

func TestStreamMasksASecretSplitAnywhere(t *testing.T) {
	var set Set
	set.Add("hush-hush-42")
	const text = "say hush-hush-42, then hush"
	for size := 1; size <= len(text); size++ {
		var got strings.Builder
		write, flush := set.Stream(func(s string) { got.WriteString(s) })
		for i := 0; i < len(text); i += size {
			write(text[i:min(i+size, len(text))])
		}
		flush()
		if want := "say " + Mask + ", then hush"; got.String() != want {
			t.Errorf("pieces of %d: %q", size, got.String())
		}
	}
}

func TestOrdinaryTextIsNeverChanged(t *testing.T) {
	var set Set
	set.AddEnviron([]string{
		"CACHE_KEY=documentation-site-build-v2", "SORT_KEY=created_at", "SITE_TOKEN=documentation-site-deploy-2", "A_SECRET=redacted",
		"SIGNING_KEY=-----BEGIN PRIVATE KEY-----\nbWFkZSB1cCBmb3IgYSB0ZXN0\n-----END PRIVATE KEY-----",
		"ACCOUNT_SECRET={\n  \"type\": \"service_account\",\n  \"id\": \"5f1c0a9e77d2b4c6\"\n}",
	})
	for _, text := range []string{
		"See the documentation for the site-build-v2 and site-deploy-2 jobs.",
		"key: documentation-site-build-v2, ordered by created_at",
		"A key starts with -----BEGIN PRIVATE KEY-----\nand ends with\n-----END PRIVATE KEY-----",
		"{\n  \"type\": \"service_account\",\n  \"name\": \"sample\"\n}",
		Mask,
	} {
		if got := set.Redact(text); got != text {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
	if got := set.Redact("documentation-site-deploy-2"); got != Mask {
		t.Errorf("the whole credential gives %q", got)
	}
}

func TestCredentialOfSeveralLines(t *testing.T) {
	var set Set
	set.Add("apple river stone\nmaple cloud\n\nlantern")
	set.Add("-----BEGIN KEY-----\r\nbWFkZSB1cCBmb3IgYSB0ZXN0\r\nAB==\r\n-----END KEY-----")
	for text, want := range map[string]string{
		"apple river stone\nmaple cloud\n\nlantern":                 "*\n*\n*\n*",
		"7\tk=apple river stone\n8\tmaple cloud\n9\t\n10\tlantern;": "7\tk=*\n8\t*\n9\t\n10\t*;",
		" apple river stone\r\n-maple cloud\r\n+x\r\n \r\n lantern": " *\r\n-*\r\n+x\r\n \r\n *",
		"2\tbWFkZSB1cCBmb3IgYSB0ZXN0\n":                             "2\t*\n",
		"+  AB==\n+  -----END KEY-----\n":                           "+  *\n+  *\n",
		"a lantern under a maple cloud":                             "a lantern under a maple cloud",
	} {
		want = strings.ReplaceAll(want, "*", Mask)
		if got := set.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
		data, _ := json.Marshal([]string{text})
		var got []string
		if err := json.Unmarshal(set.RedactJSON(data), &got); err != nil || got[0] != want {
			t.Errorf("RedactJSON(%s) holds %q, want %q: %v", data, got, want, err)
		}
	}
}

// However a text is cut into pieces, the stream gives what Redact gives for the whole.
func FuzzStream(f *testing.F) {
	f.Add("hush-hush-42", "hush-42-and-more", "say hush-hush-42-and-more, then hush", uint8(3))
	f.Add("abababab", "", "ababababababa", uint8(0))
	f.Add("first line\nsecond line\n\nthird", "x", "1\tfirst line\n2\tsecond line\n3\t\n4\tthird\n\n\n\nfirst line", uint8(4))
	f.Add("0123456789abcdefghijklmnopqrst", "a\"b<c>d\\e", `0123456789abcdefg "a\"b\u003cc>d\\e"`, uint8(7))
	f.Fuzz(func(t *testing.T, one, other, text string, size uint8) {
		var set Set
		set.Add(one)
		set.Add(other)
		var got strings.Builder
		write, flush := set.Stream(func(s string) { got.WriteString(s) })
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			write(string(piece))
		}
		flush()
		want := set.Redact(text)
		if got.String() != want {
			t.Errorf("streamed %q, want %q", got.String(), want)
		}
		if strings.Count(want, "\n") != strings.Count(text, "\n") {
			t.Errorf("the number of lines changed: %q", want)
		}
		for kept := range strings.SplitSeq(want, Mask) {
			if slices.ContainsFunc(set.values, func(value string) bool { return strings.Contains(kept, value) }) {
				t.Errorf("a credential is left in %q", want)
			}
		}
		if data := []byte(text); json.Valid(data) && !json.Valid(set.RedactJSON(data)) {
			t.Errorf("RedactJSON gives %s", set.RedactJSON(data))
		}
	})
}
