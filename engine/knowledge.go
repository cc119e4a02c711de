package engine

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Knowledge is the index of the project's sources.
type Knowledge struct {
	engine *Engine
	// pinned is nil where the service follows the engine's snapshot.
	pinned *layering.Snapshot
}

// Knowledge returns the index service.
func (e *Engine) Knowledge() Knowledge { return Knowledge{engine: e} }

func (k Knowledge) snapshot() *layering.Snapshot {
	if k.pinned != nil {
		return k.pinned
	}
	return k.engine.Snapshot()
}

// Search returns the best matches from the index as it is. A query that names
// no mode is answered by keyword, with a warning, if it cannot be embedded.
func (k Knowledge) Search(ctx context.Context, query index.Query) (results []index.Result, err error) {
	if query.Sources, err = k.resolve(query.Sources); err != nil {
		return nil, err
	}
	ix, err := k.open()
	if err != nil {
		return nil, err
	}
	results, err = ix.Search(ctx, query)
	if errors.Is(err, index.ErrEmbedding) && query.Mode == "" && ctx.Err() == nil {
		k.engine.warn(err.Error())
		query.Mode = "keyword"
		results, err = ix.Search(ctx, query)
	}
	if err != nil || len(results) > 0 {
		return results, err
	}
	// No match must not pass for no evidence where there is no index.
	missing, err := k.neverSynced(ctx, query.Sources)
	if len(missing) == 0 {
		return results, err
	}
	if local := k.local(missing); k.engine.syncers.Load() > 0 && len(local) > 0 {
		if _, err := k.Sync(ctx, index.SyncOptions{Sources: local, KeywordOnly: true}); err == nil {
			return ix.Search(ctx, query)
		}
	}
	k.engine.warn(strings.Join(missing, ", ") + " was not searched, because it has no index: run `agt sync`")
	return results, nil
}

func (k Knowledge) neverSynced(ctx context.Context, among []string) (names []string, err error) {
	statuses, err := k.Sources(ctx)
	for _, status := range statuses {
		if status.SyncedAt.IsZero() && slices.Contains(k.orAll(among), status.Name) {
			names = append(names, status.Name)
		}
	}
	return names, err
}

// Get returns a document by its id or its path, from sources if there are any.
func (k Knowledge) Get(ctx context.Context, id string, sources []string) (index.Document, error) {
	sources, err := k.resolve(sources)
	if err != nil {
		return index.Document{}, err
	}
	ix, err := k.open()
	if err != nil {
		return index.Document{}, err
	}
	return ix.Get(ctx, id, sources)
}

// Sources returns each source's size, age and health.
func (k Knowledge) Sources(ctx context.Context) ([]index.SourceStatus, error) {
	ix, err := k.open()
	if err != nil {
		return nil, err
	}
	return ix.Sources(ctx)
}

// Sync brings sources up to date; all of them if options names none.
func (k Knowledge) Sync(ctx context.Context, options index.SyncOptions) (report index.SyncReport, err error) {
	snapshot := k.snapshot()
	if options.Sources, err = k.resolve(options.Sources); err != nil {
		return report, err
	}
	// A full sync drops what is not configured, which a broken connector would seem to be.
	if problems := configProblems(snapshot); len(options.Sources) == 0 && len(problems) > 0 {
		return report, problems
	}
	if len(snapshot.Config.Connectors) == 0 {
		return report, noSources()
	}
	if err := k.engine.Trust().require(ctx, k.trustItems(k.orAll(options.Sources))...); err != nil {
		return report, err
	}
	ix, err := k.open()
	if err == nil && !options.DryRun {
		_, err = k.engine.project.EnsureDataDir()
	}
	if err != nil {
		return report, err
	}
	return ix.Sync(ctx, options)
}

// SyncNew syncs those of options' sources that have never been synced. If it
// names none, one that lacks trust is passed over with a warning, unless all do.
func (k Knowledge) SyncNew(ctx context.Context, options index.SyncOptions) error {
	wanted, err := k.resolve(options.Sources)
	if err != nil {
		return err
	}
	if len(k.orAll(nil)) == 0 {
		_, err := k.Sync(ctx, options) // which says why there is none
		return err
	}
	if options.Sources, err = k.neverSynced(ctx, wanted); err != nil {
		return err
	}
	trusted := func(name string) bool { return k.engine.Trust().covers(k.trustItems([]string{name})...) }
	if len(wanted) == 0 && slices.ContainsFunc(k.orAll(nil), trusted) {
		options.Sources = slices.DeleteFunc(options.Sources, func(name string) bool {
			if !trusted(name) {
				k.engine.warn(name + " is left out until you trust it: run `agt trust`")
			}
			return !trusted(name)
		})
	}
	return k.syncForSearch(ctx, options)
}

// syncForSearch syncs the sources that options names, and only warns if embedding fails.
func (k Knowledge) syncForSearch(ctx context.Context, options index.SyncOptions) error {
	if len(options.Sources) == 0 {
		return nil
	}
	_, err := k.Sync(ctx, options)
	if errors.Is(err, index.ErrEmbedding) {
		k.engine.warn(err.Error())
		options.KeywordOnly = true
		_, err = k.Sync(ctx, options)
	}
	return err
}

