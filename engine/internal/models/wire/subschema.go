package wire

import (
	"bytes"
	"encoding/json"
	"regexp/syntax"
	"strings"
)

// maxSchemaDepth bounds the work on a schema, each level of which is decoded
// anew. No provider takes one that is nearly as deep.
const maxSchemaDepth = 64

// adaptNested applies adaptNode throughout a schema or a list of schemas. What
// needs no change keeps its bytes.
func adaptNested(schema json.RawMessage, depth int) json.RawMessage {
	if depth > maxSchemaDepth || !mayNeedAdapting(schema) {
		return schema
	}
	if isBoolean(schema) { // Ollama reads only objects
		return json.RawMessage("{}")
	}
	changed := false
	visit := func(child json.RawMessage) json.RawMessage {
		adapted := adaptNested(child, depth+1)
		changed = changed || !bytes.Equal(adapted, child)
		return adapted
	}
	if list := decode[[]json.RawMessage](schema); list != nil {
		for i := range list {
			list[i] = visit(list[i])
		}
		return encode(list)
	}
	node := decode[object](schema)
	for key, value := range node {
		switch key {
		case "prefixItems", "allOf", "anyOf", "oneOf":
			node[key] = visit(value)
		case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
			"propertyNames", "not", "if", "then", "else":
			if !isBoolean(value) {
				node[key] = visit(value)
			}
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			node[key] = visitMembers(value, visit)
		}
	}
	if !adaptNode(node) && !changed {
		return schema
	}
	return encode(node)
}

// mayNeedAdapting is a quick test on the text. Most schemas fail it, and need not be decoded.
func mayNeedAdapting(schema json.RawMessage) bool {
	count := func(text string) int { return bytes.Count(schema, []byte(text)) }
	return count(`"array"`) > 0 || count(`"pattern`) > 0 || count("true") > 0 ||
		count("false") > count(`"additionalProperties":false`)
}

func isBoolean(value json.RawMessage) bool {
	return string(value) == "true" || string(value) == "false"
}

// visitMembers keeps the bytes, and so the order, of an object whose members do not change.
func visitMembers(value json.RawMessage, visit func(json.RawMessage) json.RawMessage) json.RawMessage {
	members := decode[object](value)
	changed := false
	for name, member := range members {
		members[name] = visit(member)
		changed = changed || !bytes.Equal(members[name], member)
	}
	if !changed {
		return value
	}
	return encode(members)
}

// adaptNode mends what would make a provider reject the whole request.
func adaptNode(node object) (changed bool) {
	if lacksItems(node) { // OpenAI insists on items
		node["items"] = encode(object{})
		changed = true
	}
	if isTuple(node) { // Anthropic checks against draft 2020-12, where a tuple is prefixItems
		if len(decode[[]json.RawMessage](node["items"])) > 0 {
			node["prefixItems"] = node["items"]
		}
		node["items"] = encode(object{})
		delete(node, "additionalItems")
		changed = true
	}
	if isBoolean(node["required"]) { // valid only in draft 3 of JSON Schema
		delete(node, "required")
		changed = true
	}
	pattern := decode[string](node["pattern"])
	anchored := strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$") // llama.cpp requires both anchors
	if node["pattern"] != nil && (!anchored || !isPortable(pattern)) {
		delete(node, "pattern")
		description := decode[string](node["description"]) + " (must match /" + pattern + "/)"
		node["description"] = encode(strings.TrimSpace(description))
		changed = true
	}
	for pattern := range decode[object](node["patternProperties"]) {
		if !isPortable(pattern) {
			delete(node, "patternProperties")
			delete(node, "additionalProperties")
			changed = true
		}
	}
	return changed
}

// isPortable says whether all providers' engines read a pattern: it has no
// look-around, back-reference, named group or Unicode class.
func isPortable(pattern string) bool {
	if strings.Contains(pattern, "(?<") {
		return false
	}
	_, err := syntax.Parse(pattern, syntax.Perl&^syntax.UnicodeGroups)
	return err == nil
}

// lacksItems reports whether a schema admits arrays and does not say of what.
func lacksItems(node object) bool {
	return bytes.Contains(node["type"], []byte(`"array"`)) && node["items"] == nil
}

// isTuple reports whether a schema lists its items one by one, as drafts before 2020-12 did.
func isTuple(node object) bool { return bytes.HasPrefix(node["items"], []byte("[")) }
