package resources

import (
	"fmt"
	"strings"
)

// Expand replaces ${VAR}, ${env:VAR} and ${VAR:-default} with what lookup
// gives. A default stands in for an unset or empty variable; without one, an
// unset variable is an [*Error] that names it. Other text, such as $VAR or
// ${1}, stays, and values are not expanded again.
func Expand(text string, lookup func(string) (string, bool)) (string, error) {
	var out strings.Builder
	for {
		before, inside, after, found := cutReference(text)
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		text = after
		name, fallback, hasDefault := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
		if !isVariableName(name) {
			out.WriteString("${" + inside + "}")
			continue
		}
		value, set := lookup(name)
		if value == "" && hasDefault {
			var err error
			value, err = Expand(fallback, lookup)
			if err != nil {
				return "", err
			}
		} else if !set {
			return "", CodeInvalid.Errorf("environment variable %s is not set", name).
				WithHint(fmt.Sprintf("export %s, or give it a default: ${%[1]s:-value}", name))
		}
		out.WriteString(value)
	}
}

// cutReference splits text around its first ${…}. Other references may be nested inside that one.
func cutReference(text string) (before, inside, after string, found bool) {
	const maxNesting = 8
	before, rest, _ := strings.Cut(text, "${")
	for i, depth := 0, 1; i < len(rest) && depth <= maxNesting; i++ {
		switch rest[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return before, rest[:i], rest[i+1:], true
			}
		}
	}
	return text, "", "", false
}
