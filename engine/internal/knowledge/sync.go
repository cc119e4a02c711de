package knowledge

import (
	"context"
	"errors"
	"slices"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// Sync brings the sources that options names up to date.
func (v View) Sync(ctx context.Context, options index.SyncOptions) (report index.SyncReport, err error) {
	options.Sources, err = v.resolve(options.Sources)
	if err != nil {
		return report, err
	}
	// A full sync drops every source that is not configured, and a broken connector looks like one.
	if problems := problem.InConfig(v.snapshot); len(options.Sources) == 0 && len(problems) > 0 {
		return report, problems
	}
	if len(v.all()) == 0 {
		return report, resources.CodeNotFound.Errorf("no source is configured").
			WithHint("run `agt init`, or add a [connectors.filesystem.NAME] table to .ctx/config.toml")
	}
	if err := v.trust.Require(ctx, v.TrustItems(v.OrAll(options.Sources)...)...); err != nil {
		return report, err
	}
	ix, err := v.index()
	if err == nil && !options.DryRun {
		_, err = v.snapshot.Project.EnsureDataDir()
	}
	if err != nil {
		return report, err
	}
	return ix.Sync(ctx, options)
}

// SyncNew syncs those of options' sources that have never been synced. If it
// names none, a source that is untrusted or fails is left out with a warning, unless all would be.
func (v View) SyncNew(ctx context.Context, options index.SyncOptions) error {
	wanted, err := v.resolve(options.Sources)
	if err != nil {
		return err
	}
	if len(v.all()) == 0 {
		_, err := v.Sync(ctx, options) // Its error says why there is no source.
		return err
	}
	options.Sources, err = v.neverSynced(ctx, wanted)
	if err != nil {
		return err
	}
	if len(wanted) > 0 || !slices.ContainsFunc(v.all(), v.isTrusted) {
		return v.syncForSearch(ctx, options)
	}
	options.Sources = v.onlyTrusted(options.Sources)
	err = v.syncForSearch(ctx, options)
	if err == nil || ctx.Err() != nil || !v.hasAnyIndex(ctx) {
		return err
	}
	// The error names each source that failed.
	v.indexes.Warn("only the other sources are searched, because a first sync failed: " + problem.Explain(err))
	return nil
}

// hasAnyIndex reports whether some source has been synced.
func (v View) hasAnyIndex(ctx context.Context) bool {
	missing, err := v.neverSynced(ctx, nil)
	return err == nil && len(missing) < len(v.all())
}

// Refresh brings those of the sources that are folders up to date.
func (v View) Refresh(ctx context.Context, sources ...string) error {
	return v.syncForSearch(ctx, index.SyncOptions{Sources: v.Folders(sources)})
}

// syncForSearch syncs just the sources that options names. If embedding fails
// it only warns, since keyword search still works.
func (v View) syncForSearch(ctx context.Context, options index.SyncOptions) error {
	if len(options.Sources) == 0 {
		return nil
	}
	_, err := v.Sync(ctx, options)
	if errors.Is(err, index.ErrEmbedding) {
		v.indexes.Warn(err.Error())
		options.KeywordOnly = true
		_, err = v.Sync(ctx, options)
	}
	return err
}

func (v View) neverSynced(ctx context.Context, among []string) ([]string, error) {
	statuses, err := v.Sources(ctx)
	var names []string
	for _, status := range statuses {
		if status.SyncedAt.IsZero() && slices.Contains(v.OrAll(among), status.Name) {
			names = append(names, status.Name)
		}
	}
	return names, err
}

// TrustItems returns what must be trusted before these sources are synced.
func (v View) TrustItems(sources ...string) []*trust.Item {
	var items []*trust.Item
	for _, name := range sources {
		items = append(items, trust.Embedding(v.snapshot))
		if !trust.IsOrdinary(v.snapshot, v.snapshot.Config.Connectors[name]) {
			items = append(items, trust.Source(v.snapshot, name))
		}
	}
	return items
}

func (v View) isTrusted(source string) bool { return v.trust.Covers(v.TrustItems(source)...) }

// Untrusted names the sources that may not be synced yet.
func (v View) Untrusted() []string { return slices.DeleteFunc(v.all(), v.isTrusted) }

// onlyTrusted leaves out each untrusted source, with a warning.
func (v View) onlyTrusted(sources []string) (trusted []string) {
	for _, name := range sources {
		if v.isTrusted(name) {
			trusted = append(trusted, name)
		} else {
			v.indexes.Warn(name + " is left out until you trust it: run `agt trust`")
		}
	}
	return trusted
}
