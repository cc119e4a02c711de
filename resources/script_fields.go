package resources

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
)

type parameterSchema struct {
	Type                 string                       `json:"type"`
	Properties           map[string]parameterProperty `json:"properties"`
	Required             []string                     `json:"required,omitempty"`
	AdditionalProperties bool                         `json:"additionalProperties"`
}

type parameterProperty struct {
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Default     any    `json:"default,omitempty"`
	Enum        []any  `json:"enum,omitempty"`
}

// declared returns a field of the script's table. If any part of it is computed,
// it records the key as unresolved, and returns Lua's nil.
func (r *scriptReader) declared(key string) luaValue {
	value := r.table.field(key)
	budget := 10_000
	if !value.literal(&budget) {
		r.script.Unresolved = append(r.script.Unresolved, key)
		return luaValue{}
	}
	return value
}

func (r *scriptReader) text(v luaValue, what string) string {
	if v.kind != luaNil && v.kind != luaString {
		r.errorf(v.line, "", "%s must be a string", what)
	}
	return v.text
}

func (r *scriptReader) flag(v luaValue, what string) bool {
	if v.kind != luaNil && v.kind != luaBool && v.kind != luaComputed {
		r.errorf(v.line, "", "%s must be true or false", what)
	}
	return v.truth
}

func (r *scriptReader) list(v luaValue, what string) []luaValue {
	if v.kind == luaNil {
		return nil
	}
	if v.kind != luaTable || len(v.table.fields) > 0 {
		r.errorf(v.line, "write it as { first, second }", "%s must be a list", what)
		return nil
	}
	return v.table.items
}

// knownKeys reports the keys of a table that are not known. A script may keep
// helpers in its top table, so unless strict only a near miss is reported, as
// a warning.
func (r *scriptReader) knownKeys(v luaValue, strict bool, known ...string) {
	if v.kind != luaTable {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(v.table.fields)) {
		if slices.Contains(known, key) {
			continue
		}
		field := v.table.fields[key]
		hint := Suggest(key, known)
		switch {
		case strict:
			r.errorf(field.line, cmp.Or(hint, "the keys are "+strings.Join(known, ", ")), "unknown key %q", key)
		case hint != "" && field.kind != luaFunction:
			r.warnf(field.line, hint, "%s.%s has no effect", r.global, key)
		}
	}
}

// entries yields each well-formed entry of a list of arguments or parameters.
func (r *scriptReader) entries(key string, known ...string) iter.Seq2[Argument, luaValue] {
	return func(yield func(Argument, luaValue) bool) {
		seen := map[string]bool{}
		for _, entry := range r.list(r.declared(key), key) {
			r.knownKeys(entry, true, known...)
			argument := Argument{
				Name:        r.text(entry.field("name"), "name"),
				Description: r.text(entry.field("description"), "description"),
				Required:    r.flag(entry.field("required"), "required"),
			}
			switch {
			case argument.Name == "":
				r.errorf(entry.line, `write it as { name = "…", description = "…" }`, "an entry of %s.%s has no name", r.global, key)
			case seen[argument.Name]:
				r.errorf(entry.line, "remove one of them", "%q is declared twice", argument.Name)
			case !yield(argument, entry):
				return
			}
			seen[argument.Name] = true
		}
	}
}

func (r *scriptReader) property(argument Argument, entry luaValue) parameterProperty {
	p := parameterProperty{Type: cmp.Or(r.text(entry.field("type"), "type"), "string"), Description: argument.Description}
	types := []string{"string", "integer", "number", "boolean", "array", "object"}
	if !slices.Contains(types, p.Type) {
		hint := cmp.Or(Suggest(p.Type, types), "the types are "+strings.Join(types, ", "))
		r.errorf(entry.field("type").line, hint, "unknown type %q", p.Type)
		return p
	}
	typed := func(v luaValue, what string) any {
		if !v.is(p.Type) {
			r.errorf(v.line, "", "%s of %q is not of type %s", what, argument.Name, p.Type)
		}
		return v.plain(p.Type == "array")
	}
	for _, item := range r.list(entry.field("enum"), "enum") {
		p.Enum = append(p.Enum, typed(item, "an enum value"))
	}
	if value := entry.field("default"); value.kind != luaNil {
		p.Default = typed(value, "the default")
	}
	return p
}

// is reports whether v has a JSON Schema type.
func (v luaValue) is(schemaType string) bool {
	switch v.kind {
	case luaString:
		return schemaType == "string"
	case luaBool:
		return schemaType == "boolean"
	case luaNumber:
		return schemaType == "number" || schemaType == "integer" && v.number == math.Trunc(v.number)
	case luaTable:
		return schemaType == "array" && len(v.table.fields) == 0 || schemaType == "object" && len(v.table.items) == 0
	}
	return false
}

// plain returns a literal as encoding/json would decode it.
func (v luaValue) plain(emptyIsList bool) any {
	switch v.kind {
	case luaString:
		return v.text
	case luaBool:
		return v.truth
	case luaNumber:
		return v.number
	case luaTable:
		if len(v.table.items) > 0 || emptyIsList {
			list := []any{}
			for _, item := range v.table.items {
				list = append(list, item.plain(false))
			}
			return list
		}
		object := map[string]any{}
		for key, field := range v.table.fields {
			object[key] = field.plain(false)
		}
		return object
	}
	return nil
}
