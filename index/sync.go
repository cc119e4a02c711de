package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/index/internal/generation"
)

// SyncOptions adjust a sync.
type SyncOptions struct {
	// Sources names the sources to sync. Empty means all, and also drops from the index
	// those that are no longer configured.
	Sources []string
	// Full reads and indexes every file again. Cached embeddings are still reused.
	Full bool
	// KeywordOnly leaves embedding to a later sync.
	KeywordOnly bool
	// DryRun reports what would change, and changes nothing.
	DryRun bool
	// Progress, if set, is called often, from the goroutine that called Sync.
	Progress func(Progress)
}

// Progress is how far a sync has come.
type Progress struct {
	Source string
	// Stage is "waiting" (for another sync), "fetching" (a repository or a listing), "indexing"
	// (counted in files), "embedding" (counted in chunks) or "downloading" (a model's file, counted in bytes).
	Stage string
	// Total is 0 while it is not known.
	Done, Total int
}

// SyncReport counts files by what a sync did with them.
type SyncReport struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Removed   int `json:"removed"`
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
	// Skips says why each skipped file was skipped.
	Skips []FileNote `json:"skips,omitempty"`
	// Warnings lists files that this sync indexed imperfectly.
	Warnings []FileNote `json:"warnings,omitempty"`
}

// FileNote is a remark about one file.
type FileNote struct {
	Source string `json:"source"`
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (r *SyncReport) add(o SyncReport) {
	r.Added += o.Added
	r.Updated += o.Updated
	r.Removed += o.Removed
	r.Unchanged += o.Unchanged
	r.Skipped += o.Skipped
	r.Skips = append(r.Skips, o.Skips...)
	r.Warnings = append(r.Warnings, o.Warnings...)
}

// Sync brings the index up to date, reading only files that may have changed. A source
// that fails keeps its last index and does not stop the others; the report counts what
// was done even when there is an error. If only embedding fails, keyword search is current.
func (x *Index) Sync(ctx context.Context, opts SyncOptions) (SyncReport, error) {
	var total SyncReport
	sources, err := x.named(opts.Sources)
	if err != nil {
		return total, err
	}
	if opts.Progress == nil {
		opts.Progress = func(Progress) {}
	}
	var errs []error
	for _, s := range sources {
		report, err := x.syncSource(ctx, s, opts)
		total.add(report)
		if err != nil && ctx.Err() != nil {
			return total, ctx.Err()
		} else if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
		}
	}
	if len(opts.Sources) == 0 {
		removed, err := x.dropUnconfigured(ctx, opts.DryRun)
		total.Removed += removed
		errs = append(errs, err)
	}
	return total, errors.Join(errs...)
}

func (x *Index) syncSource(ctx context.Context, s *source, opts SyncOptions) (SyncReport, error) {
	if err := s.check(); err != nil {
		return SyncReport{}, err
	}
	dir := s.store.Dir
	if !opts.DryRun {
		unlock, err := dir.Lock(ctx, func() { opts.Progress(Progress{Source: s.Name, Stage: "waiting"}) })
		if err != nil {
			return SyncReport{}, err
		}
		defer unlock()
		defer dir.Sweep()
	}
	u := newUpdate(s, x.cfg.Chunking, opts)
	if err := u.run(ctx); err != nil {
		if ctx.Err() == nil && !opts.DryRun {
			noteFailure(dir, err)
		}
		return SyncReport{}, err
	}
	if r := u.report; r.Added+r.Updated+r.Unchanged+r.Skipped == 0 {
		reason := "it has no files"
		if len(s.Include)+len(s.Exclude) > 0 {
			reason += "; globs match whole paths, such as docs/**/*.md"
		}
		u.report.Warnings = append(r.Warnings, FileNote{Source: s.Name, Path: s.Name, Reason: reason})
	}
	if opts.DryRun || opts.KeywordOnly {
		return u.report, nil
	}
	if err := x.embed(ctx, s, u.next, opts.Progress); err != nil {
		return u.report, fmt.Errorf("keyword search is up to date, but %w: %w", ErrEmbedding, err)
	}
	return u.report, nil
}

// noteFailure records why a sync failed, for Sources, if it can.
func noteFailure(dir generation.Dir, failure error) {
	if m, err := dir.Read(); err == nil {
		synced := dir.SyncedAt()
		m.Problem = failure.Error()
		if dir.Commit(m) == nil {
			_ = dir.SetSyncedAt(synced)
		}
	}
}

// dropUnconfigured removes the sources that the config lacks, and counts their documents.
func (x *Index) dropUnconfigured(ctx context.Context, dryRun bool) (removed int, err error) {
	entries, _ := os.ReadDir(x.sourcesDir()) // without the folder there is nothing to drop
	for _, e := range entries {
		dir := generation.Dir(filepath.Join(x.sourcesDir(), e.Name()))
		if !e.IsDir() || slices.ContainsFunc(x.sources, func(s *source) bool { return s.store.Dir == dir }) {
			continue
		}
		m, _ := dir.Read() // a damaged one goes uncounted
		if !dryRun {
			unlock, err := dir.Lock(ctx, func() {})
			if err != nil {
				return removed, err
			}
			err = dir.Remove()
			unlock()
			if err != nil {
				return removed, err
			}
		}
		for _, s := range m.Shards {
			removed += s.Docs - len(s.Dead)
		}
	}
	return removed, nil
}
