package grep

import (
	"bytes"
	"math"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNeedles = 16
	// maxCost is the cost at which looking for needles is no quicker than the automaton alone.
	maxCost = 0.1
	// lineCost is that of running the automaton over a line, where stopping at a byte costs 1.
	lineCost = 8
	// passCost is that of going over a byte without stopping.
	passCost = 0.002
)

// needle is a text to look for, by way of its rarest byte.
type needle struct {
	text []byte
	// anyCase says that text is ASCII, and matches in either case.
	anyCase bool
	// rare is the byte that is looked for, and offset its place in text.
	rare   byte
	offset int
}

// needlesOf returns texts of which each match holds one, or nil if none are worth looking for.
func needlesOf(expression *syntax.Regexp) []needle {
	needles := required(expression)
	if len(needles) > maxNeedles || cost(needles) > maxCost {
		return nil
	}
	return needles
}

func required(expression *syntax.Regexp) (needles []needle) {
	switch expression.Op {
	case syntax.OpLiteral:
		return literalNeedles(string(expression.Rune), expression.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(expression.Sub[0])
	case syntax.OpRepeat:
		if expression.Min > 0 {
			return required(expression.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range expression.Sub {
			needles = cheaper(needles, required(part))
		}
	case syntax.OpAlternate:
		for _, choice := range expression.Sub {
			more := required(choice)
			if more == nil {
				return nil
			}
			needles = append(needles, more...)
		}
	}
	return needles
}

// literalNeedles chooses among the pieces of a literal that can be compared byte by byte.
func literalNeedles(literal string, anyCase bool) (best []needle) {
	hasOtherBytes := func(r rune) bool {
		// The replacement character also matches any byte that is not UTF-8. K and S have a third case, outside ASCII.
		return r == utf8.RuneError || anyCase && (r >= utf8.RuneSelf || strings.ContainsRune("KkSs", r))
	}
	for piece := range strings.FieldsFuncSeq(literal, hasOtherBytes) {
		if anyCase {
			piece = strings.ToLower(piece)
		}
		n := needle{text: []byte(piece), anyCase: anyCase, rare: piece[0]}
		for i, c := range n.text {
			if frequency(c) < frequency(n.rare) {
				n.rare = c
				n.offset = i
			}
		}
		needles := []needle{n}
		if upper := byte(unicode.ToUpper(rune(n.rare))); anyCase && upper != n.rare {
			n.rare = upper
			needles = append(needles, n)
		}
		best = cheaper(best, needles)
	}
	return best
}

func cheaper(a, b []needle) []needle {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// cost estimates the work of looking for needles, for each byte of source code.
func cost(needles []needle) (total float64) {
	if needles == nil {
		return math.Inf(1)
	}
	for _, n := range needles {
		stops := frequency(n.rare)
		finds := stops / math.Pow(4, float64(len(n.text)-1))
		total += passCost + stops + finds*lineCost
	}
	return total
}

// frequency estimates the share that a byte has of source code.
func frequency(c byte) float64 {
	for _, class := range [...]struct {
		bytes string
		share float64
	}{
		{" \t", 0.1},
		{"et", 0.05},
		{"0ainors", 0.035},
		{",/cdflpu", 0.02},
		{"\"().1=_ghmx", 0.012},
		{"2:ACEIRSTbvy{}", 0.007},
		{"*-3468DFLMNOPVkw[]", 0.004},
	} {
		if strings.IndexByte(class.bytes, c) >= 0 {
			return class.share
		}
	}
	return 0.002
}

// find returns where the needle first is in text, from an offset on, or the length of text.
func (n needle) find(text []byte, from int) int {
	last := len(text) - len(n.text)
	for ; from <= last; from++ {
		skipped := bytes.IndexByte(text[from+n.offset:last+n.offset+1], n.rare)
		if skipped < 0 {
			break
		}
		from += skipped
		here := text[from : from+len(n.text)]
		if n.anyCase && bytes.EqualFold(here, n.text) || bytes.Equal(here, n.text) {
			return from
		}
	}
	return len(text)
}

// places goes through the places of several needles in a text, in order.
type places struct {
	needles []needle
	text    []byte
	// ahead holds where each needle was last found, so that no stretch is searched twice.
	ahead [maxNeedles]int
}

func newPlaces(needles []needle, text []byte) places {
	p := places{needles: needles, text: text}
	for i, n := range needles {
		p.ahead[i] = n.find(text, 0)
	}
	return p
}

// next returns the first place from an offset on, or the length of the text.
func (p *places) next(from int) int {
	first := len(p.text)
	for i, n := range p.needles {
		if p.ahead[i] < from {
			p.ahead[i] = n.find(p.text, from)
		}
		first = min(first, p.ahead[i])
	}
	return first
}
