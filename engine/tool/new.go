package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// New completes t with a schema derived from the struct In and a Run that
// decodes the arguments into it. A field is required unless its json tag says
// omitempty or omitzero; its jsonschema tag is its description. New panics if
// In has no JSON Schema.
func New[In any](t Tool, run func(ctx context.Context, call Call, in In) (Result, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err == nil {
		t.InputSchema, err = json.Marshal(schema)
	}
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", t.Name, err))
	}
	t.Run = func(ctx context.Context, call Call) (Result, error) {
		var in In
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return Result{}, fmt.Errorf("invalid arguments: %w", err)
		}
		return run(ctx, call, in)
	}
	return t
}

// JSON returns v as a structured result.
func JSON(v any) (Result, error) {
	data, err := json.Marshal(v)
	return Result{JSON: data}, err
}
