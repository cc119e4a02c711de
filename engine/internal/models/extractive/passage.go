package extractive

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/stems"
)

const (
	maxPassages     = 3
	maxPassageLines = 12
	// A passage is quoted only if it scores this share of the best one's score.
	minShareOfBest = 0.65
	// headingWeight is the weight of a word in the heading. A word in the text weighs 1.
	headingWeight = 0.6
	// rankPenalty is the share of its score that a passage loses per search rank.
	rankPenalty = 0.1
)

// passage is a paragraph, with the list or code that it introduces, or a table's row.
type passage struct {
	hit     *hit
	heading string
	lines   []line
	score   float64
}

// split cuts a hit's lines at blank lines, outside fenced code.
func split(h *hit) []passage {
	var passages []passage
	var heading string
	// The text of a document such as a PDF is Markdown too.
	extensions := []string{".md", ".mdx", ".markdown", ".docx", ".docm", ".html", ".htm", ".xhtml"}
	markdown := h.Location != "" || slices.Contains(extensions, strings.ToLower(path.Ext(h.Path)))
	fenced := false // inside fenced code
	open := false   // the next line continues the last passage
	for i, l := range h.lines {
		text := strings.TrimSpace(l.text)
		if i > 0 && l.number != h.lines[i-1].number+1 {
			open = false
		}
		switch {
		case h.Location != "" && l.text == "["+h.Location+"]": // a marker such as [slide 2], which the citation repeats
		case !fenced && markdown && isHeading(l.text):
			heading = strings.Trim(text, "# ")
			open = false
		case !fenced && text == "" && (!open || !leadsOn(h.lines, i)):
			open = false
		case !fenced && markdown && strings.HasPrefix(text, "|"):
			if !isRule(text) && (i+1 == len(h.lines) || !isRule(h.lines[i+1].text)) { // not the header
				passages = append(passages, passage{hit: h, heading: heading, lines: []line{l}})
			}
			open = false
		case open:
			last := &passages[len(passages)-1]
			last.lines = append(last.lines, l)
		default:
			passages = append(passages, passage{hit: h, heading: heading, lines: []line{l}})
			open = true
		}
		if isFence(text) {
			fenced = !fenced
		}
	}
	return passages
}

// leadsOn reports whether the blank line at i lies between a sentence and what it introduces.
func leadsOn(lines []line, i int) bool {
	return i+1 < len(lines) && strings.IndexAny(lines[i+1].text, "#|") != 0 &&
		(strings.HasSuffix(lines[i-1].text, ":") || isFence(lines[i+1].text))
}

func isHeading(text string) bool {
	return strings.HasPrefix(text, "#") && strings.HasPrefix(strings.TrimLeft(text, "#"), " ")
}

func isFence(text string) bool {
	return strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
}

// isRule reports whether a line is the one under a table's header.
func isRule(text string) bool { return strings.Contains(text, "|") && strings.Trim(text, "|-: ") == "" }

// bestPassages ranks the hits' passages by the question's words that they hold.
func bestPassages(question string, hits []hit) []passage {
	var passages []passage
	for i := range hits {
		passages = append(passages, split(&hits[i])...)
	}
	q := newQuery(question, passages)
	for i := range passages {
		p := &passages[i]
		p.lines = q.bestWindow(p.lines)
		text := join(p.lines)
		p.score = q.match(text) + headingWeight*q.match(p.heading)
		p.score *= 1 - rankPenalty*float64(p.hit.rank)
		if strings.HasSuffix(text, ":") { // it only announces an answer
			p.score /= 2
		}
	}
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.score, a.score) })

	var best []passage
	for _, p := range passages {
		if len(best) == maxPassages || len(best) > 0 && (p.score == 0 || p.score < minShareOfBest*best[0].score) {
			break
		}
		if !slices.ContainsFunc(best, p.repeats) {
			best = append(best, p)
		}
	}
	return best
}

// repeats reports whether two passages overlap, as chunks may, or say the same.
func (p passage) repeats(other passage) bool {
	return join(p.lines) == join(other.lines) ||
		p.hit.ID == other.hit.ID && slices.ContainsFunc(p.lines, func(l line) bool { return slices.Contains(other.lines, l) })
}

// query is a question's terms. A term that few passages hold weighs more.
type query []weightedTerm

type weightedTerm struct {
	term   string
	weight float64
}

func newQuery(question string, passages []passage) query {
	counts := map[string]int{}
	for _, p := range passages {
		for term := range stems.Of(p.heading + "\n" + join(p.lines)) {
			counts[term]++
		}
	}
	var q query
	for _, term := range slices.Sorted(maps.Keys(stems.Of(question))) {
		rarity := float64(len(passages)) / float64(max(counts[term], 1))
		q = append(q, weightedTerm{term, math.Log(1 + rarity)})
	}
	return q
}

func (q query) match(text string) (score float64) {
	held := stems.Of(text)
	for _, t := range q {
		if held[t.term] {
			score += t.weight
		}
	}
	return score
}

// bestWindow narrows a long passage to the lines around its best one.
func (q query) bestWindow(lines []line) []line {
	if len(lines) <= maxPassageLines {
		return lines
	}
	best, bestScore := 0, 0.0
	for i, l := range lines {
		if score := q.match(l.text); score > bestScore {
			best, bestScore = i, score
		}
	}
	start := min(max(best-maxPassageLines/4, 0), len(lines)-maxPassageLines)
	window := lines[start : start+maxPassageLines]
	// Trim blank lines and code fences from both ends.
	bare := func(l line) bool { return l.text == "" || isFence(l.text) }
	for len(window) > 1 && bare(window[0]) {
		window = window[1:]
	}
	for len(window) > 1 && bare(window[len(window)-1]) {
		window = window[:len(window)-1]
	}
	return window
}

func join(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	return strings.Join(texts, "\n")
}
