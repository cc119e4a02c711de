package tool_test

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func ExampleNew() {
	type party struct {
		Adults int `json:"adults" jsonschema:"passengers aged 16 or over"`
	}
	fare := tool.New(tool.Tool{Name: "go.fare", Version: "1", Needs: []resources.Capability{resources.ReadOnly}},
		func(_ context.Context, _ tool.Call, p party) (tool.Result, error) {
			return tool.Result{Text: fmt.Sprint(12*p.Adults, " euros")}, nil
		})

	result, err := fare.Run(context.Background(), tool.Call{Arguments: []byte(`{"adults": 2}`)})
	fmt.Println(string(fare.InputSchema))
	fmt.Println(result.Text, err)
	// Output:
	// {"type":"object","properties":{"adults":{"type":"integer","description":"passengers aged 16 or over"}},"required":["adults"],"additionalProperties":false}
	// 24 euros <nil>
}
