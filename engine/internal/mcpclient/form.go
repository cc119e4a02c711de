package mcpclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agt/agt/resources"
)

const maxFields = 100

// Field is one entry of a form.
type Field struct {
	// Name is its key in the answer, and Title its label, which is never empty.
	Name, Title, Description string
	// Type is "string", "number", "integer", "boolean", or "array" for several of the Choices.
	Type string
	// Format is "email", "uri", "date", "date-time", or another hint.
	Format   string
	Required bool
	Choices  []Choice
	// Default is a value of the field's type, or nil.
	Default any

	schema json.RawMessage
}

// Choice is a value that a field offers.
type Choice struct {
	Value any    `json:"const"`
	Title string `json:"title"`
}

// fieldSchema is the part of JSON Schema that a form's field may use, less its bounds.
type fieldSchema struct {
	Type        string       `json:"type"`
	Title       string       `json:"title"`
	Description string       `json:"description"`
	Format      string       `json:"format"`
	Default     any          `json:"default"`
	Enum        []any        `json:"enum"`
	EnumNames   []string     `json:"enumNames"`
	OneOf       []Choice     `json:"oneOf"`
	AnyOf       []Choice     `json:"anyOf"`
	Items       *fieldSchema `json:"items"`
}

// readForm returns the fields of a form's schema, in the order that they are written.
func readForm(schema json.RawMessage, secrets *secrets) ([]Field, error) {
	var form struct {
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
	}
	if len(schema) > 0 && json.Unmarshal(schema, &form) != nil {
		return nil, errors.New("its requestedSchema is not the schema of an object")
	}
	var fields []Field
	for name, data := range members(form.Properties) {
		if len(fields) == maxFields {
			return nil, fmt.Errorf("its form has more than %d fields", maxFields)
		}
		field, err := readField(name, data, secrets)
		if err != nil {
			return nil, fmt.Errorf("its field %q %w", name, err)
		}
		field.Required = slices.Contains(form.Required, name)
		fields = append(fields, field)
	}
	return fields, nil
}

func readField(name string, data json.RawMessage, secrets *secrets) (Field, error) {
	var schema fieldSchema
	if shapeOf(data).depth > maxDepth || json.Unmarshal(data, &schema) != nil {
		return Field{}, errors.New("has a schema of the wrong shape")
	}
	if _, err := resources.CompileSchema(data); err != nil {
		return Field{}, fmt.Errorf("has a schema that does not compile: %w", err)
	}
	field := Field{
		Name:        name,
		Title:       secrets.line(cmp.Or(schema.Title, name)),
		Description: secrets.line(schema.Description),
		Type:        cmp.Or(schema.Type, "string"),
		Format:      secrets.line(schema.Format),
		Default:     schema.Default,
		Choices:     cmp.Or(schema.Items, &schema).choices(secrets),
		schema:      data,
	}
	if !slices.Contains([]string{"string", "number", "integer", "boolean", "array"}, field.Type) {
		return Field{}, fmt.Errorf("has the type %q, and a form takes only text, numbers, booleans and choices", field.Type)
	}
	return field, nil
}

func (s *fieldSchema) choices(secrets *secrets) []Choice {
	choices := slices.Concat(s.OneOf, s.AnyOf)
	choices = slices.DeleteFunc(choices, func(c Choice) bool { return c.Value == nil })
	for i, value := range s.Enum {
		choice := Choice{Value: value}
		if i < len(s.EnumNames) {
			choice.Title = s.EnumNames[i]
		}
		choices = append(choices, choice)
	}
	for i, choice := range choices {
		choices[i].Title = secrets.line(cmp.Or(choice.Title, fmt.Sprint(choice.Value)))
	}
	return choices
}

// Parse reads what a person has typed as the field's value, and checks it against the field's schema.
// A choice is given by its value, its title or its number from 1, and several are parted by commas.
func (f Field) Parse(text string) (any, error) {
	value, err := f.read(strings.TrimSpace(text))
	if err != nil {
		return nil, err
	}
	schema, err := resources.CompileSchema(f.schema)
	if err != nil {
		return nil, err
	}
	return value, schema.Validate(encode(value))
}

func (f Field) read(text string) (any, error) {
	if f.Type != "array" {
		return f.readOne(text)
	}
	values := []any{}
	for part := range strings.SplitSeq(text, ",") {
		value, err := f.readOne(strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func (f Field) readOne(text string) (any, error) {
	switch {
	case len(f.Choices) > 0:
		return f.choose(text)
	case f.Type == "boolean":
		return readYesOrNo(text)
	case f.Type == "integer":
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, errors.New("that is not a whole number")
		}
		return number, nil
	case f.Type == "number":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errors.New("that is not a number")
		}
		return number, nil
	}
	return text, checkFormat(f.Format, text)
}

func (f Field) choose(text string) (any, error) {
	for _, choice := range f.Choices {
		if text == fmt.Sprint(choice.Value) || strings.EqualFold(text, choice.Title) {
			return choice.Value, nil
		}
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > len(f.Choices) {
		return nil, fmt.Errorf("%q is none of the choices", text)
	}
	return f.Choices[number-1].Value, nil
}

func readYesOrNo(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "y", "yes", "true":
		return true, nil
	case "n", "no", "false":
		return false, nil
	}
	return false, errors.New("answer y or n")
}

func checkFormat(format, text string) error {
	switch format {
	case "email":
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			return errors.New("that is not an email address")
		}
	case "uri":
		if uri, err := url.Parse(text); err != nil || uri.Scheme == "" {
			return errors.New("that is not a URI, such as https://example.com")
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return errors.New("that is not a date, such as 2026-01-31")
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			return errors.New("that is not a date and time, such as 2026-01-31T09:00:00Z")
		}
	}
	return nil
}

// withDefaults returns the values of a form's fields, and the defaults of those that have none.
func withDefaults(fields []Field, values map[string]any) map[string]any {
	content := map[string]any{}
	for _, field := range fields {
		if value, ok := values[field.Name]; ok {
			content[field.Name] = value
		} else if field.Default != nil {
			content[field.Name] = field.Default
		}
	}
	return content
}
