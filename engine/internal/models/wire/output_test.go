package wire_test

import (
	"net/http"
	"testing"

	"github.com/agt/agt/engine/internal/models/wire"
)

const verdictSchema = `{"type":"object","properties":{"verdict":{"type":"string","enum":["approve","reject"]}},` +
	`"required":["verdict"],"additionalProperties":false}`

func TestOutputSchema(t *testing.T) {
	fields := map[string]string{
		"/v1/responses":        `"text":{"format":{"type":"json_schema","name":"answer","schema":` + verdictSchema + `,"strict":true}}`,
		"/v1/chat/completions": `"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + verdictSchema,
		"/v1/messages":         `"output_config":{"format":{"type":"json_schema","schema":` + verdictSchema,
		"/api/chat":            `"format":` + verdictSchema,
	}
	eachAPI(t, func(t *testing.T, a api) {
		req := question()
		req.OutputSchema = []byte(verdictSchema)
		refusal := refuse(http.StatusBadRequest, `{"error":{"message":"Invalid schema"}}`)
		server := serve(t, refusal, a.answer(a.text("{}")))
		generate(t, a.open(t, server.settings()), req)
		holds(t, server.requests()[0].body, fields[a.path])
		lacks(t, server.requests()[1].body, "verdict")

		req.Tools = question("search").Tools
		generate(t, a.open(t, server.settings()), req)
		if withTools := server.requests()[2].body; a.path == "/v1/messages" {
			holds(t, withTools, fields[a.path])
		} else {
			lacks(t, withTools, "verdict")
		}
	})
}

func TestIsStrict(t *testing.T) {
	holding := func(property string) string {
		return `{"type":"object","required":["a"],"additionalProperties":false,"properties":{"a":` + property + `}}`
	}
	for schema, want := range map[string]bool{
		verdictSchema: true,
		holding(`{"type":"array","items":` + verdictSchema + `}`): true,
		holding(`{"anyOf":[{"type":"null"},{"type":"string"}]}`):  true,
		holding(`{"type":"array","items":{"type":"object"}}`):     false,
		holding(`{"type":"array"}`):                               false,
		holding(`{}`):                                             false,
		`{"type":"string"}`:                                       false,
		``:                                                        false,
		`{"type":"object","additionalProperties":false,"properties":{"a":{"type":"string"}}}`: false,
	} {
		if got := wire.IsStrict([]byte(schema)); got != want {
			t.Errorf("got %v for %s", got, schema)
		}
	}
}
