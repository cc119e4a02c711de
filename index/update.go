package index

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/agt/agt/index/internal/connector"
	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
)

// update makes a source's next generation from its last.
type update struct {
	source   *source
	dir      generation.Dir
	chunking Chunking
	opts     SyncOptions

	last   generation.Manifest
	known  map[string]*generation.File // the last generation's files
	intact map[string]bool             // its shards that can be kept

	next    generation.Manifest
	files   []generation.File
	changed bool // whether files differs from known
	builder *generation.Builder
	report  SyncReport
}

func newUpdate(s *source, chunking Chunking, opts SyncOptions) *update {
	u := &update{source: s, dir: s.store.Dir, chunking: chunking, opts: opts, intact: map[string]bool{}}
	// Whatever cannot be read is left out here, and so is built again.
	u.last, _ = u.dir.Read()
	files, err := u.dir.ReadFiles(u.last)
	u.changed = err != nil
	u.known, u.files = make(map[string]*generation.File, len(files)), make([]generation.File, 0, len(files))
	for i := range files {
		u.known[files[i].Path] = &files[i]
	}
	u.next = generation.Manifest{
		Format: generation.Format, Chunking: chunking.key(), Selection: s.selection(),
		Files: u.last.Files, FilesSum: u.last.FilesSum, Extracts: s.Extractor != nil,
	}
	u.opts.Full = opts.Full || u.last.Extracts != u.next.Extracts
	if u.opts.Full || err != nil || u.last.Chunking != u.next.Chunking {
		return u
	}
	for _, sh := range u.last.Shards {
		if sh.Seal, u.intact[sh.Name] = sh.Check(u.dir.Path(sh.Name)); u.intact[sh.Name] {
			u.next.Shards = append(u.next.Shards, sh)
		}
	}
	return u
}

func (u *update) run(ctx context.Context) error {
	u.builder = generation.NewBuilder(ctx, u.dir, u.chunking.MaxTokens, u.chunking.OverlapTokens)
	defer u.builder.Stop()
	if err := u.walk(ctx); err != nil {
		return err
	}
	for _, gone := range u.known {
		u.changed = true
		if gone.Skip == "" {
			u.report.Removed++
		}
	}
	if u.opts.DryRun {
		return nil
	}
	if u.changed {
		err := guard(func() (err error) {
			u.next.Shards, err = u.builder.Finish(u.next.Shards, u.files)
			return err
		})
		if err = errors.Join(err, ctx.Err()); err == nil {
			err = u.dir.WriteFiles(&u.next, u.files)
		}
		if err != nil {
			return err
		}
	}
	if reflect.DeepEqual(u.next, u.last) {
		return u.dir.SetSyncedAt(time.Now())
	}
	return u.dir.Commit(u.next)
}

func (u *update) walk(ctx context.Context) (err error) {
	if u.source.Scanner != nil {
		return u.scan(ctx)
	}
	visit := func(e connector.Entry) error { return u.visit(ctx, e) }
	if u.source.GitURL == "" {
		return u.source.folder().Walk(ctx, visit)
	}
	u.opts.Progress(Progress{Source: u.source.Name, Stage: "fetching"})
	repo := u.source.git()
	if u.next.Revision, err = repo.Head(ctx); err != nil {
		return err
	}
	if !u.changed && !u.opts.Full && !u.last.Unfinished && u.next.Revision == u.last.Revision &&
		u.next.Selection == u.last.Selection && len(u.next.Shards) == len(u.last.Shards) {
		for _, path := range slices.Sorted(maps.Keys(u.known)) {
			u.keep(*u.known[path])
		}
		return nil
	}
	scratch := u.dir.Path(generation.NewName("clone"))
	if u.opts.DryRun {
		if scratch, err = os.MkdirTemp("", "agt-clone-"); err != nil {
			return err
		}
	}
	return repo.Walk(ctx, scratch, visit)
}

func (u *update) visit(ctx context.Context, e connector.Entry) error {
	u.opts.Progress(Progress{Source: u.source.Name, Stage: "indexing", Done: len(u.files) + 1})
	old := u.known[e.Path]
	indexed := old != nil && u.intact[old.Shard]
	switch {
	case e.Skip != "":
		u.keep(generation.File{Path: e.Path, Skip: e.Skip})
		return nil
	case old != nil && e.Stamp != 0 && e.Stamp == old.Stamp && (indexed || old.Skip != "" && !u.opts.Full):
		u.keep(*old)
		return nil
	}
	data, err := e.Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		u.keep(generation.File{Path: e.Path, Skip: connector.Unreadable(err)})
		return nil
	}
	if u.source.extracts(e.Path) {
		return u.visitDocument(ctx, e, data)
	}
	return u.visitText(e, data)
}

func (u *update) visitText(e connector.Entry, data []byte) error {
	text, lossy, ok := connector.Decode(data)
	if !ok {
		u.keep(generation.File{Path: e.Path, Stamp: e.Stamp, Skip: "binary, or UTF-16 without a byte-order mark"})
		return nil
	}
	sum := sha256.Sum256([]byte(text + e.Label))
	hash := string(sum[:16])
	old := u.known[e.Path]
	if old != nil && u.intact[old.Shard] && old.Hash == hash {
		touched := *old
		touched.Stamp = e.Stamp
		u.keep(touched)
		return nil
	}
	if lossy {
		u.report.Warnings = append(u.report.Warnings, FileNote{u.source.Name, e.Path, "not UTF-8, so some characters were lost: save it as UTF-8"})
	}
	return u.index(e, shard.Input{Body: text}, hash)
}

// keep records a file that needs no indexing: a skipped one, or an unchanged one.
func (u *update) keep(f generation.File) {
	old := u.known[f.Path]
	delete(u.known, f.Path)
	u.files = append(u.files, f)
	u.changed = u.changed || old == nil || *old != f
	if f.Skip == "" {
		u.report.Unchanged++
		return
	}
	u.report.Skipped++
	u.report.Skips = append(u.report.Skips, FileNote{u.source.Name, f.Path, f.Skip})
	if old != nil && old.Skip == "" {
		u.report.Removed++
	}
}

func (u *update) index(e connector.Entry, doc shard.Input, hash string) error {
	if old := u.known[e.Path]; old != nil && old.Skip == "" {
		u.report.Updated++
	} else {
		u.report.Added++
	}
	delete(u.known, e.Path)
	u.files = append(u.files, generation.File{Path: e.Path, Stamp: e.Stamp, Hash: hash})
	u.changed = true
	if u.opts.DryRun {
		return nil
	}
	doc.ID = u.source.documentID(e.Path)
	doc.Path, doc.Title, doc.URL, doc.Updated = e.Path, e.Title, e.URL, e.ModTime
	return u.builder.Add(len(u.files)-1, doc)
}
