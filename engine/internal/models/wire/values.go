package wire

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
)

// Text is a string that a server may send as another JSON value: an id as a
// number, or a call's arguments as an object. It then holds that JSON.
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == 'n':
	case data[0] != '"':
		*t = Text(data)
	case bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data): // most of a stream, and much quicker
		*t = Text(data[1 : len(data)-1])
	default:
		return json.Unmarshal(data, (*string)(t))
	}
	return nil
}

// Count is a number of tokens, which a server may also send as 7.0 or "7".
// A negative one, which stands for unknown, is zero.
type Count int

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Count) UnmarshalJSON(data []byte) error {
	if data[0] == 'n' {
		return nil
	}
	n, err := strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	if err != nil || math.IsNaN(n) || n > math.MaxInt32 {
		return Mismatch(data)
	}
	*c = Count(max(n, 0))
	return nil
}

// Mismatch is an UnmarshalJSON method's error for a value that it cannot read.
// The decoder adds the field's path, for [Client.Decode] to show.
func Mismatch(data []byte) error {
	kind := "number"
	switch data[0] {
	case '{':
		kind = "object"
	case '[':
		kind = "array"
	case '"':
		kind = "string"
	case 't', 'f':
		kind = "bool"
	}
	return &json.UnmarshalTypeError{Value: kind, Type: reflect.TypeFor[any]()}
}

// Charge has the fields that OpenRouter, and others after it, add to a usage object.
type Charge struct {
	Cost        json.RawMessage `json:"cost"`
	OwnKey      bool            `json:"is_byok"`
	CostDetails struct {
		Upstream json.RawMessage `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// USD returns what the turn cost, or nil if the provider did not say.
func (c Charge) USD() *float64 {
	cost := dollars(c.Cost)
	if cost == nil || !c.OwnKey {
		return cost
	}
	// With the user's own key, cost is only the gateway's fee.
	upstream := dollars(c.CostDetails.Upstream)
	if upstream == nil {
		return nil
	}
	return new(*cost + *upstream)
}

func dollars(value json.RawMessage) *float64 {
	const implausible = 1e6
	if len(value) == 0 {
		return nil
	}
	amount, err := strconv.ParseFloat(string(bytes.Trim(value, `"`)), 64)
	if err != nil || math.IsNaN(amount) || amount < 0 || amount > implausible {
		return nil
	}
	return &amount
}
