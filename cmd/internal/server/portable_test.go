package server

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/agt/agt/engine"
)

func TestPortableNamesAreValidAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 70)
	want := map[string]string{
		"search":            "search",
		"workspace.read":    "workspace_read",
		"mcp.team/db.query": "mcp_team_db_query",
		"git_diff":          "git_diff",
		"git.diff":          "git_diff_[0-9a-f]{8}",
		"agent.list":        "agent_list_[0-9a-f]{8}",
		"mcp.a." + long:     "x{47}_[0-9a-f]{8}",
		"mcp.b." + long:     "x{47}_[0-9a-f]{8}",
		long:                "x{47}_[0-9a-f]{8}",
	}
	var tools []engine.ToolInfo
	for name := range want {
		tools = append(tools, engine.ToolInfo{Name: name})
	}
	sc := scope{plainNames: portableNames(tools)}
	taken := map[string]bool{}
	for name, pattern := range want {
		got := cmp.Or(sc.plainNames[name], name)
		if own := sc.ownName(got); own != name {
			t.Errorf("a call of %s reaches %s, want %s", got, own, name)
		}
		if taken[got] || !regexp.MustCompile("^"+pattern+"$").MatchString(got) {
			t.Errorf("%s is listed as %s, want %s and no other tool's name", name, got, pattern)
		}
		taken[got] = true
	}
}

func TestPortableSchema(t *testing.T) {
	for _, tc := range []struct{ schema, want string }{
		{`true`, `{"properties":{},"type":"object"}`},
		{
			`{"properties":{"a":{"type":["array","null"],"default":{"type":"array"}},"n":{"const":9007199254740993}}}`,
			`{"properties":{"a":{"default":{"type":"array"},"items":{},"type":["array","null"]},` +
				`"n":{"const":9007199254740993}},"type":"object"}`,
		},
		{
			`{"oneOf":[{"properties":{"id":{"type":"array"}}},{"properties":{"id":{"type":"string"}}}]}`,
			`{"properties":{"id":{"anyOf":[{"items":{},"type":"array"},{"type":"string"}]}},"type":"object"}`,
		},
	} {
		got, err := json.Marshal(portableSchema(json.RawMessage(tc.schema)))
		if err != nil || string(got) != tc.want {
			t.Errorf("%s\n got %s, %v\nwant %s", tc.schema, got, err, tc.want)
		}
	}
}
