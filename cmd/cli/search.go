package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

type searchCmd struct {
	Query   []string `arg:"" help:"Words, identifiers or a whole question. It is text, never syntax."`
	Source  []string `placeholder:"S" predictor:"source" help:"Search only this source."`
	Mode    string   `placeholder:"keyword|semantic|hybrid" enum:",keyword,semantic,hybrid" default:"" help:"How to rank; hybrid by default where embeddings are on, else keyword."`
	Limit   uint     `placeholder:"N" help:"Show at most N results (default: final_limit)."`
	Since   age      `placeholder:"AGE" help:"Search only documents changed within this time, such as 7d, or since this date."`
	Explain bool     `help:"Show each score's parts."`
}

func (c searchCmd) Run(a *app, e *engine.Engine) error {
	progress, done := a.progress()
	err := e.Knowledge().SyncNew(a.ctx, index.SyncOptions{Sources: c.Source, Progress: progress})
	done()
	if err != nil {
		return err
	}
	query := index.Query{Text: strings.Join(c.Query, " "), Sources: c.Source, Mode: c.Mode, Limit: int(c.Limit), Explain: c.Explain}
	if c.Since > 0 {
		query.Since = time.Now().Add(-time.Duration(c.Since))
	}
	results, err := e.Knowledge().Search(a.ctx, query)
	if err != nil {
		return err
	}
	return a.print(map[string][]index.Result{"results": results}, func(p *render.Printer) {
		if len(results) == 0 {
			a.err.Line("No matches. If files have changed, run `agt sync`.")
		}
		for i, result := range results {
			if i > 0 {
				p.Line("")
			}
			printResult(p, result)
		}
	})
}

func printResult(p *render.Printer, r index.Result) {
	p.Line("%s  %s  %s", p.Cyan(fmt.Sprintf("%s:%d", r.SourceID, r.SnippetLine)), p.Bold(r.Title), p.Dim(fmt.Sprintf("%.2f %s", r.Score, r.Source)))
	number, start := r.SnippetLine, 0
	for line := range strings.SplitSeq(r.Snippet, "\n") {
		if line == "" {
			p.Line("%s", p.Dim(fmt.Sprintf("%6d", number)))
		} else {
			p.Line("%s  %s", p.Dim(fmt.Sprintf("%6d", number)), highlight(p, r, start, start+len(line)))
		}
		number, start = number+1, start+len(line)+1
	}
	if r.Explain != nil {
		printExplanation(p, r.Explain)
	}
}

// highlight returns a line of a result's snippet, with the query's words marked.
func highlight(p *render.Printer, r index.Result, start, end int) (line render.Text) {
	for _, m := range r.Matches {
		if m.Start >= start && m.End <= end {
			line += render.Sprintf("%s%s", r.Snippet[start:m.Start], p.Yellow(r.Snippet[m.Start:m.End]))
			start = m.End
		}
	}
	return line + render.Sprintf("%s", r.Snippet[start:end])
}

func printExplanation(p *render.Printer, e *index.Explanation) {
	note := func(format string, args ...any) { p.Line("        %s", p.Dim(fmt.Sprintf(format, args...))) }
	if len(e.Chunks) > 1 {
		note("= doc_agg of the passages %.2f", e.Chunks)
	}
	if e.Mode == "hybrid" {
		note("= %.2f × keyword %.2f + %.2f × vector %.2f, both normalised", 1-e.Alpha, e.KeywordNorm, e.Alpha, e.VectorNorm)
	}
	if e.Mode != "keyword" {
		note("vector %.3f", e.Vector)
	}
	if e.Mode != "semantic" {
		note("keyword %.2f", e.Keyword)
	}
	for _, t := range e.Terms {
		form := "in another form"
		if t.Exact {
			form = "as typed"
		}
		note("%6.2f  %s: idf %.2f, %d in text, %d in title or path, %s", t.Score, t.Term, t.IDF, t.InText, t.InTitle, form)
	}
}

type getCmd struct {
	ID     string   `arg:"" help:"A document's id, or its path."`
	Source []string `placeholder:"S" predictor:"source" help:"Look only in this source."`
}

func (c getCmd) Run(a *app, e *engine.Engine) error {
	document, err := e.Knowledge().Get(a.ctx, c.ID, c.Source)
	// Search prints path:line.
	if path, cited := strings.CutSuffix(strings.TrimRight(c.ID, "0123456789"), ":"); cited && errors.Is(err, index.ErrNotFound) {
		document, err = e.Knowledge().Get(a.ctx, path, c.Source)
	}
	if errors.Is(err, index.ErrNotFound) {
		return &resources.Error{Code: "not_found", Message: fmt.Sprintf("no document %q", c.ID), Hint: "give an id or a path as `agt search` shows it; if the file is new, run `agt sync`"}
	} else if err != nil {
		return err
	}
	return a.print(document, func(p *render.Printer) {
		a.err.Line("%s", a.err.Dim(document.SourceID+" in "+document.Source))
		p.Indented("", document.Body)
	})
}
