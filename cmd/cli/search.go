package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
)

type searchCmd struct {
	Query   []string `arg:"" help:"Words, identifiers or a whole question. It is text, never syntax."`
	Source  []string `placeholder:"S" help:"Search only this source."`
	Mode    string   `placeholder:"keyword|semantic|hybrid" enum:",keyword,semantic,hybrid" default:"" help:"How to rank; hybrid by default where embeddings are on, else keyword."`
	Limit   uint     `placeholder:"N" help:"Show at most N results (default: final_limit)."`
	Since   age      `placeholder:"AGE" help:"Search only documents changed within this time, such as 7d."`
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
	p.Line("%s  %s  %s", p.Cyan(fmt.Sprintf("%s:%d", r.SourceID, r.StartLine)), p.Bold(r.Title), p.Dim(fmt.Sprintf("%.2f %s", r.Score, r.Source)))
	p.Indented("    ", r.Snippet)
}

type getCmd struct {
	ID     string   `arg:"" help:"A document's id, or its path."`
	Source []string `placeholder:"S" help:"Look only in this source."`
}

func (c getCmd) Run(a *app, e *engine.Engine) error {
	document, err := e.Knowledge().Get(a.ctx, c.ID, c.Source)
	if err != nil {
		return err
	}
	return a.print(document, func(p *render.Printer) {
		a.err.Line("%s", a.err.Dim(document.SourceID+" in "+document.Source))
		p.Indented("", document.Body)
	})
}
