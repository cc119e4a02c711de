package resources

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxProblems    = 10
	maxExplanation = 2000 // bytes
)

// explain words the causes of e, which root may have reported.
func explain(e *jsonschema.ValidationError, root *jsonschema.Schema) string {
	list := problems(e, root)
	slices.Sort(list)
	if list = slices.Compact(list); len(list) > maxProblems {
		list = append(list[:maxProblems], fmt.Sprintf("and %d more", len(list)-maxProblems))
	}
	text := strings.Join(list, "; ")
	if len(text) > maxExplanation {
		return strings.ToValidUTF8(text[:maxExplanation], "") + "…"
	}
	return text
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
	case *kind.Minimum:
		return []string{where + "must be at least " + decimal(k.Want)}
	case *kind.Maximum:
		return []string{where + "must be at most " + decimal(k.Want)}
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

func decimal(r *big.Rat) string {
	f, _ := r.Float64()
	return strconv.FormatFloat(f, 'f', -1, 64)
}
