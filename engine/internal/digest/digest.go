// Package digest identifies values, for pins, approvals and trust.
package digest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"reflect"
)

// Of hashes the JSON form of values, whatever the order of keys in raw JSON
// among them. Digests are stored, so the result must never change.
func Of(values ...any) string {
	data, _ := json.Marshal(values)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) == nil {
		data, _ = json.Marshal(tree)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Fields names the values that a digest covers. A value that is zero or empty
// is left out. So a list of fields can grow, and the digest of everything that
// does not use a new field stays as it was stored.
type Fields map[string]any

// MarshalJSON encodes the fields that are set.
func (f Fields) MarshalJSON() ([]byte, error) { return json.Marshal(f.set()) }

// IsEmpty reports whether no field is set.
func (f Fields) IsEmpty() bool { return len(f.set()) == 0 }

func (f Fields) set() map[string]any {
	set := maps.Clone(f)
	maps.DeleteFunc(set, func(_ string, value any) bool { return isEmpty(reflect.ValueOf(value)) })
	return set
}

func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Invalid:
		return true
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	}
	return value.IsZero()
}
