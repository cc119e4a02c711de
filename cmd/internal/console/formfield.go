package console

import (
	"net/url"
	"strings"
)

// formField is one field of a form that is built from an MCP server's schema or question.
type formField struct {
	Name, Label, Description string
	// Type is a JSON type, or several. With Options, an "array" takes any number of them.
	Type     string
	Hint     string
	Required bool
	Options  []option
	// Values are what the person last typed or chose.
	Values []string
}

type option struct{ Value, Label string }

// Text returns Values as the content of a text field.
func (f formField) Text() string { return strings.Join(f.Values, "\n") }

// typedInto returns the values of a formField that are not empty. In the HTML, the field's name
// begins with "field.", so that a server cannot choose a name that the console itself uses.
func typedInto(form url.Values, name string) []string {
	var values []string
	for _, value := range form["field."+name] {
		if value != "" {
			values = append(values, strings.ReplaceAll(value, "\r\n", "\n"))
		}
	}
	return values
}
