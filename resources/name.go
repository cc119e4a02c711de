package resources

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const maxNameLength = 128

// ValidName reports why a resource cannot have this name. A valid name is safe
// as a file name and in a URL.
func ValidName(name string) error {
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > maxNameLength:
		return fmt.Errorf("a name can have at most %d characters", maxNameLength)
	case strings.ContainsFunc(name, func(r rune) bool { return !isWord(r) && r != '-' && r != '.' }):
		return fmt.Errorf(`%q is not a valid name: use only a-z, A-Z, 0-9, "-", "_" and "."`, name)
	case name[0] == '-' || name[0] == '.' || name[len(name)-1] == '.':
		return fmt.Errorf(`%q is not a valid name: it cannot start with "-" or ".", or end with "."`, name)
	}
	return nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
func isUpper(r rune) bool { return 'A' <= r && r <= 'Z' }
func isLower(r rune) bool { return 'a' <= r && r <= 'z' }
func isWord(r rune) bool  { return isLower(r) || isUpper(r) || isDigit(r) || r == '_' }

func isVariableName(s string) bool {
	return s != "" && !isDigit(rune(s[0])) && !strings.ContainsFunc(s, func(r rune) bool { return !isWord(r) })
}

// Suggest returns a hint that names the known word nearest to a mistyped one,
// or "" if none is near.
func Suggest(word string, known []string) string {
	if len(word) > 2*maxNameLength {
		return ""
	}
	typed := fold(word)
	limit := min(max(len(typed)/3, 1), 3)
	best, bestDistance := "", limit+2
	for _, candidate := range known {
		folded := fold(candidate)
		distance := levenshtein.ComputeDistance(typed, folded)
		if distance == 2 && swapped(typed, folded) {
			distance = 1
		}
		if distance > limit {
			if min(len(typed), len(folded)) < 3 || !sharesEnd(typed, folded) {
				continue
			}
			distance = limit + 1
		}
		if candidate != word && (distance < bestDistance || distance == bestDistance && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return didYouMean(best)
}

func didYouMean(word string) string {
	return fmt.Sprintf("did you mean %q?", word)
}

// fold makes maxTurns, max-turns and max_turns the same word.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(s))
}

// swapped reports whether a and b differ only in the order of two neighbours.
func swapped(a, b string) bool {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	return len(a) == len(b) && i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

// sharesEnd reports whether one word starts or ends with the other.
func sharesEnd(a, b string) bool {
	return strings.HasPrefix(a, b) || strings.HasSuffix(a, b) || strings.HasPrefix(b, a) || strings.HasSuffix(b, a)
}
