package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

const (
	// defaultOutputBytes bounds a result where no binding does.
	defaultOutputBytes = 128 << 10
	maxArgumentBytes   = 4 << 20
)

// Tool is an implementation under its public name, narrowed by its binding,
// with the policy's decision on it.
type Tool struct {
	// Tool is what a caller is shown: its schema leaves out fixed arguments.
	model.Tool
	Decision policy.Decision
	Needs    []resources.Capability
	// BindingVersion is empty for a tool used unbound.
	BindingVersion string

	impl    tool.Tool
	binding resources.Binding
	trusted bool
	schema  func() (*resources.Schema, error)
}

// Bind narrows impl by binding, which may be nil. trusted says whether the
// host has trusted that binding.
func Bind(impl tool.Tool, binding *resources.Binding, trusted bool, decision policy.Decision) *Tool {
	t := &Tool{Decision: decision, Needs: impl.Needs, impl: impl}
	if binding != nil {
		t.binding, t.trusted, t.BindingVersion = *binding, trusted, binding.Origin.Version
	}
	t.binding.Restrictions.MaxOutputBytes = cmp.Or(t.binding.Restrictions.MaxOutputBytes, defaultOutputBytes)
	t.Tool = model.Tool{
		Name:           cmp.Or(t.binding.Name, impl.Name),
		Description:    cmp.Or(t.binding.Description, impl.Description),
		InputSchema:    Visible(impl.InputSchema, t.binding.Fixed),
		Implementation: cmp.Or(impl.Implementation, impl.Name),
	}
	t.schema = sync.OnceValues(func() (*resources.Schema, error) { return resources.CompileSchema(impl.InputSchema) })
	return t
}

// Visible returns schema without the arguments that are fixed.
func Visible(schema json.RawMessage, fixed map[string]json.RawMessage) json.RawMessage {
	var keywords map[string]json.RawMessage
	if len(fixed) == 0 || json.Unmarshal(schema, &keywords) != nil {
		return schema
	}
	isFixed := func(name string) bool { return fixed[name] != nil }
	var properties map[string]json.RawMessage
	if json.Unmarshal(keywords["properties"], &properties) == nil {
		maps.DeleteFunc(properties, func(name string, _ json.RawMessage) bool { return isFixed(name) })
		keywords["properties"], _ = json.Marshal(properties)
	}
	var required []string
	if json.Unmarshal(keywords["required"], &required) == nil {
		keywords["required"], _ = json.Marshal(slices.DeleteFunc(required, isFixed))
	}
	visible, _ := json.Marshal(keywords)
	return visible
}

// Versions hashes each thing that makes the tool what it is, by a name for people.
func (t *Tool) Versions() map[string]string {
	return map[string]string{
		"the implementation of tool " + t.Name:      digest.Of(t.Implementation, t.impl.Version, t.Needs),
		"the schema of tool " + t.Name:              digest.Of(t.impl.InputSchema, t.binding.Description),
		"the fixed configuration of tool " + t.Name: digest.Of(t.binding.Fixed, t.binding.Config),
		"the restrictions of tool " + t.Name:        digest.Of(t.binding.Restrictions),
	}
}

// ReadOnly reports whether the tool has no side effects.
func (t *Tool) ReadOnly() bool { return policy.ReadOnly(t.Needs) }

// prepare validates what a caller wrote, and adds the fixed arguments.
func (t *Tool) prepare(written string) (tool.Call, error) {
	arguments, err := decodeObject(written)
	if err != nil {
		return tool.Call{}, err
	}
	for fixed, value := range t.binding.Fixed {
		for name := range arguments {
			// Some JSON decoders, Go's among them, ignore the case of keys.
			if strings.EqualFold(name, fixed) {
				return tool.Call{}, fmt.Errorf("%q is fixed for this tool: leave it out", name)
			}
		}
		arguments[fixed] = value
	}
	// Encoding anew leaves one value for a repeated key: the one that is validated.
	encoded, err := plainjson.Marshal(arguments)
	if err != nil {
		return tool.Call{}, err
	}
	call := tool.Call{
		Arguments: encoded,
		Config:    t.binding.Config, Restrictions: t.binding.Restrictions, Trusted: t.trusted,
	}
	schema, err := t.schema()
	if err != nil {
		return tool.Call{}, fmt.Errorf("the tool's schema is unusable: %w", err)
	}
	return call, schema.Validate(call.Arguments)
}

// decodeObject reads arguments, whose shape only the tool's schema knows.
func decodeObject(written string) (map[string]any, error) {
	if len(written) > maxArgumentBytes {
		return nil, fmt.Errorf("they are larger than %d MiB", maxArgumentBytes>>20)
	}
	written = cmp.Or(strings.TrimSpace(written), "{}")
	if err := json.Unmarshal([]byte(written), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("they are not JSON: %w", err)
	}
	decoder := json.NewDecoder(strings.NewReader(written))
	decoder.UseNumber()
	var arguments map[string]any
	if decoder.Decode(&arguments) != nil || arguments == nil {
		return nil, errors.New("they must be a JSON object")
	}
	return arguments, nil
}

// Tools is what one caller has, in a stable order.
type Tools []*Tool

// Find returns the tool with this name, or nil.
func (ts Tools) Find(name string) *Tool {
	if i := slices.IndexFunc(ts, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return ts[i]
	}
	return nil
}

// Usable leaves out the tools that could only be denied.
func (ts Tools) Usable() Tools {
	return slices.DeleteFunc(slices.Clone(ts), func(t *Tool) bool { return t.Decision.Verdict == policy.Deny })
}

// Names returns the tools' names.
func (ts Tools) Names() []string {
	names := make([]string, len(ts))
	for i, t := range ts {
		names[i] = t.Name
	}
	return names
}