// Refresh brings the filesystem sources up to date: those among sources, if there are any.
func (k Knowledge) Refresh(ctx context.Context, sources ...string) error {
	return k.syncForSearch(ctx, index.SyncOptions{Sources: k.local(sources)})
}

func (k Knowledge) local(sources []string) []string {
	connectors := k.snapshot().Config.Connectors
	return slices.DeleteFunc(k.orAll(sources), func(name string) bool {
		return connectors[name] == nil || connectors[name].Type != "filesystem"
	})
}

func (k Knowledge) orAll(sources []string) []string {
	if len(sources) == 0 {
		return slices.Sorted(maps.Keys(k.snapshot().Config.Connectors))
	}
	return slices.Clone(sources)
}

// trustItems returns what a sync of sources cannot do without.
func (k Knowledge) trustItems(sources []string) []*TrustItem {
	snapshot := k.snapshot()
	var items []*TrustItem
	for _, name := range sources {
		items = append(items, trust.Embedding(snapshot))
		if !trust.IsInside(snapshot, snapshot.Config.Connectors[name]) {
			items = append(items, trust.Source(snapshot, name))
		}
	}
	return items
}

// resolve takes a source by its full name, or all those of a type or a short name.
func (k Knowledge) resolve(names []string) ([]string, error) {
	snapshot, known := k.snapshot(), k.orAll(nil)
	var resolved []string
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(known), func(source string) bool {
			kind := snapshot.Config.Connectors[source].Type
			return name != source && name != kind && kind+":"+name != source
		})
		if _, broken := snapshot.Config.Broken("connectors", name); broken {
			return nil, configProblems(snapshot)
		} else if len(matches) == 0 {
			return nil, notFound("source", name, known, "`agt sources` lists them")
		}
		resolved = append(resolved, matches...)
	}
	return resolved, nil
}

func noSources() error {
	return refuse("not_found", "run `agt init`, or add a [connectors.filesystem.NAME] table to .ctx/config.toml", "no source is configured")
}

// open returns the index as the snapshot configures it.
func (k Knowledge) open() (*index.Index, error) {
	e, snapshot := k.engine, k.snapshot()
	if err := soundConfig(snapshot, "chunking", "retrieval", "embedding"); err != nil {
		return nil, err
	}
	config := k.config()
	key := digest.Of(config.Sources, config.Chunking, config.Retrieval, snapshot.Config.Embedding)
	e.indexMu.Lock()
	defer e.indexMu.Unlock()
	if e.indexes[key] == nil {
		// An index that came with the repository is refused, not read.
		if err := e.project.CheckDataDir(); err != nil {
			return nil, err
		}
		// The settings have changed. A run that is pinned to earlier ones reopens its files.
		for _, earlier := range e.indexes {
			_ = earlier.Close()
		}
		e.indexes[key] = index.Open(filepath.Join(e.project.DataDir(), "index"), config)
	}
	return e.indexes[key], nil
}

func (k Knowledge) config() index.Config {
	snapshot := k.snapshot()
	chunking, retrieval, embedding := snapshot.Config.Chunking, snapshot.Config.Retrieval, snapshot.Config.Embedding
	config := index.Config{
		Chunking: index.Chunking{MaxTokens: chunking.MaxTokens, OverlapTokens: chunking.OverlapTokens},
		Retrieval: index.Retrieval{
			FinalLimit: retrieval.FinalLimit, HybridAlpha: retrieval.HybridAlpha,
			CandidateKeyword: retrieval.CandidateKKeyword, CandidateVector: retrieval.CandidateKVector,
			GroupBy: retrieval.GroupBy, DocAgg: retrieval.DocAgg, MaxChunksPerDoc: retrieval.MaxChunksPerDoc,
		},
	}
	if embedding.Provider != "disabled" {
		config.Embedder, config.BatchSize = embedder{k.engine, snapshot}, embedding.BatchSize
		config.EmbeddingID = digest.Of(embedding.Provider, embedding.Model, embedding.Dims)
	}
	for _, name := range k.orAll(nil) {
		config.Sources = append(config.Sources, k.source(name, snapshot.Config.Connectors[name]))
	}
	return config
}

func (k Knowledge) source(name string, c *resources.Connector) index.Source {
	project := k.engine.project
	source := index.Source{
		Name: name, Root: c.Root, Include: c.IncludeGlobs, Exclude: c.ExcludeGlobs,
		FollowSymlinks: c.FollowSymlinks, IgnoreGitignore: !c.RespectGitignore, MaxFileBytes: c.MaxFileBytes,
		GitURL: c.URL, GitBranch: c.Branch, Skip: []string{project.DataDir(), project.GlobalDir},
	}
	if c.Type == "filesystem" {
		source.Root = project.Abs(c.Root)
	}
	if c.FollowSymlinks && !k.engine.Trust().covers(trust.Source(k.snapshot(), name)) {
		source.Confine = project.Root
	}
	return source
}
