package secret

import (
	"encoding/json"
	"path/filepath"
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
