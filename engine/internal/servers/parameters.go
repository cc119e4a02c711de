package servers

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
)

// Parameter is an argument of a tool or a prompt.
type Parameter struct {
	Name string `json:"name"`
	// Values are those to choose from, as they are typed on a command line. It is empty if there is no such list.
	Values []string `json:"values,omitempty"`

	// These are not kept with a server's names. Types are the JSON types that it may have, and none means any.
	Description string   `json:"-"`
	Required    bool     `json:"-"`
	Types       []string `json:"-"`

	// item describes the items of an array.
	item *Parameter
}

// schemaNode is the part of a JSON Schema that says what a value looks like.
type schemaNode struct {
	Ref         string                     `json:"$ref"`
	Description string                     `json:"description"`
	Type        json.RawMessage            `json:"type"`
	Enum        []json.RawMessage          `json:"enum"`
	Const       json.RawMessage            `json:"const"`
	Items       json.RawMessage            `json:"items"`
	Properties  map[string]json.RawMessage `json:"properties"`
	Required    json.RawMessage            `json:"required"`
	AllOf       []json.RawMessage          `json:"allOf"`
	AnyOf       []json.RawMessage          `json:"anyOf"`
	OneOf       []json.RawMessage          `json:"oneOf"`
}

// decode returns what it can read, and the zero value for JSON of another type.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// ParametersOf returns the properties of a tool's schema, sorted by name.
func ParametersOf(schema json.RawMessage) []Parameter {
	object := decode[schemaNode](wire.OfferedSchema(schema))
	required := decode[[]string](object.Required)
	reader := schemaReader{document: schema, targets: map[string]json.RawMessage{}}
	var parameters []Parameter
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		p := Parameter{Name: name, Required: slices.Contains(required, name)}
		reader.steps = 0
		reader.describe(&p, object.Properties[name])
		parameters = append(parameters, p)
	}
	return parameters
}

// maxSchemaSteps bounds the work on one parameter, whose references may form a cycle.
const maxSchemaSteps = 64

type schemaReader struct {
	document json.RawMessage
	// targets holds the references that have been followed.
	targets map[string]json.RawMessage
	steps   int
}

// describe adds to p what a schema and its branches say.
func (r *schemaReader) describe(p *Parameter, schema json.RawMessage) {
	r.steps++
	if schema == nil || r.steps > maxSchemaSteps {
		return
	}
	node := decode[schemaNode](schema)
	p.Description = cmp.Or(p.Description, strings.TrimSpace(node.Description))
	types := decode[[]string](node.Type)
	if single := decode[string](node.Type); single != "" {
		types = []string{single}
	}
	p.Types = append(p.Types, types...)
	choices := node.Enum
	if node.Const != nil {
		choices = []json.RawMessage{node.Const}
	}
	if choices == nil && slices.Contains(types, "boolean") {
		p.Values = append(p.Values, "true", "false")
	}
	for _, choice := range choices {
		p.Values = append(p.Values, cmp.Or(decode[string](choice), string(choice)))
		if !slices.Contains(p.Types, typeOf(string(choice))) {
			p.Types = append(p.Types, typeOf(string(choice)))
		}
	}
	for _, branch := range slices.Concat(node.AllOf, node.AnyOf, node.OneOf) {
		r.describe(p, branch)
	}
	if node.Ref != "" {
		r.describe(p, r.follow(node.Ref))
	}
	if node.Items != nil && p.item == nil {
		p.item = &Parameter{Name: p.Name}
		r.describe(p.item, node.Items)
		p.Values = append(p.Values, p.item.Values...)
	}
}

// follow returns the target of a reference within the schema, or nil.
func (r *schemaReader) follow(ref string) json.RawMessage {
	if _, known := r.targets[ref]; !known {
		r.targets[ref] = wire.Resolve(r.document, ref)
	}
	return r.targets[ref]
}
