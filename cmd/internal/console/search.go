package console

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/agt/agt/index"
)

const maxHits = 1000

// searchResults is the Search page. With no query, it lists only the sources.
type searchResults struct {
	Query, Source, Mode string
	Embeddings          bool
	// ByKeywordOnly says that the search could not use the embeddings that are configured.
	ByKeywordOnly bool
	Sources       []index.SourceStatus
	Untrusted     []string
	Hits          []hit
	// More leads to the same search with further results, if there are any.
	More string
}

// hit is a result whose snippet is split into lines.
type hit struct {
	index.Result
	Lines []hitLine
	// From and To are the first and the last line with a word of the query, or else those of the snippet.
	From, To int
}

type hitLine struct {
	Number int
	Pieces []piece
}

type piece struct {
	Text  string
	Match bool
}

func (c *Console) search(r *http.Request) (page, error) {
	config, knowledge := c.engine.Snapshot().Config, c.engine.Knowledge()
	data := &searchResults{
		Query:      r.FormValue("q"),
		Source:     r.FormValue("source"),
		Mode:       r.FormValue("mode"),
		Embeddings: config.Embedding.Provider != "disabled",
		Untrusted:  knowledge.Untrusted(),
	}
	var err error
	data.Sources, err = knowledge.Sources(r.Context())
	if err == nil && strings.TrimSpace(data.Query) != "" {
		err = c.find(r, data, config.Retrieval.FinalLimit)
	}
	return page{template: "search", Section: "search", Title: "Search", Data: data, Problem: c.problem(err)}, nil
}

// find fills in the hits. To show more it searches again for a longer list, because
// a hybrid ranking depends on the list's length, and separate pages could miss a result.
func (c *Console) find(r *http.Request, data *searchResults, step int) error {
	limit, _ := strconv.Atoi(r.FormValue("limit")) // A missing or bad limit gives the first results.
	limit = min(max(limit, step), maxHits)
	query := index.Query{Text: data.Query, Mode: data.Mode, Limit: limit + 1, Explain: data.Embeddings}
	if data.Source != "" {
		query.Sources = []string{data.Source}
	}
	results, err := c.engine.Knowledge().Search(r.Context(), query)
	for _, result := range results[:min(len(results), limit)] {
		data.Hits = append(data.Hits, newHit(result))
		data.ByKeywordOnly = data.Mode == "" && result.Explain != nil && result.Explain.Mode == "keyword"
	}
	if len(results) > limit && limit < maxHits {
		more := r.URL.Query()
		more.Set("limit", strconv.Itoa(2*limit))
		data.More = "/search?" + more.Encode() + "#hit-" + strconv.Itoa(limit)
	}
	return err
}

func newHit(result index.Result) hit {
	h := hit{Result: result}
	start := 0
	for text := range strings.SplitSeq(result.Snippet, "\n") {
		line := hitLine{Number: result.SnippetLine + len(h.Lines)}
		end := start + len(text)
		for _, match := range result.Matches {
			if match.Start < start || match.End > end {
				continue
			}
			before := result.Snippet[start:match.Start]
			word := result.Snippet[match.Start:match.End]
			line.Pieces = append(line.Pieces, piece{Text: before}, piece{Text: word, Match: true})
			start = match.End
			h.From = cmp.Or(h.From, line.Number)
			h.To = line.Number
		}
		line.Pieces = append(line.Pieces, piece{Text: result.Snippet[start:end]})
		h.Lines = append(h.Lines, line)
		start = end + 1
	}
	if h.From == 0 {
		h.From = result.SnippetLine
		h.To = result.SnippetLine + len(h.Lines) - 1
	}
	return h
}

// Link opens the document at the hit.
func (h hit) Link() string { return documentLink(h.ID, strconv.Itoa(h.From), strconv.Itoa(h.To)) }

type documentLine struct {
	Number int
	Text   string
	Found  bool
}

func (c *Console) showDocument(r *http.Request) (page, error) {
	document, err := c.engine.Knowledge().Cited(r.Context(), r.FormValue("id"))
	// If the range is missing or bad, no line is marked.
	from, _ := strconv.Atoi(r.FormValue("from"))
	to, _ := strconv.Atoi(r.FormValue("to"))
	var lines []documentLine
	for text := range strings.Lines(document.Body) {
		n := len(lines) + 1
		lines = append(lines, documentLine{Number: n, Text: strings.TrimRight(text, "\r\n"), Found: from <= n && n <= to})
	}
	data := struct {
		index.Document
		Lines []documentLine
		From  int
	}{document, lines, from}
	return page{template: "document", Section: "search", Title: document.Title, Data: data}, err
}
