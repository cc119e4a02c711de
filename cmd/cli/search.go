package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
)

type searchCmd struct {
	Query   []string `arg:"" help:"Words, identifiers or a whole question. It is text, never syntax."`
	Source  []string `placeholder:"S" predictor:"source" help:"Search only this source."`
	Mode    string   `placeholder:"keyword|semantic|hybrid" enum:",keyword,semantic,hybrid" default:"" help:"How to rank; hybrid by default where embeddings are on, else keyword."`
	Limit   uint     `short:"n" placeholder:"N" help:"Show at most N results (default: final_limit)."`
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
	place := fmt.Sprintf("%s:%d", r.SourceID, r.SnippetLine)
	if r.Location != "" {
		place += " (" + r.Location + ")"
	}
	p.Line("%s  %s  %s", p.Cyan(place), p.Bold(cmp.Or(r.Symbol, r.Title)), p.Dim(fmt.Sprintf("%.2f %s", r.Score, r.Source)))
	number := r.SnippetLine
	start := 0
	for line := range strings.SplitSeq(r.Snippet, "\n") {
		if line == "" {
			p.Line("%s", p.Dim(fmt.Sprintf("%6d", number)))
		} else {
			p.Line("%s  %s", p.Dim(fmt.Sprintf("%6d", number)), highlight(p, r, start, start+len(line)))
		}
		number++
		start += len(line) + 1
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
	if e.Role != "" {
		note("role %s: every signal is × %.2f", e.Role, e.RoleWeight)
	}
	if len(e.Terms) > 0 {
		note("%6s  %7s %8s %6s %10s", "score", "passage", "document", "name", "definition")
	}
	for _, t := range e.Terms {
		note("%6.2f  %7.2f %8.2f %6.2f %10.2f  %s", t.Score, t.Passage, t.Document, t.Name, t.Definition, describeTerm(t))
	}
}

func describeTerm(t index.TermScore) string {
	term := t.Term
	if t.Weight != 1 {
		term += fmt.Sprintf(" × %.2f", t.Weight)
	}
	form := "in another form"
	switch {
	case t.Origin != "typed":
		form = t.Origin
	case t.Exact:
		form = "as typed"
	}
	return fmt.Sprintf("%s: idf %.2f, %d in text, %d in title or path, %s", term, t.IDF, t.InText, t.InTitle, form)
}
