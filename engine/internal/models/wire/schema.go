package wire

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// object is a JSON object whose values keep their bytes, and so their order.
type object map[string]json.RawMessage

// OfferedSchema returns a tool's schema as agt offers it to a model: one object, with the properties of all its branches.
func OfferedSchema(schema json.RawMessage) json.RawMessage { return adaptSchema(schema) }

// adaptSchema returns a copy of a tool's schema that providers accept: its
// root is a plain object with properties, every array has items, and every
// pattern is one that they all read. The copy may allow more than the original.
// That is safe, since a call's arguments are checked against the original.
func adaptSchema(schema json.RawMessage) json.RawMessage {
	schema = json.RawMessage(validJSONText(string(schema)))
	root := decode[object](schema)
	if root == nil {
		root = object{}
	}
	if root["$ref"] != nil || root["allOf"] != nil || root["anyOf"] != nil || root["oneOf"] != nil {
		f := flattener{document: schema, refs: map[string]shape{}}
		flat := f.flatten(schema)
		root["properties"] = encode(flat.properties)
		delete(root, "additionalProperties")
		delete(root, "required")
		if len(flat.required) > 0 {
			root["required"] = encode(flat.required)
		}
	}
	for _, key := range []string{"$schema", "$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const", "if", "then", "else"} {
		delete(root, key)
	}
	root["type"] = encode("object")
	if decode[object](root["properties"]) == nil {
		root["properties"] = encode(object{})
	}
	return adaptNested(encode(root), 0)
}

// shape is what an object schema says of its properties.
type shape struct {
	properties object
	required   []string
}

func (s shape) addProperties(more object) {
	for name, schema := range more {
		if known, ok := s.properties[name]; ok && !bytes.Equal(known, schema) {
			schema = encode(object{"anyOf": encode([]json.RawMessage{known, schema})})
		}
		s.properties[name] = schema
	}
}

type flattener struct {
	document json.RawMessage
	refs     map[string]shape
}

// flatten gathers the properties of all branches. Of alternatives, it requires
// only what each of them does.
func (f flattener) flatten(schema json.RawMessage) shape {
	if schema == nil {
		return shape{properties: object{}}
	}
	node := decode[object](schema)
	flat := shape{object{}, decode[[]string](node["required"])}
	all := []shape{f.follow(decode[string](node["$ref"]))}
	for _, branch := range decode[[]json.RawMessage](node["allOf"]) {
		all = append(all, f.flatten(branch))
	}
	for _, part := range append(all, f.either(node["anyOf"]), f.either(node["oneOf"])) {
		flat.addProperties(part.properties)
		flat.required = append(flat.required, part.required...)
	}
	maps.Copy(flat.properties, decode[object](node["properties"]))
	slices.Sort(flat.required)
	flat.required = slices.Compact(flat.required)
	return flat
}

// either flattens the branches of an anyOf or a oneOf.
func (f flattener) either(branches json.RawMessage) shape {
	flat := shape{properties: object{}}
	for i, branch := range decode[[]json.RawMessage](branches) {
		part := f.flatten(branch)
		flat.addProperties(part.properties)
		if i == 0 {
			flat.required = part.required
		}
		flat.required = slices.DeleteFunc(flat.required, func(name string) bool { return !slices.Contains(part.required, name) })
	}
	return flat
}

// follow flattens the target of a local reference, once.
func (f flattener) follow(ref string) shape {
	if known, seen := f.refs[ref]; seen {
		return known
	}
	f.refs[ref] = shape{} // ends a cycle
	f.refs[ref] = f.flatten(Resolve(f.document, ref))
	return f.refs[ref]
}

// Resolve returns the part of a schema that a local reference names, or nil.
func Resolve(document json.RawMessage, ref string) json.RawMessage {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return nil
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	target := document
	for key := range strings.SplitSeq(pointer, "/") {
		target = decode[object](target)[unescape.Replace(key)]
	}
	return target
}

// decode returns the zero value for JSON of another type.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // every value here was decoded from JSON
	return data
}
