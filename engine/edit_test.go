package engine_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

func TestSavingConfigTrustsOnlyWhatItChanges(t *testing.T) {
	const (
		theirs = "[models.theirs]\nprovider = \"openai\"\nmodel = \"m\"\napi_key_env = \"THEIR_KEY\"\n"
		mine   = "[models.mine]\nprovider = \"openai\"\nmodel = \"m\"\napi_key_env = \"MY_KEY\"\n"
		script = "[tools.script.jira]\npath = \"jira.lua\"\n"
	)
	tests := []struct {
		name, cloned, saved string
		options             engine.EditOptions
		untrusted           []string
	}{
		{"an entry is added", theirs, mine + theirs, engine.EditOptions{}, []string{"model/theirs"}},
		{"an entry is changed", theirs, strings.Replace(theirs, "THEIR", "MY", 1), engine.EditOptions{}, nil},
		{"the clone's script is named", "", script, engine.EditOptions{}, []string{"tool/jira"}},
		{"the file is repaired", theirs + "[", theirs, engine.EditOptions{}, []string{"model/theirs"}},
		{"the text is not the host's", "", mine, engine.EditOptions{Untrusted: true}, []string{"model/mine"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			root := t.TempDir()
			check(os.Mkdir(filepath.Join(root, ".ctx"), 0o755))
			check(os.WriteFile(filepath.Join(root, ".ctx", "config.toml"), []byte(tt.cloned), 0o644))
			check(os.WriteFile(filepath.Join(root, "jira.lua"), []byte("tool = {}\nfunction tool.execute() end\n"), 0o644))
			e, err := engine.Open(root, engine.Options{Environ: []string{"CTX_CONFIG_DIR=" + t.TempDir()}})
			check(err)
			defer e.Close()

			target := engine.EditTarget{Kind: resources.KindConfig, Name: "config"}
			text, err := e.Resources().Read(target)
			check(err)
			target.Revision = text.Revision
			_, err = e.Resources().Edit(t.Context(), engine.EditText{Target: target, Text: []byte(tt.saved)}, tt.options)
			check(err)

			_, items, err := e.Trust().List()
			check(err)
			var untrusted []string
			for _, item := range items {
				untrusted = append(untrusted, item.ID)
			}
			if !slices.Equal(untrusted, tt.untrusted) {
				t.Errorf("untrusted: %v, want %v", untrusted, tt.untrusted)
			}
		})
	}
}
