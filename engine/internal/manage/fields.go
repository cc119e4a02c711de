package manage

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/agt/agt/resources"
)

// SetFields adds the edits that a JSON object asks for, as a merge patch: an
// object changes only the keys it names, and null removes a key. The keys of
// [agent] or [tool] may stand at the top, as they do in `show --json`.
func (w *Write) SetFields(data json.RawMessage) error {
	fields, ok := object(data)
	if !ok {
		return resources.CodeInvalidArguments.Errorf("data must be an object")
	}
	main := string(w.Kind)
	if inner, ok := object(fields[main]); ok {
		delete(fields, main)
		maps.Copy(fields, inner)
	}
	for _, key := range keysInFileOrder(fields) {
		value := fields[key]
		_, isObject := object(value)
		switch isAgent := w.Kind == resources.KindAgent; {
		case key == "name" && w.Name == "":
			if json.Unmarshal(value, &w.Name) != nil {
				return resources.CodeInvalidArguments.Errorf("name must be a string")
			}
		case isAgent && key == "permissions" && isObject:
			if err := w.setPermissions(value); err != nil {
				return err
			}
		case isAgent && (key == "system" || key == "prompt" && !isObject):
			w.patch(value, "prompt", "system")
		case slices.Contains([]string{"schema_version", "prompt", "config", "fixed", "restrictions"}, key):
			w.patch(value, key)
		default:
			w.patch(value, main, key)
		}
	}
	return nil
}

func (w *Write) setPermissions(value json.RawMessage) error {
	w.Permissions = &resources.Permissions{}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(w.Permissions); err != nil {
		return resources.CodeInvalidArguments.Errorf(`permissions takes the lists "allow" and "require_approval", or "mode": %v`, err)
	}
	if mode := w.Permissions.Mode; mode != "" && mode != "read-only" {
		return resources.CodeInvalidArguments.Errorf(`the only mode is "read-only", not %q`, mode).
			WithHint(`use the lists "allow" and "require_approval"`)
	}
	return nil
}

func (w *Write) patch(value json.RawMessage, path ...string) {
	fields, isObject := object(value)
	switch {
	case isObject:
		for _, key := range keysInFileOrder(fields) {
			w.patch(fields[key], append(slices.Clone(path), key)...)
		}
	case string(bytes.TrimSpace(value)) == "null":
		w.Edits = append(w.Edits, resources.Unset(path...))
	default:
		w.Edits = append(w.Edits, resources.Set(value, path...))
	}
}

func object(data json.RawMessage) (fields map[string]json.RawMessage, ok bool) {
	err := json.Unmarshal(data, &fields)
	return fields, err == nil && fields != nil
}

// keysInFileOrder puts keys in the order that people write them in.
func keysInFileOrder(fields map[string]json.RawMessage) []string {
	usual := []string{"name", "implementation", "description", "model", "harness", "tools", "mcps"}
	keys := slices.Sorted(maps.Keys(fields))
	return append(without(usual, without(usual, keys...)...), without(keys, usual...)...)
}
