package analysis

// Counter tallies the stems of a chunk. It remembers every token it has analysed, so use one
// for a batch of chunks and then drop it. It is not safe for concurrent use.
type Counter struct {
	tokens map[string]span     // the words of a token, as a range of expansions
	words  map[string]wordInfo // by folded word
	stemID map[string]int32

	stems      []string // by id
	tallies    []Tally  // by id
	expansions []wordInfo
	seen       []int32
	length     int
	scratch    []word
	folded     []byte
}

type span struct{ start, end, length int32 }

type wordInfo struct {
	stem int32
	form Tally
	stop bool
}

// NewCounter returns an empty Counter.
func NewCounter() *Counter {
	return &Counter{tokens: map[string]span{}, words: map[string]wordInfo{}, stemID: map[string]int32{}}
}

// AddText counts the words of the chunk's text.
func (c *Counter) AddText(text string) { c.length += c.add(text, false) }

// AddTitle counts words that say what the chunk is about.
func (c *Counter) AddTitle(text string) { c.add(text, true) }

func (c *Counter) add(text string, inTitle bool) (length int) {
	for start, end, isDense := nextToken(text, 0); start < end; start, end, isDense = nextToken(text, end) {
		s, ok := c.tokens[text[start:end]]
		if !ok {
			s = c.learn(text[start:end], isDense)
		}
		length += int(s.length)
		for _, w := range c.expansions[s.start:s.end] {
			if c.tallies[w.stem] == 0 {
				c.seen = append(c.seen, w.stem)
			}
			c.tallies[w.stem] = c.tallies[w.stem].add(w.form, inTitle)
		}
	}
	return length
}

// Distinct is the number of stems that Drain would yield.
func (c *Counter) Distinct() int { return len(c.seen) }

// Drain yields the chunk's tallies, and returns the length of its text in words. The
// Counter is then ready for the next chunk.
func (c *Counter) Drain(yield func(stem string, t Tally)) (length int) {
	for _, id := range c.seen {
		yield(c.stems[id], c.tallies[id])
		c.tallies[id] = 0
	}
	length = c.length
	c.seen, c.length = c.seen[:0], 0
	return length
}

func (c *Counter) learn(token string, isDense bool) span {
	s := span{start: int32(len(c.expansions))}
	c.scratch = appendWords(c.scratch[:0], token, isDense)
	for _, w := range c.scratch {
		info := c.word(token[w.start:w.end])
		c.expansions = append(c.expansions, info)
		if !w.compound && !info.stop {
			s.length++
		}
	}
	s.end = int32(len(c.expansions))
	c.tokens[token] = s
	return s
}

func (c *Counter) word(text string) wordInfo {
	c.folded = appendFolded(c.folded[:0], text)
	if info, ok := c.words[string(c.folded)]; ok {
		return info
	}
	folded := string(c.folded)
	stemmed := stem(folded)
	id, ok := c.stemID[stemmed]
	if !ok {
		id = int32(len(c.stems))
		c.stemID[stemmed] = id
		c.stems, c.tallies = append(c.stems, stemmed), append(c.tallies, 0)
	}
	info := wordInfo{id, formOf(stemmed, folded), stopWords()[folded]}
	c.words[folded] = info
	return info
}
