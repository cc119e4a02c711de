package servers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

const schemaOfAllTypes = `{"type": "object",
	"$defs": {"level": {"enum": [1, 2]}, "loop": {"anyOf": [{"$ref": "#/$defs/loop"}, {"$ref": "#/$defs/loop"}]}},
	"properties": {
		"text": {"type": "string"}, "count": {"type": "integer"}, "on": {"type": "boolean"}, "point": {"type": "object"},
		"tags": {"type": "array", "items": {"type": "string"}}, "sizes": {"type": "array", "items": {"type": "number"}},
		"limit": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "note": {"type": ["string", "null"]},
		"level": {"$ref": "#/$defs/level"}, "year": {"enum": ["2025", "2026"]}, "loop": {"$ref": "#/$defs/loop"}, "any": {}},
	"oneOf": [{"properties": {"zip": {"type": "string"}}}]}`

func TestValuesTakeTheTypeOfTheirParameter(t *testing.T) {
	parameters := ParametersOf(json.RawMessage(schemaOfAllTypes))
	for pairs, want := range map[string]string{
		`text=007 count=7 on=true`:    `{"count":7,"on":true,"text":"007"}`,
		`text=true`:                   `{"text":"true"}`,
		`text=a=<b>`:                  `{"text":"a=<b>"}`,
		`text=`:                       `{"text":""}`,
		`text="quoted"`:               `{"text":"\"quoted\""}`,
		`count=9007199254740993`:      `{"count":9007199254740993}`,
		`count=seven`:                 `{"count":"seven"}`,
		`point={"x":1}`:               `{"point":{"x":1}}`,
		`tags=1`:                      `{"tags":["1"]}`,
		`tags=a,b tags=c`:             `{"tags":["a,b","c"]}`,
		`tags=["a"] sizes=1 sizes=-2`: `{"sizes":[1,-2],"tags":["a"]}`,
		`sizes=[1,`:                   `{"sizes":"[1,"}`,
		`limit=null note=5`:           `{"limit":null,"note":"5"}`,
		`level=2 year=2026`:           `{"level":2,"year":"2026"}`,
		`zip=12345`:                   `{"zip":"12345"}`,
		`any=1 loop=x other=[1]`:      `{"any":1,"loop":"x","other":[1]}`,
	} {
		got, err := Arguments{Pairs: strings.Fields(pairs)}.typed(parameters)
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", pairs, got, err, want)
		}
	}
	got, _ := Arguments{JSON: json.RawMessage(`{"count": 1, "on": false}`), Pairs: []string{"count=2"}}.typed(parameters)
	if string(got) != `{"count":2,"on":false}` {
		t.Errorf("pairs over JSON: got %s", got)
	}
	_, err := Arguments{Pairs: []string{"count=1", "count=2"}}.typed(parameters)
	if resources.CodeOf(err) != resources.CodeUsage {
		t.Errorf("a repeated key: got %v", err)
	}
}

func TestArgumentsThatNoSchemaCouldTake(t *testing.T) {
	for _, arguments := range []Arguments{
		{JSON: json.RawMessage(`[]`)}, {JSON: json.RawMessage(`{"a":`)}, {Pairs: []string{"a"}}, {Pairs: []string{"=1"}},
	} {
		if arguments.check() == nil {
			t.Errorf("%s %q passed", arguments.JSON, arguments.Pairs)
		}
	}
}
