// Package excerpt shortens a text for a message or a trace.
package excerpt

import (
	"fmt"
	"strings"
)

// Start returns a text whole if it has at most limit bytes. Otherwise it returns
// that many, less any character that the cut has split, and then "…".
func Start(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// List lists the first names, and counts the rest.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
