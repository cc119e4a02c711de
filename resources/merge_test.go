package resources

import (
	"fmt"
	"strings"
	"testing"
)

func configOf(t *testing.T, layer Layer, text string) *ConfigFile {
	t.Helper()
	file, _ := ParseConfig(Source{File: string(layer) + ".toml", Layer: layer, Data: []byte(text)})
	return file
}

func TestConfigSample(t *testing.T) {
	file := configOf(t, LayerProject, sample(t, "config.toml"))
	c := MergeConfig(file)
	for want, value := range map[string]any{
		`{"provider":"openai","model":"small","base_url":"http://127.0.0.1:8080/v1","api_key_env":"MODEL_KEY","temperature":0}`:                            c.Models["default"],
		`{"type":"git","root":".","follow_symlinks":false,"respect_gitignore":true,"url":"../handbook","branch":"main"}`:                                   c.Connectors["git:handbook"],
		`{"final_limit":10,"hybrid_alpha":0.5,"candidate_k_keyword":80,"candidate_k_vector":80,"group_by":"chunk","doc_agg":"max","max_chunks_per_doc":3}`: c.Retrieval,
		`{"path":"agents/triage.lua","file":"","timeout":30,"config":{"search_limit":5}}`:                                                                  file.Profiles["triage"].Script,
		`{"path":"tools/ticket.lua","file":"","timeout":2.5,"config":{"token":"${TRACKER_TOKEN}"}}`:                                                        file.ScriptTools["ticket"].Script,
		`["tracker.example.com"]`:     file.ScriptTools["ticket"].AllowHosts,
		`"Cut words.\nKeep facts.\n"`: file.Profiles["editor"].SystemPrompt,
	} {
		if got := asJSON(t, value); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestMergeReplacesSettingsByKeyAndEntriesWhole(t *testing.T) {
	c := MergeConfig(
		configOf(t, LayerGlobal, "[embedding]\nprovider = 'ollama'\ndims = 3\n[models.a]\nprovider = 'x'\nmodel = 'm'"),
		configOf(t, LayerProject, "[models.a]\nprovider = 'y'\n[embedding]\ndims = 4\n[chunking]\nmax_tokens = 40"),
	)
	if got := asJSON(t, []any{c.Embedding, c.Models, c.Chunking}); got != `[{"provider":"ollama","dims":4},{"a":{"provider":"y"},"default":{"provider":"extractive"}},{"max_tokens":40,"overlap_tokens":5}]` {
		t.Error(got)
	}
	for key, want := range map[string]string{"provider": "global global.toml:2:12", "dims": "project project.toml:4:8", "model": " :0:0"} {
		if layer, at := c.At("embedding", key); string(layer)+" "+at.String() != want {
			t.Errorf("%s is from %s %s, want %s", key, layer, at, want)
		}
	}
}

func TestBrokenEntryNeverFallsBack(t *testing.T) {
	global := configOf(t, LayerGlobal, "[models.default]\nprovider = 'x'\n[models.other]\nprovider = 'x'")
	for text, otherSurvives := range map[string]bool{
		"[models.default]\nprovider = 'y'\ntemprature = 1": true,
		"[model.default]\nprovider = 'y'":                  false,
		"[modles.default]\nprovider = 'y'":                 false,
		"[Models.default]\nprovider = 'y'":                 false,
		"[default]\nprovider = 'y'":                        false,
		"provider = 'y'":                                   false,
		"[llm.default]\nprovider = 'y'":                    false,
		"[agents.default]\nprovider = 'y'":                 false,
		"[models.default":                                  false,
	} {
		c := MergeConfig(global, configOf(t, LayerProject, text))
		if origin, broken := c.Broken("models", "default"); !broken || origin.Layer != LayerProject || c.Models["default"] != nil {
			t.Errorf("%q left the model %+v", text, c.Models["default"])
		}
		if (c.Models["other"] != nil) != otherSurvives {
			t.Errorf("%q: other = %+v", text, c.Models["other"])
		}
	}
}

func TestAMistypedHeaderBreaksOnlyTheTableThatWasMeant(t *testing.T) {
	for text, want := range map[string]string{
		"[conectors.filesystem.docs]":  "connectors",
		"[connectors.filesytem.docs]":  "connectors",
		"[embeding]\nprovider = 'x'":   "embedding",
		"[connectors.web.docs]":        "",
		"mode = 'x'":                   "",
		"[something_else]\nkey = true": "",
	} {
		c := MergeConfig(configOf(t, LayerProject, text))
		for table, name := range map[string]string{"connectors": "filesystem:docs", "embedding": "", "models": "other", "db": ""} {
			if _, broken := c.Broken(table, name); broken != (table == want) {
				t.Errorf("%q: %s is broken: %t", text, table, broken)
			}
		}
	}
}

func TestBrokenProfileSpoilsNothingElse(t *testing.T) {
	file, diags := ParseConfig(sourceOf("config.toml", "[agents.inline.bad]\nsystem_prompt = 1\n[agents.inline.good]\nsystem_prompt = 'p'"))
	bad := ID{KindProfile, "bad"}
	if _, remembered := file.Broken[bad]; !remembered || len(file.Profiles) != 1 || file.Profiles["good"] == nil || len(diags) != 1 || diags[0].Resource != bad {
		t.Errorf("profiles %v, broken %v, diagnostics %+v", file.Profiles, file.Broken, diags)
	}
}

func TestEveryBrokenProfileHasItsError(t *testing.T) {
	var text strings.Builder
	for i := range 2 * maxDiagnostics {
		fmt.Fprintf(&text, "[agents.inline.p%d]\nzzz = 1\n", i)
	}
	file, diags := ParseConfig(sourceOf("config.toml", text.String()))
	for _, d := range diags {
		delete(file.Broken, d.Resource)
	}
	if len(file.Broken) > 0 || len(file.Profiles) > 0 {
		t.Errorf("%d profiles are broken without an error, and %d are kept", len(file.Broken), len(file.Profiles))
	}
}
