package render

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Gist summarises a call's JSON arguments for a person. It returns those that say what the call
// acts on, such as a path or a command. If there are none, it returns all as name=value.
func Gist(arguments string) string {
	object := gjson.Parse(arguments)
	if !gjson.Valid(arguments) || !object.IsObject() {
		return arguments
	}
	var words []string
	for _, name := range []string{"agent", "input", "command", "argv", "question", "query", "path", "from", "to", "url"} {
		for _, value := range object.Get(name).Array() {
			words = append(words, value.String())
		}
	}
	if len(words) == 0 {
		object.ForEach(func(name, value gjson.Result) bool {
			words = append(words, fmt.Sprintf("%s=%s", name, value))
			return true
		})
	}
	return strings.Join(words, " ")
}
