// Package stems reduces a text to its words, for matching a few texts without an index.
package stems

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// stopWords say nothing of what a question is about.
const stopWords = " a about an and are as at be by can could did do does for from had has have how i if in is it its me my of on or " +
	"our please s should so tell that the their there these they this to us use was we were what when where which who why will with would you your "

// Of returns the set of a text's word stems. An identifier counts whole and
// by its parts, and a script without spaces by its characters.
func Of(text string) map[string]bool {
	set := map[string]bool{}
	add := func(word []rune) {
		if len(word) > 0 && !strings.Contains(stopWords, " "+string(word)+" ") {
			env := snowballstem.NewEnv(string(word))
			english.Stem(env)
			set[env.Current()] = true
		}
	}
	var word []rune
	lastPart := 0
	flush := func() {
		add(word)
		if lastPart > 0 {
			add(word[lastPart:])
		}
		word, lastPart = word[:0], 0
	}
	var previous rune
	for _, r := range norm.NFD.String(text) {
		switch {
		case unicode.Is(unicode.Mn, r):
			continue
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			flush()
			set[string(r)] = true
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				add(word[lastPart:])
				lastPart = len(word)
			}
			word = append(word, unicode.ToLower(r))
		default:
			flush()
		}
		previous = r
	}
	flush()
	return set
}
