package index_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agt/agt/index"
)

func TestSemanticAndHybrid(t *testing.T) {
	p := newProject(t, files{"1": "kitten", "2": "cat cat truck truck truck", "3": "cat red red red red red red", "4": ""})
	p.cfg.Embedder = &topics{}
	p.sync()
	for _, c := range []struct {
		mode     string
		settings index.Retrieval
		want     []string
	}{
		{"keyword", index.Retrieval{}, []string{"2", "3"}},
		{"semantic", index.Retrieval{}, []string{"1", "2", "3"}},
		{"semantic", index.Retrieval{CandidateVector: 1}, []string{"1"}},
		{"hybrid", index.Retrieval{HybridAlpha: 0.9}, []string{"1", "2", "3"}},
		{"", index.Retrieval{HybridAlpha: 0.1}, []string{"2", "1", "3"}},
	} {
		p.cfg.Retrieval = c.settings
		if got := paths(p.search(index.Query{Text: "cat", Mode: c.mode})); !slices.Equal(got, c.want) {
			t.Errorf("%q with %+v = %q, want %q", c.mode, c.settings, got, c.want)
		}
	}
	cosine, lowest := 2/math.Sqrt(13), 1/math.Sqrt(37)
	want := 0.9*1 + 0.1*(cosine-lowest)/(1-lowest)
	if r := p.search(index.Query{Text: "cat", Explain: true})[0]; math.Abs(r.Score-want) > 1e-6 || math.Abs(r.Explain.Vector-cosine) > 1e-6 {
		t.Errorf("score = %v (%+v), want %v", r.Score, r.Explain, want)
	}
}

func TestNothingIsEmbeddedTwice(t *testing.T) {
	p := newProject(t, files{"1": "cat", "2": "car", "3": "red", "4": "cat", "5": "truck", "6": "kitten"})
	model := &topics{failAt: 2}
	p.cfg.Embedder, p.cfg.BatchSize = model, 2
	_, err := p.open().Sync(t.Context(), index.SyncOptions{})
	wantError(t, err, "server is down")
	p.wantFound("truck", "5")
	_, err = p.open().Search(t.Context(), index.Query{Text: "cat", Mode: "semantic"})
	wantError(t, err, "run `agt sync`")
	if s := p.status(); s.Healthy {
		t.Errorf("status = %+v", s)
	}

	p.sync()
	must(t, os.Rename(p.path("1"), p.path("moved")))
	p.write(files{"2": "red car"})
	p.sync()
	_, err = p.open().Sync(t.Context(), index.SyncOptions{Full: true})
	must(t, err)
	want := [][]string{{"cat", "car"}, {"red", "truck"}, {"kitten"}, {"red car"}}
	if !slices.EqualFunc(model.batches, want, slices.Equal) || !p.status().Healthy {
		t.Errorf("batches = %q, status = %+v", model.batches, p.status())
	}

	model.batches, p.cfg.EmbeddingID = nil, "another model"
	if p.sync(); len(model.batches) != 3 {
		t.Errorf("another model embedded %q", model.batches)
	}
}

func TestDamagedVectorsAreEmbeddedAgain(t *testing.T) {
	p := newProject(t, files{"1": "cat", "2": "car"})
	p.cfg.Embedder, p.cfg.Retrieval.HybridAlpha = &topics{}, 0.6
	p.sync()
	stored, err := filepath.Glob(filepath.Join(p.dir, "vectors", "*", "*.vectors"))
	must(t, err)
	must(t, os.Truncate(stored[0], 5))
	p.sync()
	p.wantFound("truck", "2", "1")
}

type fixedAnswer [][]float32

func (a fixedAnswer) Embed(context.Context, []string) ([][]float32, error) { return a, nil }

func TestBadVectorsAreRefused(t *testing.T) {
	for want, answer := range map[string]fixedAnswer{
		"1 vectors for 2 texts":           {{1}},
		"2 dimensions, but gave 1 before": {{1}, {1, 2}},
		"not finite":                      {{1}, {float32(math.NaN())}},
	} {
		p := newProject(t, files{"1": "cat", "2": "car"})
		p.cfg.Embedder = answer
		_, err := p.open().Sync(t.Context(), index.SyncOptions{})
		wantError(t, err, want)
	}
}

func TestIndexOfAnotherVersionIsRebuiltFromCachedVectors(t *testing.T) {
	p := newProject(t, files{"a.md": "# Pets\n\ncat\n", "b.go": "func car() {}\n"})
	model := &topics{}
	p.cfg.Embedder = model
	p.sync()
	must(t, os.WriteFile(p.stored("manifest.json")[0], []byte(`{"format":2}`), 0o600))
	if s := p.status(); !s.Outdated || s.Healthy {
		t.Errorf("status = %+v", s)
	}
	model.batches = nil
	p.wantSync(counts{2, 0, 0, 0, 0})
	if s := p.status(); len(model.batches) > 0 || s.Outdated || !s.Healthy || len(p.stored("shard-*/table")) != 1 {
		t.Errorf("embedded %q again; status = %+v; stored %q", model.batches, s, p.stored("*"))
	}
}
