package analysis

// Counter counts the terms of texts. It remembers every token it has analysed, so use one
// for a batch of texts and then drop it. It is not safe for concurrent use.
type Counter struct {
	tokens map[string]span  // the terms of a token, as a range of expansions
	words  map[string]int32 // the term of a folded word
	terms  []termInfo

	expansions []int32
	seen       []int32
	length     int
	scratch    []word
	folded     []byte
}

type span struct{ start, end, length int32 }

type termInfo struct {
	text  string
	count int32
	stop  bool
}

// NewCounter returns an empty Counter.
func NewCounter() *Counter {
	return &Counter{tokens: map[string]span{}, words: map[string]int32{}}
}

// Add counts the terms of text.
func (c *Counter) Add(text string) {
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		s, ok := c.tokens[text[start:end]]
		if !ok {
			s = c.learn(text[start:end], isDense)
		}
		c.length += int(s.length)
		for _, id := range c.expansions[s.start:s.end] {
			if c.terms[id].count == 0 {
				c.seen = append(c.seen, id)
			}
			c.terms[id].count++
		}
	}
}

// Distinct is the number of terms that Drain would yield.
func (c *Counter) Distinct() int { return len(c.seen) }

// Drain yields the counts so far and resets them. It returns the number of words counted.
func (c *Counter) Drain(yield func(term string, count int)) (length int) {
	for _, id := range c.seen {
		yield(c.terms[id].text, int(c.terms[id].count))
		c.terms[id].count = 0
	}
	length = c.length
	c.seen, c.length = c.seen[:0], 0
	return length
}

func (c *Counter) learn(token string, isDense bool) span {
	s := span{start: int32(len(c.expansions))}
	c.scratch = appendWords(c.scratch[:0], token, isDense)
	for _, w := range c.scratch {
		id := c.termID(token[w.start:w.end])
		c.expansions = append(c.expansions, id)
		if !w.compound && !c.terms[id].stop {
			s.length++
		}
	}
	s.end = int32(len(c.expansions))
	c.tokens[token] = s
	return s
}

func (c *Counter) termID(word string) int32 {
	c.folded = appendFolded(c.folded[:0], word)
	id, ok := c.words[string(c.folded)]
	if !ok {
		folded := string(c.folded)
		id = int32(len(c.terms))
		c.words[folded] = id
		c.terms = append(c.terms, termInfo{text: termOf(stem(folded), folded), stop: stopWords()[folded]})
	}
	return id
}
