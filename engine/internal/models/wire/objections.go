package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Objections says what model APIs would refuse in a tool that a client passed
// on unchanged, a sentence each.
func Objections(name string, schema json.RawMessage) []string {
	var found objections
	if plain(name) != name {
		found.addf("its name may hold only letters, digits, _ and - for OpenAI and Anthropic")
	} else if strings.ContainsAny(name[:1], "0123456789-") {
		found.addf("its name must begin with a letter or _ for Gemini")
	}
	if len(name) > maxNameLength {
		found.addf("its name has %d characters, and OpenAI takes %d", len(name), maxNameLength)
	}
	found.inRoot(decode[object](schema))
	found.inSchema("", schema, 0)
	return found
}

type objections []string

func (o *objections) addf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*o, text) {
		*o = append(*o, text)
	}
}

func (o *objections) inRoot(root object) {
	if decode[string](root["type"]) != "object" {
		o.addf(`its schema must have "type": "object" at the top for MCP clients, OpenAI and Anthropic`)
	} else if root["properties"] == nil {
		o.addf(`its schema needs "properties", even if empty, for OpenAI`)
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		if root[key] != nil {
			o.addf("its schema has %s at the top, which OpenAI and Anthropic refuse", key)
		}
	}
	for _, key := range []string{"enum", "not"} {
		if root[key] != nil {
			o.addf("its schema has %s at the top, which OpenAI refuses", key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(decode[object](root["properties"]))) {
		undotted := strings.ReplaceAll(name, ".", "_")
		if plain(undotted) != undotted || len(name) > maxNameLength {
			o.addf("Anthropic refuses the argument name %q: it takes up to %d letters, digits, _, . and -", name, maxNameLength)
		}
	}
}

// inSchema looks through a schema, or a list of them, that describes the argument at path.
func (o *objections) inSchema(path string, schema json.RawMessage, depth int) {
	if depth > maxSchemaDepth || !mayNeedAdapting(schema) {
		return
	}
	for _, branch := range decode[[]json.RawMessage](schema) {
		o.inSchema(path, branch, depth+1)
	}
	node := decode[object](schema)
	if lacksItems(node) {
		o.addf(`the array %q has no "items", which OpenAI and VS Code refuse`, path)
	}
	if isTuple(node) {
		o.addf(`the array %q has a list for "items", which Anthropic refuses: use an object for a tuple`, path)
	}
	if pattern := decode[string](node["pattern"]); !isPortable(pattern) {
		o.addf("the pattern of %q has a look-around, back-reference, named group or Unicode class, which some APIs refuse", path)
	}
	for _, key := range slices.Sorted(maps.Keys(node)) {
		switch key {
		case "items", "prefixItems", "additionalProperties":
			o.inSchema(path+"[]", node[key], depth+1)
		case "allOf", "anyOf", "oneOf":
			o.inSchema(path, node[key], depth+1)
		case "properties", "$defs", "definitions":
			members := decode[object](node[key])
			for _, name := range slices.Sorted(maps.Keys(members)) {
				o.inSchema(strings.TrimPrefix(path+"."+name, "."), members[name], depth+1)
			}
		}
	}
}
