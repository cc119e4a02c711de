package engine

import (
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Resources validates and edits the project's resource files.
type Resources struct{ engine *Engine }

// Resources returns the resource service.
func (e *Engine) Resources() Resources { return Resources{e} }

// Find returns the valid resource that name stands for on a command line. If
// it is not valid, the error is the diagnostics that say why.
func (r Resources) Find(kind resources.Kind, name string) (layering.Entry, error) {
	return problem.FindValid(r.engine.Snapshot(), kind, name)
}

// Validate returns every problem in the layers and the host's policy, sorted
// by position. It is static.
func (r Resources) Validate() resources.Diagnostics {
	return new(validation).run(r.engine)
}
