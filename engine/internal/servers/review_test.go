package servers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestReview(t *testing.T) {
	with := func(property string) string { return `{"type":"object","properties":{` + property + `}}` }
	for _, c := range []struct{ name, schema, want string }{
		{"add", with(`"a":{"type":"array","items":{"pattern":"^a+$"},"description":"d"}`), ""},
		{"add", `{"type":"object","properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"description":"d"}}}`, ""},
		{"add", with(`"a":{},"b":{"description":" "},"c":{"description":"d"}`), "no description for a, b"},
		{"math.add", with(""), "only letters, digits, _ and -"},
		{"2fa", with(""), "Gemini"},
		{strings.Repeat("a", 58), with(""), "62 characters, and Cursor takes 60"},
		{"add", `{"properties":{}}`, `"type": "object"`},
		{"add", `{"type":"object"}`, `needs "properties"`},
		{"add", `{"type":"object","properties":{},"anyOf":[{"required":["a"]}]}`, "anyOf at the top"},
		{"add", with(`"filter[id]":{"description":"d"}`), `argument name "filter[id]"`},
		{"add", with(`"a":{"description":"d","properties":{"b":{"anyOf":[{"type":"array"}]}}}`), `"a.b" has no "items"`},
		{"add", with(`"a":{"description":"d","type":"array","items":[{}]}`), `a list for "items"`},
		{"add", with(`"a":{"description":"d","pattern":"^(?!x)"}`), `the pattern of "a"`},
	} {
		tool := resources.RemoteTool{Name: c.name, Description: "Does it.", InputSchema: json.RawMessage(c.schema)}
		got := review(&resources.Server{Name: "calc"}, []resources.RemoteTool{tool})
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%s %s: got %q, want only %q", c.name, c.schema, got, c.want)
		}
	}
}
