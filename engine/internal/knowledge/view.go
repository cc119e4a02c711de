package knowledge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
)

// View is a project's sources as one snapshot defines them. Wherever it takes
// a list of sources, an empty list means all of them.
type View struct {
	indexes  *Indexes
	snapshot *layering.Snapshot
	trust    trust.Checker
}

// Unattended returns a view that never asks for trust.
func (v View) Unattended() View {
	v.trust = v.trust.Unattended()
	return v
}

// Search returns the best matches from the index as it is. A query that names
// no mode is answered by keyword, with a warning, if it cannot be embedded.
func (v View) Search(ctx context.Context, query index.Query) ([]index.Result, error) {
	var err error
	query.Sources, err = v.resolve(query.Sources)
	if err != nil {
		return nil, err
	}
	ix, err := v.index()
	if err != nil {
		return nil, err
	}
	results, err := ix.Search(ctx, query)
	if err != nil && v.rebuildOutdated(ctx, &query.Sources) {
		results, err = ix.Search(ctx, query)
	}
	if errors.Is(err, index.ErrEmbedding) && query.Mode == "" && ctx.Err() == nil {
		v.indexes.Warn(err.Error())
		query.Mode = "keyword"
		results, err = ix.Search(ctx, query)
	}
	if err != nil && (query.Mode == "semantic" || query.Mode == "hybrid") {
		return nil, cmp.Or(v.checkLocalModel(ctx), err)
	}
	if err != nil || len(results) > 0 {
		return results, err
	}

	// A source with no index matches nothing, and that must not look like a real "not found".
	missing, err := v.neverSynced(ctx, query.Sources)
	if len(missing) == 0 {
		return results, err
	}
	if v.syncAheadOfKeeper(ctx, missing) {
		return ix.Search(ctx, query)
	}
	v.indexes.Warn(strings.Join(missing, ", ") + " was not searched, because it has no index: run `agt sync`")
	return results, nil
}

// checkLocalModel says why a local model cannot be used. The index knows only that vectors are missing.
func (v View) checkLocalModel(ctx context.Context) error {
	if v.snapshot.Config.Embedding.Provider != "local" {
		return nil
	}
	embedder, _ := v.indexes.Embedder(v.snapshot)
	_, err := embedder.Embed(ctx, nil)
	return err
}

// syncAheadOfKeeper indexes the folders that a [Keeper] is about to index, and reports whether it did.
func (v View) syncAheadOfKeeper(ctx context.Context, sources []string) bool {
	folders := v.Folders(sources)
	if v.indexes.keepers.Load() == 0 || len(folders) == 0 {
		return false
	}
	_, err := v.Sync(ctx, index.SyncOptions{Sources: folders, KeywordOnly: true})
	return err == nil
}

// Get returns a document of the sources, by its id or its path.
func (v View) Get(ctx context.Context, id string, sources []string) (index.Document, error) {
	sources, err := v.resolve(sources)
	if err != nil {
		return index.Document{}, err
	}
	ix, err := v.index()
	if err != nil {
		return index.Document{}, err
	}
	document, err := ix.Get(ctx, id, sources)
	if err != nil && !errors.Is(err, index.ErrNotFound) && v.rebuildOutdated(ctx, &sources) {
		return ix.Get(ctx, id, sources)
	}
	return document, err
}

// Sources returns each source's size, age and health.
func (v View) Sources(ctx context.Context) ([]index.SourceStatus, error) {
	ix, err := v.index()
	if err != nil {
		return nil, err
	}
	return ix.Sources(ctx)
}

// Folders returns those of the sources that are folders on this machine.
func (v View) Folders(sources []string) []string {
	return slices.DeleteFunc(v.OrAll(sources), func(name string) bool {
		connector := v.snapshot.Config.Connectors[name]
		return connector == nil || connector.Type != "filesystem"
	})
}

func (v View) all() []string { return slices.Sorted(maps.Keys(v.snapshot.Config.Connectors)) }

// OrAll returns sources, or if there are none the names of all.
func (v View) OrAll(sources []string) []string {
	if len(sources) == 0 {
		return v.all()
	}
	return slices.Clone(sources)
}

// resolve returns the full names of sources. A name may also be a type, which
// means every source of that type, or the part after the type.
func (v View) resolve(names []string) ([]string, error) {
	var resolved []string
	for _, name := range names {
		if _, broken := v.snapshot.Config.Broken("connectors", name); broken {
			return nil, problem.InConfig(v.snapshot)
		}
		matches := slices.DeleteFunc(v.all(), func(source string) bool {
			kind := v.snapshot.Config.Connectors[source].Type
			return name != source && name != kind && kind+":"+name != source
		})
		if len(matches) == 0 {
			return nil, problem.NotFound("source", name, v.all(), "`agt sources` lists them")
		}
		resolved = append(resolved, matches...)
	}
	return resolved, nil
}
