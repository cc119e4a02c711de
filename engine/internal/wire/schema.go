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

// adaptSchema returns a copy of a tool's schema that providers accept: its
// root is a plain object with properties, every array has items, and every
// pattern is anchored. It may admit more than the original, against which
// arguments are checked.
func adaptSchema(schema json.RawMessage) json.RawMessage {
	root := decode[object](schema)
	if root == nil {
		root = object{}
	}
	if root["$ref"] != nil || root["allOf"] != nil || root["anyOf"] != nil || root["oneOf"] != nil {
		f := flattener{document: schema, refs: map[string]shape{}}
		flat := f.flatten(schema)
		root["properties"] = encode(flat.properties)
		delete(root, "additionalProperties")
		if delete(root, "required"); len(flat.required) > 0 {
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
	return adaptNested(encode(root))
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
	pointer, local := strings.CutPrefix(ref, "#/")
	if known, seen := f.refs[ref]; seen || !local {
		return known
	}
	target := f.document
	for key := range strings.SplitSeq(pointer, "/") {
		target = decode[object](target)[strings.NewReplacer("~1", "/", "~0", "~").Replace(key)]
	}
	f.refs[ref] = shape{} // ends a cycle
	f.refs[ref] = f.flatten(target)
	return f.refs[ref]
}

// adaptNested applies adaptNode throughout a schema or a list of schemas. What
// needs no change keeps its bytes.
func adaptNested(schema json.RawMessage) json.RawMessage {
	if !bytes.Contains(schema, []byte(`"array"`)) && !bytes.Contains(schema, []byte(`"pattern"`)) {
		return schema
	}
	changed := false
	visit := func(child json.RawMessage) json.RawMessage {
		adapted := adaptNested(child)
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
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf":
			node[key] = visit(value)
		case "properties", "patternProperties", "$defs", "definitions":
			children := decode[object](value)
			for name, child := range children {
				if adapted := visit(child); !bytes.Equal(adapted, child) {
					children[name], node[key] = adapted, nil
				}
			}
			if node[key] == nil {
				node[key] = encode(children)
			}
		}
	}
	if !adaptNode(node) && !changed {
		return schema
	}
	return encode(node)
}

// adaptNode gives an array the items that OpenAI insists on, and puts in words
// an unanchored pattern, for which llama.cpp rejects the whole request.
func adaptNode(node object) (changed bool) {
	if bytes.Contains(node["type"], []byte(`"array"`)) && node["items"] == nil {
		node["items"], changed = encode(object{}), true
	}
	if pattern := decode[string](node["pattern"]); node["pattern"] != nil && (!strings.HasPrefix(pattern, "^") || !strings.HasSuffix(pattern, "$")) {
		delete(node, "pattern")
		description := decode[string](node["description"]) + " (must match /" + pattern + "/)"
		node["description"], changed = encode(strings.TrimSpace(description)), true
	}
	return changed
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
