package resources

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/agt/agt/resources/internal/tree"
)

func TestSchemasUseOnlyKeywordsThatAreEnforced(t *testing.T) {
	for _, kind := range []Kind{KindAgent, KindTool, KindMCP, KindSchedule, KindTest, KindSkill, KindConfig, KindLayer, "policy", "lock"} {
		published, err := FileSchema(kind)
		if err != nil {
			t.Fatal(err)
		}
		understood := asJSON(t, lazyRule(string(kind))())
		if diff := cmp.Diff(generic(published), generic([]byte(understood))); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}

func TestProfileSchema(t *testing.T) {
	schema := compileFileSchema(t, KindProfile)
	if schema.Validate([]byte(`{"db":{},"agents":{"inline":{"a":{"system_prompt":"p"}}}}`)) != nil || schema.Validate([]byte(`{"agents":{"inline":{"a":{}}}}`)) == nil {
		t.Error("the schema does not describe the profile tables")
	}
}

func compileFileSchema(t *testing.T, kind Kind) *Schema {
	t.Helper()
	data, err := FileSchema(kind)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := CompileSchema(data)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// withoutFormats drops agt's own formats, which other validators pass over.
func withoutFormats(r *rule) *rule {
	if r != nil {
		r.Format, r.PropertyNames = "", nil
		withoutFormats(r.Items)
		for _, sub := range r.Properties {
			withoutFormats(sub)
		}
		if r.Additional != nil {
			withoutFormats(r.Additional.rule)
		}
	}
	return r
}

func TestVerdictsMatchAFullValidator(t *testing.T) {
	values := []string{`null`, `true`, `0`, `1`, `-1`, `1.5`, `3000000000`, `""`, `"x"`, `[]`, `["a","a"]`, `["read_only"]`, `[1]`, `{}`, `{"x":"y"}`}
	for file := range parsers {
		kind, extension, _ := strings.Cut(file, ".")
		full, ours := compileFileSchema(t, Kind(kind)), withoutFormats(lazyRule(kind)())
		checkSeeded(t, 300, func(rt *rapid.T) {
			p := parseWith(sourceOf(file, sample(t, file)), extension == "json")
			parent := p.root
			n := rapid.SampledFrom(parent.Children).Draw(rt, "member")
			for len(n.Children) > 0 && rapid.IntRange(0, 4).Draw(rt, "descend") > 0 {
				parent, n = n, rapid.SampledFrom(n.Children).Draw(rt, "member")
			}
			switch rapid.IntRange(0, 5).Draw(rt, "change") {
			case 0:
				parent.Delete(n)
			case 1:
				parent.Rename(n, n.Key+"x")
			default:
				value, _ := tree.ParseJSON(rapid.SampledFrom(values).Draw(rt, "value"))
				n.Kind, n.Text, n.Children = value.Kind, value.Text, value.Children
			}
			data := json.RawMessage(p.root.JSON())
			p.checkFile(ours)
			if err := full.Validate(data); (err != nil) != p.diags.HasErrors() {
				rt.Fatalf("%s\nfull validator: %v\nours: %v", data, err, p.diags)
			}
		})
	}
}

func TestSchemaDefaultsAreTheRealOnes(t *testing.T) {
	agent, _ := ParseAgent(sourceOf("a.toml", "[agent]\nname = 'a'"))
	var compare func(path string, r *rule, value *tree.Node)
	compare = func(path string, r *rule, value *tree.Node) {
		if value == nil {
			return
		}
		if r.Default != nil && string(r.Default) != string(value.JSON()) {
			t.Errorf("%s defaults to %s, but its schema says %s", path, value.JSON(), r.Default)
		}
		for key, sub := range r.Properties {
			compare(joinKey(path, key), sub, value.Member(key))
		}
	}
	for r, value := range map[*rule]any{agentRule().Properties["agent"]: agent, configRule(): MergeConfig()} {
		n, err := tree.ParseJSON(asJSON(t, value))
		if err != nil {
			t.Fatal(err)
		}
		compare("", r, n)
	}
}
