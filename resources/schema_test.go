package resources

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSchemaValidate(t *testing.T) {
	const (
		search   = `{"type":"object","additionalProperties":false,"required":["query"],"properties":{"query":{"type":"string"},"limit":{"type":"integer","minimum":1},"mode":{"enum":["a","b"]}}}`
		draft7   = `{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"string"}],"additionalItems":false}`
		nested   = `{"$ref":"#/$defs/node","$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}}}`
		either   = `{"anyOf":[{"required":["a"]},{"required":["b"]}]}`
		lookhead = `{"pattern":"^(?!tmp)[\\w-.]+$"}`
	)
	for _, tc := range []struct{ schema, value, want string }{
		{search, `{"query":"q","limit":3}`, ""},
		{search, ``, `missing required property "query"`},
		{search, `[]`, "must be of type object, not array"},
		{search, `{"query":"a`, "not valid JSON: unexpected EOF"},
		{search, `{"query":1,"limit":0}`, "limit: must be at least 1; query: must be of type string, not number"},
		{search, `{"query":"q","limt":1}`, `unknown property "limt" (did you mean "limit"?)`},
		{search, `{"query":"q","z":1}`, `unknown property "z" (the properties are limit, mode, query)`},
		{search, `{"query":"q","mode":"c"}`, "mode: value must be one of 'a', 'b'"},
		{draft7, `["a"]`, ""},
		{draft7, `[1]`, "0: must be of type string, not number"},
		{nested, `{"next":{"next":{}}}`, ""},
		{nested, `{"next":{"next":1}}`, "next.next: must be of type object, not number"},
		{either, `{}`, `fits none of the alternatives: (missing required property "a") or (missing required property "b")`},
		{lookhead, `"a-b.c"`, ""},
		{lookhead, `"tmp1"`, `must match the pattern ^(?!tmp)[\w-.]+$`},
		{`{"pattern":"^\\p{L}+$"}`, `"é"`, ""},
		{``, `{"any":1}`, ""},
		{`{}`, strings.Repeat("[", 65) + strings.Repeat("]", 65), "the value is nested more than 64 levels deep"},
	} {
		schema, err := CompileSchema([]byte(tc.schema))
		if err != nil {
			t.Fatalf("%s: %v", tc.schema, err)
		}
		got := ""
		if err := schema.Validate([]byte(tc.value)); err != nil {
			got = err.Error()
		}
		if got != tc.want {
			t.Errorf("%s against %s:\n got %s\nwant %s", tc.value, tc.schema, got, tc.want)
		}
	}
}

func TestCompileSchemaRefuses(t *testing.T) {
	local := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(local, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		`{"$ref":"file://` + filepath.ToSlash(local) + `"}`: "external references are not loaded",
		`{"$ref":"other.json"}`:                             "refers to other.json",
		`{"$ref":"#/$defs/gone"}`:                           "#/$defs/gone",
		`{"properties":{"a":{"type":"text"}}}`:              "properties.a.type: ",
		`{"pattern":"("}`:                                   "pattern: ",
		`{`:                                                 "not valid JSON",
		strings.Repeat(`{"not":`, 65) + `{}` + strings.Repeat(`}`, 65): "more than 64 levels",
		`{"allOf":[` + strings.Repeat(`{},`, 5000) + `{}]}`:            "more than 5000 parts",
		`{"title":"` + strings.Repeat("x", 1<<20) + `"}`:               "limit of 1 MiB",
	} {
		if _, err := CompileSchema([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want an error with %q", schema, err, want)
		}
	}
}

func TestValidateEndsInBoundedTime(t *testing.T) {
	doubling := `{"$ref":"#/$defs/0","$defs":{"60":{"type":"string"}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1)
	}
	for name, text := range map[string]string{"pattern": `{"not":{"pattern":"^(a+)+\\1$"}}`, "references": doubling + `}}`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			schema, err := CompileSchema([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if err := schema.Validate([]byte(`"` + strings.Repeat("a", 80) + `!"`)); err == nil || !strings.Contains(err.Error(), "took too long") {
				t.Errorf("got %v, want a time limit", err)
			}
		})
	}
}
