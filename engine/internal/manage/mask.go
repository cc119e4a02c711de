package manage

import (
	"strings"

	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/resources"
)

func mask(text string) string {
	var out strings.Builder
	for _, masked := range secret.MaskedLines(text) {
		out.WriteString(masked)
	}
	return out.String()
}

// addsCredential reports whether text has a masked line that old lacks.
func addsCredential(text, old string) bool {
	known := map[string]bool{}
	for line := range strings.Lines(old) {
		known[strings.TrimSpace(line)] = true
	}
	for line, masked := range secret.MaskedLines(text) {
		if line != masked && !known[strings.TrimSpace(line)] {
			return true
		}
	}
	return false
}

// unmask restores the credentials in a text that was read masked from old, so
// that saving it does not replace them with asterisks.
func unmask(file, text, old string) (string, error) {
	hidden, plain := map[string][]string{}, map[string]bool{}
	for line, masked := range secret.MaskedLines(old) {
		if line, masked = strings.TrimSpace(line), strings.TrimSpace(masked); masked != line {
			hidden[masked] = append(hidden[masked], line)
		} else {
			plain[line] = true
		}
	}
	if len(hidden) == 0 {
		return text, nil
	}
	// Lines that look alike when masked are told apart only by their order.
	count := map[string]int{}
	for line := range strings.Lines(text) {
		count[strings.TrimSpace(line)]++
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		core := strings.TrimSpace(line)
		if originals := hidden[core]; len(originals) > 0 && len(originals) == count[core] {
			line, hidden[core] = strings.Replace(line, core, originals[0], 1), originals[1:]
			count[core]--
		} else if strings.Contains(core, secret.Asterisks) && !plain[core] {
			return "", wouldLoseCredential(file, core)
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func wouldLoseCredential(file, line string) error {
	const format = "%s holds a credential, and saving this would replace it with asterisks: %s"
	return resources.CodeInvalid.Errorf(format, file, strings.TrimSpace(line)).
		WithHint("leave that line as it was, or replace the asterisks with ${VARIABLE}")
}
