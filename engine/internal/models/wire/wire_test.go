package wire

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agt/agt/engine/model"
)

func TestNames(t *testing.T) {
	long := "mcp." + strings.Repeat("x", 60) + ".read"
	var tools []model.Tool
	clash := hashed("a.b", func(string) bool { return false })
	for _, name := range []string{"a.b", "a_b", "a/b", clash, long + "1", long + "2", "mcp.team/tracker.list", "读", "写"} {
		tools = append(tools, model.Tool{Name: name})
	}
	n := newNames(tools)
	slices.Reverse(tools)
	reversed := newNames(tools)
	valid := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	for _, tool := range tools {
		name := n.toWire(tool.Name)
		if !valid.MatchString(name) || n.toReal(name) != tool.Name || reversed.toWire(tool.Name) != name {
			t.Errorf("%q is %q, which is invalid, ambiguous or unstable", tool.Name, name)
		}
	}
	for real, want := range map[string]string{"a_b": "^a_b$", "mcp.team/tracker.list": "^mcp_team_tracker_list$", long + "1": "^mcp_x.*_read1_"} {
		if name := n.toWire(real); !regexp.MustCompile(want).MatchString(name) {
			t.Errorf("%q is %q", real, name)
		}
	}
	for _, unknown := range []string{"", "a b", long} {
		if name := n.toWire(unknown); !valid.MatchString(name) || n.toReal(name) != name {
			t.Errorf("unknown %q is %q", unknown, name)
		}
	}
}

func TestAdaptSchema(t *testing.T) {
	const empty = `{"properties":{},"type":"object"}`
	for _, test := range []struct{ name, schema, want string }{
		{"none", ``, empty},
		{"boolean", `true`, empty},
		{"no properties", `{"type":"object","$schema":"http://json-schema.org/draft-07/schema#"}`, empty},
		{"order and numbers are kept",
			`{"properties":{"z":{"maximum":9007199254740993},"a":{"type":"array","items":{"$ref":"#"}}},"type":"object"}`,
			`{"properties":{"z":{"maximum":9007199254740993},"a":{"type":"array","items":{"$ref":"#"}}},"type":"object"}`},
		{"root anyOf",
			`{"anyOf":[{"properties":{"by":{"const":1},"id":{}},"required":["by","id"]},{"properties":{"by":{"const":2}},"required":["by"]}]}`,
			`{"properties":{"by":{"anyOf":[{"const":1},{"const":2}]},"id":{}},"required":["by"],"type":"object"}`},
		{"root reference with a cycle",
			`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}],"properties":{"x":{}},"required":["x"]}}}`,
			`{"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}],"properties":{"x":{}},"required":["x"]}},"properties":{"x":{}},"required":["x"],"type":"object"}`},
		{"unanchored pattern",
			`{"properties":{"a":{"description":"A","pattern":"^x"},"pattern":{"pattern":"^[0-9]+$"}}}`,
			`{"properties":{"a":{"description":"A (must match /^x/)"},"pattern":{"pattern":"^[0-9]+$"}},"type":"object"}`},
		{"look-ahead",
			`{"properties":{"a":{"pattern":"^(?!x).+$"}}}`,
			`{"properties":{"a":{"description":"(must match /^(?!x).+$/)"}},"type":"object"}`},
		{"Unicode class in a key's pattern",
			`{"propertyNames":{"pattern":"^\\p{L}$"}}`,
			`{"properties":{},"propertyNames":{"description":"(must match /^\\p{L}$/)"},"type":"object"}`},
		{"back-reference in patternProperties", `{"patternProperties":{"^(a)\\1$":{}},"additionalProperties":false}`, empty},
		{"booleans that Ollama cannot read",
			`{"additionalProperties":false,"properties":{"a":true,"b":{"anyOf":[false],"required":true}}}`,
			`{"additionalProperties":false,"properties":{"a":{},"b":{"anyOf":[{}]}},"type":"object"}`},
		{"a tuple of draft 7",
			`{"properties":{"a":{"type":"array","items":[{"type":"string"}],"additionalItems":false}}}`,
			`{"properties":{"a":{"items":{},"prefixItems":[{"type":"string"}],"type":"array"}},"type":"object"}`},
		{"array without items",
			`{"properties":{"a":{"anyOf":[{"type":["array","null"]}],"default":{"type":"array"}}}}`,
			`{"properties":{"a":{"anyOf":[{"items":{},"type":["array","null"]}],"default":{"type":"array"}}},"type":"object"}`},
	} {
		if got := string(adaptSchema([]byte(test.schema))); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestRetryWaitsAsAsked(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"2":                             6 * time.Second,
		"Sat, 01 Jan 2000 00:01:01 GMT": 0, // the test's clock starts at midnight
		"86400":                         0,
		"1e300":                         0,
		"40":                            80 * time.Second, // a third wait would pass the deadline
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
			defer cancel()
			c, start := &Client{timeout: time.Minute}, time.Now()
			err := c.Retry(ctx, func(context.Context) error {
				f := c.classify(http.StatusTooManyRequests, Report{})
				f.wait = retryAfter(http.Header{"Retry-After": {header}})
				return f
			})
			if waited := time.Since(start); waited != want || !errors.Is(err, model.ErrUnavailable) {
				t.Errorf("Retry-After %s: waited %s, want %s; %v", header, waited, want, err)
			}
		})
	}
}

func TestValidJSONText(t *testing.T) {
	for text, want := range map[string]string{
		`"\ud99c"`:             `"\ufffd"`,
		`"\uDE00\ud83d"`:       `"\ufffd\ufffd"`,
		`"\ud83d\ud83d\ude00"`: `"\ufffd\ud83d\ude00"`,
		`"\\ud99c \u00e9\n"`:   `"\\ud99c \u00e9\n"`,
		"\"\xff\"":             "\"\ufffd\"",
		`"\ud8`:                `"\ud8`,
		`"\`:                   `"\`,
	} {
		if got := validJSONText(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func FuzzAdaptSchema(f *testing.F) {
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}],"properties":{"x":true},"required":["x"]}}}`)
	f.Add(`{"anyOf":[{"properties":{"a":{"type":"array"}}},{"properties":{"a":{"pattern":"^(?!x)\ud99c$"}}}]}`)
	f.Add(`{"patternProperties":{"\\p{L}":{"items":[false]}},"additionalProperties":false,"required":true}`)
	f.Fuzz(func(t *testing.T, schema string) {
		adapted := adaptSchema([]byte(schema))
		root := decode[object](adapted)
		if string(root["type"]) != `"object"` || decode[object](root["properties"]) == nil || root["anyOf"] != nil {
			t.Fatalf("the root of %s is not a plain object", adapted)
		}
		if validJSONText(string(adapted)) != string(adapted) {
			t.Fatalf("%q is not valid text", adapted)
		}
		for name := range decode[object](decode[object]([]byte(validJSONText(schema)))["properties"]) {
			property := decode[object](root["properties"])[name]
			if property == nil || !isPortable(decode[string](decode[object](property)["pattern"])) {
				t.Fatalf("the property %q is lost, or has a pattern that is not portable, in %s", name, adapted)
			}
		}
	})
}
