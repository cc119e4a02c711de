package analysis

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/char/asciifolding"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxWord is where a word is cut, in bytes. It leaves a SHA-256 digest whole.
const maxWord = 64

// appendFolded appends a word without case, accents or joiners.
func appendFolded(dst []byte, word string) []byte {
	start := len(dst)
	for i := 0; i < len(word); i++ {
		switch c := word[i]; {
		case c >= utf8.RuneSelf:
			dst = append(dst[:start], foldUnicode(word)...)
			i = len(word)
		case c-'A' < 26:
			dst = append(dst, c+'a'-'A')
		case c != '_' && c != '-':
			dst = append(dst, c)
		}
	}
	return dst[:min(len(dst), start+maxWord)]
}

func foldUnicode(word string) []byte {
	bare := strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f || r == '_' || r == '-' || r == softHyphen {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(word)))
	return bytes.ToLower(asciifolding.New().Filter([]byte(norm.NFC.String(bare))))
}

func stem(folded string) string {
	if len(folded) <= 2 {
		return folded
	}
	// Every English suffix ends in a letter.
	if last := folded[len(folded)-1]; last-'a' >= 26 {
		return folded
	}
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return env.Current()
}

// stopWords are indexed, but count neither in a chunk's length nor in a query that has
// other words.
var stopWords = sync.OnceValue(func() analysis.TokenMap {
	words := analysis.NewTokenMap()
	_ = words.LoadBytes(en.EnglishStopWords) // reading from memory cannot fail
	for _, w := range []string{"s", "t", "can", "will", "may", "might", "must", "shall"} {
		words.AddToken(w)
	}
	return words
})
