package clients

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"
)

// object returns v as an object, or nil.
func object(v *hujson.Value) *hujson.Object {
	if v == nil {
		return nil
	}
	o, _ := v.Value.(*hujson.Object)
	return o
}

func members(v *hujson.Value) []hujson.ObjectMember {
	if o := object(v); o != nil {
		return o.Members
	}
	return nil
}

func elements(v *hujson.Value) []hujson.Value {
	if v != nil {
		if a, ok := v.Value.(*hujson.Array); ok {
			return a.Elements
		}
	}
	return nil
}

// member returns the value at a path of keys, or nil. Of two with one key the
// last counts, as it does for the clients.
func member(v *hujson.Value, path ...string) *hujson.Value {
	for _, key := range path {
		list := members(v)
		v = nil
		for i := range list {
			if text(&list[i].Name) == key {
				v = &list[i].Value
			}
		}
	}
	return v
}

// text returns a string's value, another scalar as written, or "".
func text(v *hujson.Value) string {
	if v != nil {
		if literal, ok := v.Value.(hujson.Literal); ok {
			return literal.String()
		}
	}
	return ""
}

func texts(v *hujson.Value) (list []string) {
	for _, element := range elements(v) {
		list = append(list, text(&element))
	}
	return list
}

// marshal writes strings, and lists, maps and structs of them, for people to read.
func marshal(value any, prefix, indent string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	_ = encoder.Encode(value) // such values always encode
	return out.Bytes()
}

func decoded(data []byte) (value any) {
	data, _ = hujson.Standardize(data)
	_ = json.Unmarshal(data, &value) // the data was parsed or marshalled before
	return value
}

// editor changes the members of one object, and leaves the rest of its text alone.
type editor struct {
	value *hujson.Value
	// outer is the indentation of the object's own line, step that of one level.
	outer, step string
}

func newEditor(v *hujson.Value) editor {
	e := editor{value: v, step: "  "}
	if list := members(v); len(list) > 0 {
		if _, indent, ok := cutLastLine(list[0].Name.BeforeExtra); ok && indent != "" {
			e.step = indent
		}
	}
	return e
}

// cutLastLine splits comments and white space before their last line end, if
// only indentation follows it.
func cutLastLine(extra []byte) (before []byte, indent string, ok bool) {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 || len(bytes.TrimSpace(extra[i:])) > 0 {
		return slices.Clip(bytes.TrimRight(extra, " \t")), "", false
	}
	return extra[:i:i], string(extra[i+1:]), true
}

// enter returns an editor of a member, which it makes an object if it is not one.
func (e editor) enter(key string) editor {
	if object(member(e.value, key)) == nil {
		e.set(key, struct{}{})
	}
	return editor{member(e.value, key), e.outer + e.step, e.step}
}

func (e editor) set(key string, value any) {
	data := marshal(value, e.outer+e.step, e.step)
	parsed, _ := hujson.Parse(data) // it was just marshalled
	if old := member(e.value, key); old != nil {
		if !reflect.DeepEqual(decoded(old.Pack()), decoded(slices.Clone(data))) {
			old.Value = parsed.Value
		}
		return
	}
	o := object(e.value)
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(key)}, Value: hujson.Value{BeforeExtra: []byte(" "), Value: parsed.Value}}
	if n := len(o.Members); n > 0 && o.Members[n-1].Value.AfterExtra != nil {
		added.Value.AfterExtra = []byte{} // keeps the trailing comma
	}
	comments, _, _ := cutLastLine(o.AfterExtra) // they belong to the member before
	added.Name.BeforeExtra = append(comments, "\n"+e.outer+e.step...)
	o.Members, o.AfterExtra = append(o.Members, added), []byte("\n"+e.outer)
}

func (e editor) remove(key string) {
	o := object(e.value)
	for i := len(o.Members) - 1; i >= 0; i-- {
		gone := o.Members[i]
		if text(&gone.Name) != key {
			continue
		}
		o.Members = slices.Delete(o.Members, i, i+1)
		next := &o.AfterExtra
		if i < len(o.Members) {
			next = &o.Members[i].Name.BeforeExtra
		} else if i > 0 && gone.Value.AfterExtra != nil && o.Members[i-1].Value.AfterExtra == nil {
			o.Members[i-1].Value.AfterExtra = []byte{} // keeps the trailing comma
		}
		if comments, _, _ := cutLastLine(gone.Name.BeforeExtra); len(bytes.TrimSpace(comments)) > 0 {
			if !bytes.HasPrefix(*next, []byte("\n")) {
				comments = append(comments, '\n')
			}
			*next = append(comments, *next...)
		}
	}
}
