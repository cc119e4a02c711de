package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/index"
)

// Knowledge is the index of the project's sources.
type Knowledge struct{ engine *Engine }

// Knowledge returns the index service.
func (e *Engine) Knowledge() Knowledge { return Knowledge{e} }

func (k Knowledge) view() knowledge.View { return k.engine.indexes.Under(k.engine.Snapshot()) }

// Search returns the best matches from the index as it is. A query that names
// no mode is answered by keyword, with a warning, if it cannot be embedded.
func (k Knowledge) Search(ctx context.Context, query index.Query) ([]index.Result, error) {
	return k.view().Search(ctx, query)
}

// Get returns a document by its id or its path, from sources if there are any.
func (k Knowledge) Get(ctx context.Context, id string, sources []string) (index.Document, error) {
	return k.view().Get(ctx, id, sources)
}

// Sources returns each source's size, age and health.
func (k Knowledge) Sources(ctx context.Context) ([]index.SourceStatus, error) {
	return k.view().Sources(ctx)
}

// Untrusted names the sources that are not synced until the host trusts them.
func (k Knowledge) Untrusted() []string { return k.view().Untrusted() }

// Sync brings sources up to date; all of them if options names none.
func (k Knowledge) Sync(ctx context.Context, options index.SyncOptions) (index.SyncReport, error) {
	return k.view().Sync(ctx, options)
}

// DownloadModel fetches the model that [embedding] names for the local provider, unless it
// is already on this machine. progress, which may be nil, gets the bytes of each file.
func (k Knowledge) DownloadModel(ctx context.Context, progress func(index.Progress)) error {
	return k.engine.models.DownloadEmbedder(ctx, k.engine.Snapshot(), progress)
}

// SyncNew syncs those of options' sources that have never been synced. If it
// names none, a source that is untrusted or fails is left out with a warning, unless all would be.
func (k Knowledge) SyncNew(ctx context.Context, options index.SyncOptions) error {
	return k.view().SyncNew(ctx, options)
}

// Refresh brings the filesystem sources up to date: those among sources, if there are any.
func (k Knowledge) Refresh(ctx context.Context, sources ...string) error {
	return k.view().Refresh(ctx, sources...)
}
