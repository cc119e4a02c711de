package index

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/agt/agt/index/internal/generation"
	"github.com/agt/agt/index/internal/shard"
)

// Document is a file as it was last synced.
type Document struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Source    string    `json:"source"`
	SourceID  string    `json:"source_id"` // the path relative to the source's root
	SourceURL string    `json:"source_url"`
	UpdatedAt time.Time `json:"updated_at"`
	Body      string    `json:"body"` // UTF-8, with "\n" line ends
}

// Get returns the document with an id, or with a source_id that only one source has. If
// sources is not empty, a document of any other source is ErrNotFound.
func (x *Index) Get(ctx context.Context, id string, sources []string) (Document, error) {
	var found []Document
	err := read(x.among(sources), func(synced []*source, views []*generation.View) error {
		for i, s := range synced {
			if doc, ok := s.find(views[i], id); ok {
				d := s.describe(views[i], doc)
				d.Body = strings.Clone(doc.Body)
				found = append(found, d)
			}
		}
		return ctx.Err()
	})
	switch {
	case err != nil:
		return Document{}, err
	case len(found) == 0:
		return Document{}, fmt.Errorf("%.200q: %w", id, ErrNotFound)
	case len(found) == 1:
		return found[0], nil
	}
	var choices []string
	for _, d := range found {
		choices = append(choices, fmt.Sprintf("%s (%s)", d.ID, d.Source))
	}
	return Document{}, fmt.Errorf("%q is in several sources: use one of the ids %s", id, strings.Join(choices, ", "))
}

func (s *source) find(v *generation.View, id string) (shard.Doc, bool) {
	ids := []uuid.UUID{s.documentID(id), s.documentID(path.Clean(filepath.ToSlash(id)))}
	if parsed, err := uuid.Parse(id); err == nil {
		ids = append(ids, parsed)
	}
	for _, sh := range v.Shards {
		for _, id := range ids {
			if n, ok := sh.Find(id); ok {
				return sh.Doc(n), true
			}
		}
	}
	return shard.Doc{}, false
}

// describe copies all of a stored document but its body.
func (s *source) describe(v *generation.View, doc shard.Doc) Document {
	rel := strings.Clone(doc.Path)
	return Document{
		ID: uuid.UUID(doc.ID).String(), Title: strings.Clone(doc.Title), Source: s.Name, SourceID: rel,
		SourceURL: s.link(v.Manifest.Revision, doc), UpdatedAt: doc.Updated,
	}
}
