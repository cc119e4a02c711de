package console

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/agt/agt/index"
)

// hit is a result whose snippet is split where it matches.
type hit struct {
	index.Result
	Pieces []piece
}

type piece struct {
	Text  string
	Match bool
}

func (c *Console) search(r *http.Request) (page, error) {
	var data struct {
		Query, Source, Mode string
		Embeddings          bool
		Sources             []index.SourceStatus
		Hits                []hit
	}
	data.Query, data.Source, data.Mode = r.FormValue("q"), r.FormValue("source"), r.FormValue("mode")
	data.Embeddings = c.engine.Snapshot().Config.Embedding.Provider != "disabled"
	var results []index.Result
	var err error
	if data.Sources, err = c.engine.Knowledge().Sources(r.Context()); err == nil && strings.TrimSpace(data.Query) != "" {
		query := index.Query{Text: data.Query, Mode: data.Mode}
		if data.Source != "" {
			query.Sources = []string{data.Source}
		}
		results, err = c.engine.Knowledge().Search(r.Context(), query)
	}
	for _, result := range results {
		h, done := hit{Result: result}, 0
		for _, match := range result.Matches {
			h.Pieces = append(h.Pieces, piece{Text: result.Snippet[done:match.Start]}, piece{Text: result.Snippet[match.Start:match.End], Match: true})
			done = match.End
		}
		h.Pieces = append(h.Pieces, piece{Text: result.Snippet[done:]})
		data.Hits = append(data.Hits, h)
	}
	return page{template: "search", Section: "search", Title: "Search", Data: data, Problem: c.problem(err)}, nil
}

type documentLine struct {
	Number int
	Text   string
	Found  bool
}

func (c *Console) showDocument(r *http.Request) (page, error) {
	document, err := c.engine.Knowledge().Get(r.Context(), r.FormValue("id"), nil)
	// A range that is no number marks no line.
	from, _ := strconv.Atoi(r.FormValue("from"))
	to, _ := strconv.Atoi(r.FormValue("to"))
	var lines []documentLine
	for text := range strings.Lines(document.Body) {
		n := len(lines) + 1
		lines = append(lines, documentLine{Number: n, Text: strings.TrimRight(text, "\r\n"), Found: from <= n && n <= to})
	}
	return page{template: "document", Section: "search", Title: document.Title, Data: struct {
		index.Document
		Lines []documentLine
	}{document, lines}}, err
}
