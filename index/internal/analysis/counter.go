package analysis

// Counter tallies the stems of a chunk. It remembers every token it has analysed, so use one
// for a batch of chunks and then drop it. It is not safe for concurrent use.
type Counter struct {
	strings    *vocabulary // tokens, folded words and stems, which are often the same
	entries    []entry     // by the number of a string
	expansions []wordInfo
	seen       []int32
	scratch    []word
	folded     []byte
}

// entry is what is known of a string, in each of the parts that it has played.
type entry struct {
	words span     // as a token: its range of expansions
	word  wordInfo // as a folded word
	tally Tally    // as a stem

	stopWord, stopStem bool
}

// Stem is the number of a stem. It is small, and the same for as long as the Counter lasts.
type Stem int32

type span struct{ start, end, length int32 }

type wordInfo struct {
	stem int32
	form Tally
}

// NewCounter returns an empty Counter.
func NewCounter() *Counter { return &Counter{strings: newVocabulary()} }

// AddText counts the words of the chunk's text, and returns its length in words.
func (c *Counter) AddText(text string) (length int) { return c.add(text, 1, maxText) }

// AddTitle counts words that say what the chunk is about.
func (c *Counter) AddTitle(text string) { c.add(text, 1<<titleShift, maxTitle<<titleShift) }

// AddFolder marks the words of the folders above a file.
func (c *Counter) AddFolder(text string) { c.add(text, inFolder, inFolder) }

// AddFileName marks the words of a file's name, and returns how many there are.
func (c *Counter) AddFileName(name string) (length int) {
	c.AddDefinition(name)
	return c.add(name, inFileName, inFileName)
}

// AddDefinition marks a name as defined, unless it is several tokens.
func (c *Counter) AddDefinition(name string) {
	start, end, isDense := nextToken(name, 0)
	next, nextEnd, _ := nextToken(name, end)
	if start < end && !isDense && next == nextEnd {
		token := name[start:end]
		whole := c.expansions[c.expand(token, false).end-1]
		c.count(whole, definitionOf(token), definitionOf(token))
	}
}

func (c *Counter) add(text string, one, most Tally) (length int) {
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		s := c.expand(text[start:end], isDense)
		length += int(s.length)
		for _, w := range c.expansions[s.start:s.end] {
			c.count(w, one, most)
		}
	}
	return length
}

// count adds one to the field of a word's tally whose largest value is most.
func (c *Counter) count(w wordInfo, one, most Tally) {
	t := c.entries[w.stem].tally
	if t == 0 {
		c.seen = append(c.seen, w.stem)
	}
	if t&most != most {
		t += one
	}
	c.entries[w.stem].tally = t | w.form
}

// Drain yields the chunk's tallies. The Counter is then ready for the next chunk.
func (c *Counter) Drain(yield func(Stem, Tally)) {
	for _, id := range c.seen {
		e := &c.entries[id]
		yield(Stem(id), e.tally)
		e.tally = 0
	}
	c.seen = c.seen[:0]
}

// Text returns the text of a stem.
func (c *Counter) Text(stem Stem) string { return c.strings.get(int32(stem)) }

// IsStop reports whether a stem is that of a common English word.
func (c *Counter) IsStop(stem Stem) bool { return c.entries[stem].stopStem }

func (c *Counter) number(s string) int32 {
	id := c.strings.number(s)
	if int(id) == len(c.entries) {
		c.entries = append(c.entries, entry{})
	}
	return id
}

// expand returns the words of a token.
func (c *Counter) expand(token string, isDense bool) span {
	id := c.number(token)
	if c.entries[id].words.end == 0 {
		words := c.learn(token, isDense)
		c.entries[id].words = words
	}
	return c.entries[id].words
}

func (c *Counter) learn(token string, isDense bool) span {
	s := span{start: int32(len(c.expansions))}
	c.scratch = appendWords(c.scratch[:0], token, isDense)
	for _, w := range c.scratch {
		e := c.word(token[w.start:w.end])
		c.expansions = append(c.expansions, e.word)
		if !w.compound && !e.stopWord {
			s.length++
		}
	}
	s.end = int32(len(c.expansions))
	return s
}

// word returns the entry of a word's folded form.
func (c *Counter) word(text string) entry {
	c.folded = appendFolded(c.folded[:0], text)
	if string(c.folded) != text {
		text = string(c.folded)
	}
	id := c.number(text)
	if c.entries[id].word.form == 0 {
		stemmed, isStop := stem(text), stopWords()[text]
		stemID := c.number(stemmed)
		c.entries[stemID].stopStem = c.entries[stemID].stopStem || isStop
		c.entries[id].word, c.entries[id].stopWord = wordInfo{stemID, formOf(stemmed, text)}, isStop
	}
	return c.entries[id]
}
