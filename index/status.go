package index

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/agt/agt/index/internal/generation"
)

// SourceStatus is the state of one source's index.
type SourceStatus struct {
	Name      string    `json:"name"`
	Documents int       `json:"documents"`
	Chunks    int       `json:"chunks"`
	Bytes     int64     `json:"bytes"`              // of the documents' text
	SyncedAt  time.Time `json:"synced_at,omitzero"` // zero if there is no usable index
	Healthy   bool      `json:"healthy"`
	Problem   string    `json:"problem,omitempty"` // what is wrong, and what to do
	// Unembedded says that Problem is only that some embeddings are missing.
	Unembedded bool `json:"-"`
	// Outdated says that another version of agt wrote the index, which a sync replaces.
	Outdated bool `json:"-"`
}

// Sources describes every configured source. It uses no network.
func (x *Index) Sources(ctx context.Context) ([]SourceStatus, error) {
	statuses := make([]SourceStatus, 0, len(x.sources))
	for _, s := range x.sources {
		statuses = append(statuses, x.status(s))
	}
	return statuses, ctx.Err()
}

func (x *Index) status(s *source) SourceStatus {
	dir := s.store.Dir
	m, err := dir.Read()
	broken := func(sh generation.Shard) bool {
		_, intact := sh.Check(dir.Path(sh.Name))
		return !intact
	}
	damaged := false
	for !damaged && slices.ContainsFunc(m.Shards, broken) {
		// A sync may just have swept this generation away.
		checked := m.Files
		m, err = dir.Read()
		damaged = m.Files == checked
	}
	status := SourceStatus{Name: s.Name, Outdated: errors.Is(err, generation.ErrFormat)}
	for _, sh := range m.Shards {
		status.Documents += sh.Docs - len(sh.Dead)
		status.Chunks += sh.Chunks
		status.Bytes += sh.Bytes
	}
	if err == nil && !damaged {
		status.SyncedAt = dir.SyncedAt()
	}
	switch invalid := s.check(); {
	case invalid != nil:
		status.Problem = invalid.Error()
	case errors.Is(err, fs.ErrNotExist):
		status.Problem = "never synced: run `agt sync`"
	case status.Outdated:
		status.Problem = "another version of agt wrote its index: run `agt sync`"
	case err != nil || damaged:
		status.Problem = "its index is damaged: run `agt sync`"
	case m.Problem != "":
		status.Problem = "the last sync failed: " + m.Problem
	case m.Selection != s.selection() || m.Chunking != x.cfg.Chunking.key():
		status.Problem = "its settings have changed: run `agt sync`"
	case len(x.unembedded(dir, m)) > 0:
		status.Problem, status.Unembedded = "some of it has no embeddings yet: run `agt sync`", true
	}
	status.Healthy = status.Problem == ""
	return status
}
