package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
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
	// Definition is what the files say of the tool.
	Definition layering.Tool
	// Versions holds a digest of each thing that makes the tool what it is, under
	// a name that a person can read. Pins and approvals store them.
	Versions map[string]string
	// Recheck, if set, says how a call stands with the host now, which may differ
	// from Decision. The gate asks at each call, and again once a person has approved.
	Recheck func(tool.Call) Standing

	impl    tool.Tool
	binding resources.Binding
	trusted bool
	schema  func() (*resources.Schema, error)
}

// Bind gives impl the name of its definition, and narrows it by that
// definition's binding, if it has one. trusted says whether the host has trusted the binding.
func Bind(impl tool.Tool, definition layering.Tool, trusted bool, decision policy.Decision) *Tool {
	t := &Tool{Decision: decision, Needs: impl.Needs, Definition: definition, impl: impl}
	if definition.Binding != nil {
		t.binding = *definition.Binding
		t.trusted = trusted
	}
	t.binding.Restrictions.MaxOutputBytes = cmp.Or(t.binding.Restrictions.MaxOutputBytes, defaultOutputBytes)
	t.Tool = model.Tool{
		Name:           definition.Name,
		Description:    cmp.Or(t.binding.Description, impl.Description),
		InputSchema:    visible(impl.InputSchema, t.binding.Fixed),
		Implementation: cmp.Or(impl.Implementation, impl.Name),
	}
	t.Versions = t.versions()
	t.schema = sync.OnceValues(func() (*resources.Schema, error) { return resources.CompileSchema(impl.InputSchema) })
	return t
}

// visible returns schema without the arguments that are fixed.
func visible(schema json.RawMessage, fixed map[string]json.RawMessage) json.RawMessage {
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
	rest, _ := json.Marshal(keywords)
	return rest
}

// ImplementationOf and SchemaOf name two of a tool's Versions.
func ImplementationOf(name string) string { return "the implementation of tool " + name }
func SchemaOf(name string) string         { return "the schema of tool " + name }

// SchemaVersion returns the version that the tool's schema would have after rewrite.
func (t *Tool) SchemaVersion(rewrite func(json.RawMessage) json.RawMessage) string {
	return digest.Of(rewrite(t.impl.InputSchema), t.binding.Description)
}

func (t *Tool) versions() map[string]string {
	restrictions := digest.Fields{
		"sources":          t.binding.Restrictions.Sources,
		"paths":            t.binding.Restrictions.Paths,
		"max_output_bytes": t.binding.Restrictions.MaxOutputBytes,
	}
	return map[string]string{
		ImplementationOf(t.Name):                    digest.Of(t.Implementation, t.impl.Version, t.Needs),
		SchemaOf(t.Name):                            digest.Of(t.impl.InputSchema, t.binding.Description),
		"the fixed configuration of tool " + t.Name: digest.Of(t.binding.Fixed, t.binding.Config),
		"the restrictions of tool " + t.Name:        digest.Of(restrictions),
	}
}

// ReadOnly reports whether the tool has no side effects.
func (t *Tool) ReadOnly() bool { return policy.ReadOnly(t.Needs) && !t.Definition.Traits.WritesMemory }

// HasSideEffects reports whether a call of the tool must never be repeated. One that
// delegates may be: it goes on with its child, whose calls are journalled by themselves.
func (t *Tool) HasSideEffects() bool { return !t.ReadOnly() && !t.Definition.Traits.Delegates }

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
		Config:    t.binding.Config, Restrictions: t.binding.Restrictions,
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

// Distinct keeps the first tool of each name.
func (ts Tools) Distinct() (distinct Tools) {
	for _, t := range ts {
		if distinct.Find(t.Name) == nil {
			distinct = append(distinct, t)
		}
	}
	return distinct
}

// alternativesTo says what to call in place of an unknown tool.
func (ts Tools) alternativesTo(name string) string {
	const maxListed = 50
	if len(ts) == 0 {
		return "there is no tool to call"
	}
	var quoted []string
	for _, t := range ts[:min(len(ts), maxListed)] {
		quoted = append(quoted, strconv.Quote(t.Name))
	}
	list := strings.Join(quoted, ", ")
	if len(ts) > maxListed {
		list += fmt.Sprintf(" and %d more", len(ts)-maxListed)
	}
	if nearest := resources.Suggest(name, ts.Names()); nearest != "" {
		return nearest + " The tools are " + list
	}
	return "the tools are " + list
}

// Names returns the tools' names.
func (ts Tools) Names() []string {
	names := make([]string, len(ts))
	for i, t := range ts {
		names[i] = t.Name
	}
	return names
}
