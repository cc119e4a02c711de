package index

import (
	"context"
	"crypto/sha256"

	"github.com/agt/agt/index/internal/connector"
	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
)

// Extractor finds the text in files that are not plain text, such as PDFs.
type Extractor interface {
	// MaxBytes returns 0 unless the Extractor reads files with such a name. If it
	// does, it returns their size limit, which Source.MaxFileBytes overrides.
	MaxBytes(path string) int64
	// Extract returns an error only for a failure that is not the file's fault.
	// The file is then skipped, and the next sync tries it again.
	Extract(ctx context.Context, path string, data []byte) (Extraction, error)
}

// Extraction is what an [Extractor] made of a file. If it is zero, the file is indexed as it is.
type Extraction struct {
	// Text is Markdown, in UTF-8 with "\n" line ends. A line such as "[page 3]", "[slide 3]",
	// "[sheet Budget]" or "[cell 3]" begins a part, and is the Location of results in it.
	Text string
	// Warning says what Text lacks.
	Warning string
	// Skip says why the file cannot be read. It is not tried again until it changes.
	Skip string
}

// extracts reports whether a file's text comes from the source's Extractor.
func (s Source) extracts(path string) bool {
	return s.Extractor != nil && s.Extractor.MaxBytes(path) > 0
}

// visitDocument indexes a file by its extracted text. Extracting is slow, so
// what tells whether the file has changed is a hash of its bytes.
func (u *update) visitDocument(ctx context.Context, e connector.Entry, data []byte) error {
	sum := sha256.New()
	sum.Write(data)
	sum.Write([]byte(e.Label))
	hash := string(sum.Sum(nil)[:16])
	old := u.known[e.Path]
	if old != nil && old.Hash == hash && (u.intact[old.Shard] || old.Skip != "" && !u.opts.Full) {
		touched := *old
		touched.Stamp = e.Stamp
		u.keep(touched)
		return nil
	}
	found, err := u.source.Extractor.Extract(ctx, e.Path, data)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		u.keep(generation.File{Path: e.Path, Skip: connector.Unreadable(err)})
		u.next.Unfinished = true
		return nil
	case found.Skip != "":
		u.keep(generation.File{Path: e.Path, Stamp: e.Stamp, Hash: hash, Skip: found.Skip})
		return nil
	case found.Text == "":
		return u.visitText(e, data)
	}
	if found.Warning != "" {
		u.report.Warnings = append(u.report.Warnings, FileNote{u.source.Name, e.Path, found.Warning})
	}
	return u.index(e, shard.Input{Body: found.Text, Extracted: true}, hash)
}
