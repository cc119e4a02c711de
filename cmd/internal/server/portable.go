package server

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine"
)

const (
	// maxName is the longest tool name that Claude Desktop takes.
	maxName = 64
	// maxNewName leaves room for "agt" in Cursor, which allows 60 characters for server and tool together.
	maxNewName = 56
)

// refusesDots reports whether a request comes from a client that is known to
// refuse a server for a dot in a tool's name. Over HTTP, the protocol revisions
// before 2026 name the client only in their first request, so the User-Agent counts too.
func refusesDots(request *mcp.ListToolsRequest) bool {
	var client string
	if info := request.ClientInfo(); info != nil {
		client = info.Name
	}
	if request.Extra != nil {
		client += " " + request.Extra.Header.Get("User-Agent")
	}
	isThis := func(name string) bool { return strings.Contains(strings.ToLower(client), name) }
	strict := []string{"claude-ai", "claude desktop", "cursor", "copilot", "visual studio", "visual-studio", "vscode", "windsurf"}
	return slices.ContainsFunc(strict, isThis)
}

// withPlainNames returns a list of tools under the names that every client accepts.
func (sc *scope) withPlainNames(result mcp.Result) mcp.Result {
	list, ok := result.(*mcp.ListToolsResult)
	if !ok || list == nil {
		return result
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for i, t := range list.Tools {
		if plain, renamed := sc.plainNames[t.Name]; renamed {
			// The server's own tool is shared with other clients.
			copied := *t
			copied.Name = plain
			copied.Title = t.Name
			list.Tools[i] = &copied
		}
	}
	return list
}

// ownName returns agt's name for a tool that a client has called by either of its names.
func (sc *scope) ownName(called string) string {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for own, plain := range sc.plainNames {
		if plain == called {
			return own
		}
	}
	return called
}

// portableNames returns a new name for each tool whose own name some clients
// refuse. They take only letters, digits, "_" and "-".
func portableNames(tools []engine.ToolInfo) map[string]string {
	claims := map[string]int{agentListTool().Name: 1, agentPromptTool().Name: 1}
	for _, t := range tools {
		claims[underscored(t.Name)]++
	}
	renamed := map[string]string{}
	for _, t := range tools {
		name := underscored(t.Name)
		if name == t.Name && len(name) <= maxName {
			continue
		}
		if len(name) > maxNewName || claims[name] > 1 {
			sum := sha256.Sum256([]byte(t.Name))
			suffix := fmt.Sprintf("_%x", sum[:4])
			// The end of a name says more than its start, which is the server's.
			name = name[max(0, len(name)+len(suffix)-maxNewName):] + suffix
		}
		renamed[t.Name] = name
	}
	return renamed
}

func underscored(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

// portableSchema returns an input schema that strict clients accept. Calls
// are still checked against the original.
func portableSchema(original json.RawMessage) map[string]any {
	var schema map[string]any
	decoder := json.NewDecoder(bytes.NewReader(original))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil || schema == nil {
		schema = map[string]any{}
	}
	schema["type"] = "object" // MCP wants an object at the root, which arguments always are
	if schema["properties"] == nil {
		schema["properties"] = map[string]any{}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		liftProperties(schema, keyword)
	}
	addItems(schema)
	return schema
}

// liftProperties replaces a combination at the root, which Anthropic's API
// refuses, by the properties that its branches name.
func liftProperties(schema map[string]any, keyword string) {
	branches, _ := schema[keyword].([]any)
	delete(schema, keyword)
	properties, ok := schema["properties"].(map[string]any)
	if !ok {
		return
	}
	choices := map[string][]any{}
	for _, branch := range branches {
		fields, _ := branch.(map[string]any)
		named, _ := fields["properties"].(map[string]any)
		for name, property := range named {
			choices[name] = append(choices[name], property)
		}
	}
	for name, list := range choices {
		if properties[name] == nil {
			properties[name] = map[string]any{"anyOf": list}
		}
	}
}

// addItems gives every array in a schema an "items", without which VS Code refuses the tool.
func addItems(value any) {
	switch schema := value.(type) {
	case []any:
		for _, branch := range schema {
			addItems(branch)
		}
	case map[string]any:
		types, _ := schema["type"].([]any)
		if schema["items"] == nil && (schema["type"] == "array" || slices.Contains(types, "array")) {
			schema["items"] = map[string]any{}
		}
		for _, keyword := range []string{"items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"} {
			addItems(schema[keyword])
		}
		for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions"} {
			named, _ := schema[keyword].(map[string]any)
			for _, inner := range named {
				addItems(inner)
			}
		}
	}
}
