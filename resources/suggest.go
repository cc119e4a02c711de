package resources

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a hint that names the known word nearest to a mistyped one,
// or "" if none is near.
func Suggest(word string, known []string) string {
	if near := nearest(word, known); near != "" {
		return didYouMean(near)
	}
	return ""
}

// nearest returns the known word that a mistyped one was probably meant to be, or "" if none is near.
func nearest(word string, known []string) string {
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
			distance = limit + 1 // a shortened or extended word counts, but less than any typo
		}
		if candidate != word && (distance < bestDistance || distance == bestDistance && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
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

// swapped reports whether a and b differ only in the order of two adjacent characters.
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
