package secret

import (
	"iter"
	"strings"

	"github.com/agt/agt/resources"
)

// Asterisks is what [resources.Mask] leaves in place of a credential.
const Asterisks = "****"

// MaskedLines yields each line of a file of settings, and the same after [resources.Mask].
// A list may have "--token" on one line and its value on the next.
func MaskedLines(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		previous := ""
		for line := range strings.Lines(text) {
			masked := resources.Mask(line)
			if core := strings.TrimSpace(masked); strings.HasSuffix(previous, ",") {
				if rest, ok := strings.CutPrefix(resources.Mask(previous+core), previous); ok {
					masked = strings.Replace(masked, core, rest, 1)
				}
			}
			if !yield(line, masked) {
				return
			}
			previous = strings.TrimSpace(masked)
		}
	}
}

// RedactWritten puts [Mask] in place of what looks like a credential in a file of
// settings. Unlike asterisks, that cannot be written back to a file by mistake.
func RedactWritten(text string) string {
	var out strings.Builder
	for line, masked := range MaskedLines(text) {
		if masked != line {
			masked = strings.ReplaceAll(masked, Asterisks, Mask)
		}
		out.WriteString(masked)
	}
	return out.String()
}
