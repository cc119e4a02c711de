// Package excerpt shortens a text for a message or a trace.
package excerpt

import "strings"

// Start returns a text whole if it has at most limit bytes. Otherwise it returns
// that many, less any character that the cut has split, and then "…".
func Start(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
