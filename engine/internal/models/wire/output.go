package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/agt/agt/engine/model"
)

// outputSchema returns the schema to send with a request, or nil. Leaving it
// out is safe: the system prompt has it too, and the loop checks the answer.
func (m *Model) outputSchema(req model.Request) json.RawMessage {
	if m.dropped[answerSchema].Load() || len(req.Tools) > 0 && !m.TakesSchemaWithTools {
		return nil
	}
	return req.OutputSchema
}

// IsStrict reports whether a schema has the shape that OpenAI's strict mode
// asks for: an object at the top, and every object closed, with all its properties required.
func IsStrict(schema json.RawMessage) bool {
	return decode[string](decode[object](schema)["type"]) == "object" && isStrictNode(schema)
}

func isStrictNode(schema json.RawMessage) bool {
	node := decode[object](schema)
	var children []json.RawMessage
	for key, value := range node {
		switch key {
		case "allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "patternProperties", "uniqueItems":
			return false
		case "items":
			children = append(children, value)
		case "anyOf":
			children = append(children, decode[[]json.RawMessage](value)...)
		case "properties", "$defs", "definitions":
			for _, member := range decode[object](value) {
				children = append(children, member)
			}
		}
	}
	for _, child := range children {
		if !isStrictNode(child) {
			return false
		}
	}
	if bytes.Contains(node["type"], []byte(`"object"`)) {
		return isClosed(node)
	}
	typed := node["type"] != nil || node["anyOf"] != nil || node["$ref"] != nil
	return typed && !lacksItems(node)
}

// isClosed reports whether an object must have all its properties, and no others.
func isClosed(node object) bool {
	required := decode[[]string](node["required"])
	for name := range decode[object](node["properties"]) {
		if !slices.Contains(required, name) {
			return false
		}
	}
	return string(node["additionalProperties"]) == "false"
}
