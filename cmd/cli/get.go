package cli

import (
	"errors"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

type getCmd struct {
	ID     string   `arg:"" help:"A document's id, or its path."`
	Source []string `placeholder:"S" predictor:"source" help:"Look only in this source."`
}

func (c getCmd) Run(a *app, e *engine.Engine) error {
	document, err := e.Knowledge().Get(a.ctx, c.ID, c.Source)
	// `agt search` prints path:line, so accept that too.
	path, hasLine := strings.CutSuffix(strings.TrimRight(c.ID, "0123456789"), ":")
	if hasLine && errors.Is(err, index.ErrNotFound) {
		document, err = e.Knowledge().Get(a.ctx, path, c.Source)
	}
	if errors.Is(err, index.ErrNotFound) {
		return resources.CodeNotFound.Errorf("no document %q", c.ID).
			WithHint("give an id or a path as `agt search` shows it; if the file is new, run `agt sync`")
	}
	if err != nil {
		return err
	}
	return a.print(document, func(p *render.Printer) {
		a.err.Line("%s", a.err.Dim(document.SourceID+" in "+document.Source))
		p.Indented("", document.Body)
	})
}
