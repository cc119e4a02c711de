package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Weights of query words, relative to a plain word.
const (
	hyphenatedWeight = 0.3 // "high-speed" as a whole: prose hyphenates at will
	characterWeight  = 0.2 // one character of a longer run without spaces
	joinedWeight     = 0.5 // the words that it joins count too
	shortenedWeight  = 0.3 // it is a guess
)

// minShortened is the shortest start of a word that stands for it. Shorter ones, such as
// "con" and "pro", start too many words.
const minShortened = 4

// Origin says how a word came into a query.
type Origin uint8

// The origins of words.
const (
	Typed     Origin = iota
	Joined           // two typed words as one: "threadpool" for "thread pool"
	Shortened        // the start of a typed word, as code has it: "config" for "configuration"
	Related          // common in the best passages
)

// String returns the name that users see.
func (o Origin) String() string { return [...]string{"typed", "joined", "shortened", "related"}[o] }

// Word is one word of a query.
type Word struct {
	Text   string // without case or accents
	Stem   string
	Weight float64 // a repeated word's weights add up: in a long question, they mark its subject
	Origin Origin
	// Identifier says that it was typed like a name in code, whose definition is wanted.
	Identifier bool

	form       Tally
	definition Tally // what Counter.AddDefinition records for a name typed like this
}

func newWord(text string, weight float64, origin Origin) Word {
	folded := string(appendFolded(nil, text))
	w := Word{Text: folded, Stem: stem(folded), Weight: weight, Origin: origin, definition: definitionOf(text)}
	w.form = formOf(w.Stem, folded)
	return w
}

// RelatedWord returns a word to add to a query, which matches every form of a stem.
func RelatedWord(stem string, weight float64) Word {
	return Word{Text: stem, Stem: stem, Weight: weight, Origin: Related, form: anyForm}
}

// Query returns the words of a query, one for each stem: first those that were typed, and
// then other ways to write them. Any text is a valid query.
func Query(text string) []Word {
	var words, stops wordList
	var joined []Word
	alone := len(strings.Fields(text)) == 1
	previous := "" // the last token, unless it was a stop word
	previousEnd := 0
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		token := text[start:end]
		parts := tokenWords(token, isDense)
		whole := &parts[len(parts)-1]
		isCompound := len(parts) > 1 && !strings.Contains(token, "-")
		follows := previousEnd > 0 && strings.TrimSpace(text[previousEnd:start]) == ""
		whole.Identifier = !isDense && (alone || isCompound || follows && isCapitalised(token))
		for _, w := range parts {
			if stopWords()[w.Text] {
				stops.add(w)
			} else {
				words.add(w)
			}
		}
		if isDense || stopWords()[whole.Text] {
			token = ""
		}
		if follows && previous != "" && token != "" {
			joined = append(joined, newWord(previous+token, joinedWeight, Joined))
		}
		previous, previousEnd = token, end
	}
	if len(words.all) == 0 {
		return stops.all
	}
	for _, w := range append(joined, shortened(words.all)...) {
		words.addNew(w)
	}
	return words.all
}

// tokenWords returns the words of a token. Unless it is dense, the last is the whole token.
func tokenWords(token string, isDense bool) []Word {
	var words []Word
	parts := appendWords(nil, token, isDense)
	for _, part := range parts {
		weight := 1.0
		switch {
		case isDense && !part.compound && len(parts) > 1:
			weight = characterWeight
		case part.compound && strings.Contains(token, "-"):
			weight = hyphenatedWeight
		}
		words = append(words, newWord(token[part.start:part.end], weight, Typed))
	}
	return words
}

// isCapitalised is true of "Router", and not of "router" or "HTTP".
func isCapitalised(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return unicode.IsUpper(first) && strings.ContainsFunc(token, unicode.IsLower)
}

// shortened returns the starts of those words that are plain English.
func shortened(words []Word) []Word {
	var starts []Word
	for _, w := range words {
		if w.Identifier || strings.ContainsFunc(w.Text, func(r rune) bool { return r < 'a' || r > 'z' }) {
			continue
		}
		for length := minShortened; length < len(w.Text); length++ {
			if !stopWords()[w.Text[:length]] {
				starts = append(starts, newWord(w.Text[:length], shortenedWeight*w.Weight, Shortened))
			}
		}
	}
	return starts
}

// wordList holds one word for each stem.
type wordList struct {
	all    []Word
	byStem map[string]int
}

// add adds w, or strengthens the word that has its stem.
func (l *wordList) add(w Word) {
	if l.addNew(w) {
		return
	}
	known := &l.all[l.byStem[w.Stem]]
	known.form |= w.form
	known.definition |= w.definition
	known.Weight += w.Weight
	known.Identifier = known.Identifier || w.Identifier
}

// addNew adds w if no word has its stem, and reports whether it did.
func (l *wordList) addNew(w Word) bool {
	if _, known := l.byStem[w.Stem]; known {
		return false
	}
	if l.byStem == nil {
		l.byStem = map[string]int{}
	}
	l.byStem[w.Stem] = len(l.all)
	l.all = append(l.all, w)
	return true
}
