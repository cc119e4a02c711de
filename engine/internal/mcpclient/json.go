package mcpclient

import (
	"bytes"
	"encoding/json"
	"iter"
	"math/big"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/internal/plainjson"
)

// shape is what decides the cost of decoding or indenting a JSON text.
type shape struct {
	// values is about the number of its values.
	values int
	depth  int
}

func shapeOf(data []byte) shape {
	var s shape
	depth := 0
	inString := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == ',':
			s.values++
		case c == '{' || c == '[':
			s.values++
			depth++
			s.depth = max(s.depth, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return s
}

// elements yields the elements of a JSON array, one at a time.
func elements(array []byte) iter.Seq[json.RawMessage] {
	return func(yield func(json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(array))
		if token, _ := decoder.Token(); token != json.Delim('[') {
			return
		}
		for decoder.More() {
			var element json.RawMessage
			if decoder.Decode(&element) != nil || !yield(element) {
				return
			}
		}
	}
}

// members yields the keys and values of a JSON object, in the order that they are written.
func members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if token, _ := decoder.Token(); token != json.Delim('{') {
			return
		}
		for decoder.More() {
			token, _ := decoder.Token()
			key, _ := token.(string)
			var value json.RawMessage
			if decoder.Decode(&value) != nil || !yield(key, value) {
				return
			}
		}
	}
}

// decode reads JSON of any shape, with numbers as they are written. Anything else gives nil.
func decode(data []byte) any {
	if len(data) == 0 || !json.Valid(data) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it is valid
	return value
}

// encode writes a value that came from JSON, with sorted keys. Nil gives nil.
func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	data, _ := plainjson.Marshal(value)
	return data
}

// canonical returns JSON with sorted keys and one spelling for each number, and nil for anything else.
func canonical(data json.RawMessage) json.RawMessage {
	return encode(withPlainNumbers(decode(data)))
}

// withPlainNumbers makes a float64 of each number that loses nothing by it, so that 1.0 is written 1.
func withPlainNumbers(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = withPlainNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withPlainNumbers(v[key])
		}
	case json.Number:
		if f, err := v.Float64(); err == nil && !losesDigits(string(v), f) {
			return f
		}
	}
	return value
}

func losesDigits(written string, f float64) bool {
	const alwaysKept, neverKept = 15, 400
	if len(written) <= alwaysKept || strings.ContainsAny(written, "eE") {
		return false
	}
	if len(written) > neverKept {
		return true
	}
	exact, _ := new(big.Rat).SetString(written)
	kept, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'f', -1, 64))
	return exact.Cmp(kept) != 0
}

// Rounded returns a schema with every number as a float64, as the first release kept it in locks and pins.
func Rounded(data json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return data
	}
	return encode(value)
}
