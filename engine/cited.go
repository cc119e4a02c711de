package engine

import (
	"context"
	"errors"

	"github.com/agt/agt/engine/internal/tools/builtin"
	"github.com/agt/agt/index"
)

// Cited returns what an answer means by an id or a path: a document of the index, or else
// a file of the project. That is read under the rules of workspace.read, and has no Source.
func (k Knowledge) Cited(ctx context.Context, name string) (index.Document, error) {
	host := builtin.Host{Root: k.engine.project.Root, Knowledge: k, Secrets: k.engine.secrets}
	document, err := host.FindDocument(ctx, name, nil)
	if !errors.Is(err, index.ErrNotFound) {
		return document, err
	}
	file, text, err := k.engine.readIncluded(name)
	if err != nil {
		return index.Document{}, err
	}
	return index.Document{Title: file, SourceID: file, Body: host.Mask(file, text)}, nil
}
