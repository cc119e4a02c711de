package resources

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxSchemaBytes   = 1 << 20
	maxSchemaDepth   = 64
	maxSchemaObjects = 5000
	maxProblems      = 10
	patternTimeout   = time.Second
	schemaURL        = "agt:///schema.json"
)

// Schema is a tool's compiled JSON Schema. It is safe for concurrent use.
type Schema struct{ compiled *jsonschema.Schema }

// CompileSchema compiles a JSON Schema in the dialect that it names, 2020-12 by
// default. It loads nothing, so a reference to another document is an error.
// Patterns are ECMAScript's. No schema at all accepts everything.
func CompileSchema(raw json.RawMessage) (_ *Schema, err error) {
	defer recoverAs(&err)
	if len(raw) > maxSchemaBytes {
		return nil, fmt.Errorf("the schema is larger than the limit of %d MiB", maxSchemaBytes>>20)
	}
	doc, err := decodeJSON(raw)
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	if depth, objects := measure(doc); depth > maxSchemaDepth {
		return nil, fmt.Errorf("the schema is nested more than %d levels deep", maxSchemaDepth)
	} else if objects > maxSchemaObjects {
		return nil, fmt.Errorf("the schema has more than %d parts", maxSchemaObjects)
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(schemaURL, doc); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, compileError(err)
	}
	return &Schema{compiled}, nil
}

func decodeJSON(raw json.RawMessage) (any, error) {
	if len(bytes.TrimSpace(raw)) == 0 {
		return map[string]any{}, nil
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(raw))
}

func measure(value any) (depth, objects int) {
	var children []any
	switch v := value.(type) {
	case map[string]any:
		children, objects = slices.Collect(maps.Values(v)), 1
	case []any:
		children = v
	default:
		return 0, 0
	}
	for _, child := range children {
		d, n := measure(child)
		depth, objects = max(depth, d), objects+n
	}
	return depth + 1, objects
}

func compileError(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("the schema refers to %s, and external references are not loaded", strings.TrimPrefix(load.URL, "agt:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return fmt.Errorf("the schema is not valid: %s", explain(cause, nil))
		}
	}
	return fmt.Errorf("the schema is not valid: %s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}

// Validate checks a JSON value; no value at all counts as {}. The error lists
// what is wrong and where, in words that let a model correct its call.
func (s *Schema) Validate(value json.RawMessage) (err error) {
	defer recoverAs(&err)
	doc, err := decodeJSON(value)
	if err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if depth, _ := measure(doc); depth > maxSchemaDepth {
		return fmt.Errorf("the value is nested more than %d levels deep", maxSchemaDepth)
	}
	err = s.compiled.Validate(doc)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(explain(invalid, s.compiled))
	}
	return err
}

// recoverAs turns a panic into an error: a pattern's time limit, which has no
// other way out of the validator, or a number too large for it.
func recoverAs(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("the schema could not be applied: %v", r)
	}
}

// explain words the causes of e, which root may have reported.
func explain(e *jsonschema.ValidationError, root *jsonschema.Schema) string {
	list := problems(e, root)
	slices.Sort(list)
	if list = slices.Compact(list); len(list) > maxProblems {
		list = append(list[:maxProblems], fmt.Sprintf("and %d more", len(list)-maxProblems))
	}
	return strings.Join(list, "; ")
}

func problems(e *jsonschema.ValidationError, root *jsonschema.Schema) (list []string) {
	where := ""
	if len(e.InstanceLocation) > 0 {
		where = strings.Join(e.InstanceLocation, ".") + ": "
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			list = append(list, fmt.Sprintf("%smissing required property %q", where, name))
		}
		return list
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			list = append(list, fmt.Sprintf("%sunknown property %q%s", where, name, propertyHint(name, e, root)))
		}
		return list
	case *kind.Type:
		return []string{fmt.Sprintf("%smust be of type %s, not %s", where, strings.Join(k.Want, " or "), k.Got)}
	case *kind.Pattern: // the library's wording repeats the value, however long
		return []string{fmt.Sprintf("%smust match the pattern %s", where, k.Want)}
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes[:min(len(e.Causes), maxProblems)] {
			list = append(list, "("+explain(cause, root)+")")
		}
		if len(list) > 0 {
			return []string{where + "fits none of the alternatives: " + strings.Join(list, " or ")}
		}
	}
	for _, cause := range e.Causes {
		list = append(list, problems(cause, root)...)
	}
	if len(list) == 0 {
		return []string{where + e.ErrorKind.LocalizedString(message.NewPrinter(language.English))}
	}
	return list
}

func propertyHint(name string, e *jsonschema.ValidationError, root *jsonschema.Schema) string {
	if root == nil || len(e.InstanceLocation) > 0 || len(root.Properties) == 0 {
		return ""
	}
	known := slices.Sorted(maps.Keys(root.Properties))
	if hint := Suggest(name, known); hint != "" {
		return " (" + hint + ")"
	}
	return " (the properties are " + strings.Join(known, ", ") + ")"
}

type pattern struct{ *regexp2.Regexp }

func compilePattern(expr string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(expr, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil { // many patterns in use, such as [\w-.], are valid only without the u flag
		if re, err = regexp2.Compile(expr, regexp2.ECMAScript); err != nil {
			return nil, err
		}
	}
	re.MatchTimeout = patternTimeout
	return pattern{re}, nil
}

func (p pattern) MatchString(s string) bool {
	ok, err := p.Regexp.MatchString(s)
	if err != nil { // "no match" would pass a "not"
		panic(fmt.Sprintf("matching the pattern %s took too long", p))
	}
	return ok
}
