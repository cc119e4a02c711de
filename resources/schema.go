package resources

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxSchemaBytes   = 1 << 20
	maxSchemaDepth   = 64
	maxSchemaObjects = 5000
	patternTimeout   = time.Second
	validateTimeout  = 2 * time.Second
	schemaURL        = "agt:///schema.json"
)

// Schema is a tool's compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	mu       sync.Mutex // held while validating
	clock    clock
}

// clock ends a validation that runs too long. It is consulted wherever a $ref
// leads, since only references let a small schema take exponential time.
type clock struct{ deadline time.Time }

func (c *clock) Validate(*jsonschema.ValidatorContext, any) {
	if time.Now().After(c.deadline) {
		panic("checking the value took too long")
	}
}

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
	shape := shapeOf(doc)
	if shape.depth > maxSchemaDepth {
		return nil, fmt.Errorf("the schema is nested more than %d levels deep", maxSchemaDepth)
	}
	if shape.objects > maxSchemaObjects {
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
	s := &Schema{compiled: compiled}
	for ref := range shape.refs {
		if target, err := compiler.Compile(schemaURL + ref); err == nil {
			target.Extensions = append(target.Extensions, &s.clock)
		}
	}
	return s, nil
}

func decodeJSON(raw json.RawMessage) (any, error) {
	if len(bytes.TrimSpace(raw)) == 0 {
		return map[string]any{}, nil
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(raw))
}

// shape is the size of a JSON value, and the local references in it.
type shape struct {
	depth, objects int
	refs           map[string]bool
}

func shapeOf(value any) *shape {
	s := &shape{refs: make(map[string]bool)}
	s.add(value, 1)
	return s
}

func (s *shape) add(value any, depth int) {
	switch v := value.(type) {
	case map[string]any:
		s.depth, s.objects = max(s.depth, depth), s.objects+1
		if ref, _ := v["$ref"].(string); strings.HasPrefix(ref, "#") {
			s.refs[ref] = true
		}
		for _, member := range v {
			s.add(member, depth+1)
		}
	case []any:
		s.depth = max(s.depth, depth)
		for _, item := range v {
			s.add(item, depth+1)
		}
	}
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
	if shapeOf(doc).depth > maxSchemaDepth {
		return fmt.Errorf("the value is nested more than %d levels deep", maxSchemaDepth)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock.deadline = time.Now().Add(validateTimeout)
	err = s.compiled.Validate(doc)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return errors.New(explain(invalid, s.compiled))
	}
	return err
}

// recoverAs turns a panic into an error: a time limit, which has no
// other way out of the validator, or a number too large for it.
func recoverAs(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("the schema could not be applied: %v", r)
	}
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
