package servers

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/resources"
)

// Arguments are those of a call, as a person gave them.
type Arguments struct {
	// JSON, if not empty, is an object.
	JSON json.RawMessage
	// Pairs are KEY=VALUE each, and go over JSON. A key of an array may be repeated.
	Pairs []string
}

// check finds what is wrong whatever the schema, so that no server is started in vain.
func (a Arguments) check() error {
	if len(a.JSON) > 0 && (!json.Valid(a.JSON) || typeOf(string(a.JSON)) != "object") {
		return resources.CodeInvalidArguments.Errorf("the arguments are not a JSON object").
			WithHint(`write them as '{"key": "value"}', or as key=value`)
	}
	for _, pair := range a.Pairs {
		if strings.Index(pair, "=") <= 0 {
			return resources.CodeUsage.Errorf("%q is not KEY=VALUE", pair).
				WithHint("name each argument, as in count=2, and put quotes around a value of several words")
		}
	}
	return nil
}

// typed returns checked arguments as a JSON object, each value of the type that its parameter has.
func (a Arguments) typed(parameters []Parameter) (json.RawMessage, error) {
	given := map[string][]string{}
	for _, pair := range a.Pairs {
		key, text, _ := strings.Cut(pair, "=")
		given[key] = append(given[key], text)
	}
	object := decode[map[string]json.RawMessage](a.JSON)
	if object == nil {
		object = map[string]json.RawMessage{}
	}
	for key, texts := range given {
		p := Parameter{Name: key}
		if i := slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == key }); i >= 0 {
			p = parameters[i]
		}
		if len(texts) > 1 && !p.admits("array") {
			return nil, resources.CodeUsage.Errorf("%s is given %d times, and is no array", key, len(texts))
		}
		object[key] = p.value(texts...)
	}
	return plainjson.Marshal(object)
}

// texts returns checked pairs as a prompt takes them.
func (a Arguments) texts() (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range a.Pairs {
		key, text, _ := strings.Cut(pair, "=")
		if _, given := values[key]; given {
			return nil, resources.CodeUsage.Errorf("%s is given twice", key)
		}
		values[key] = text
	}
	return values, nil
}

// unknown returns the keys of the pairs that are no parameter's.
func (a Arguments) unknown(parameters []Parameter) (keys []string) {
	for _, pair := range a.Pairs {
		key, _, _ := strings.Cut(pair, "=")
		if !slices.Contains(namesOf(parameters), key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func namesOf(parameters []Parameter) (names []string) {
	for _, p := range parameters {
		names = append(names, p.Name)
	}
	return names
}

// value reads a text as JSON if the parameter admits that type, and otherwise
// as a string. For an array, texts that are not the array are its items.
func (p Parameter) value(texts ...string) json.RawMessage {
	if len(texts) == 1 {
		text := texts[0]
		if kind := typeOf(text); kind != "string" && json.Valid([]byte(text)) && p.admits(kind) {
			return json.RawMessage(text)
		}
		// Text that fits no type stays a string, for the schema's check to refuse.
		if p.admits("string") || !p.admits("array") || typeOf(text) == "array" {
			quoted, _ := plainjson.Marshal(text) // A string always encodes.
			return quoted
		}
	}
	var items []json.RawMessage
	for _, text := range texts {
		items = append(items, cmp.Or(p.item, &Parameter{}).value(text))
	}
	array, _ := plainjson.Marshal(items) // Each item is JSON.
	return array
}

func (p Parameter) admits(kind string) bool {
	return len(p.Types) == 0 || slices.Contains(p.Types, kind) || kind == "number" && slices.Contains(p.Types, "integer")
}

// typeOf returns the type that a text has if it is JSON.
func typeOf(text string) string {
	switch text = strings.TrimSpace(text); {
	case text == "true" || text == "false":
		return "boolean"
	case text == "null":
		return "null"
	case strings.HasPrefix(text, "{"):
		return "object"
	case strings.HasPrefix(text, "["):
		return "array"
	case strings.IndexAny(text, "-0123456789") == 0:
		return "number"
	}
	return "string"
}
