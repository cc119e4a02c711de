package index_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

type files = map[string]string

// project is a folder of files and its index. Each call opens the index with cfg as it then is.
type project struct {
	testing.TB
	root, dir string
	cfg       index.Config
}

func newProject(tb testing.TB, content files) *project {
	p := &project{TB: tb, root: tb.TempDir(), dir: filepath.Join(tb.TempDir(), "index")}
	p.cfg.Sources = []index.Source{{Name: "filesystem:project", Root: p.root}}
	p.write(content)
	return p
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.root, name) }

func (p *project) write(content files) {
	for name, text := range content {
		must(p, os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
		must(p, os.WriteFile(p.path(name), []byte(text), 0o600))
	}
}

func (p *project) open() *index.Index {
	x := index.Open(p.dir, p.cfg)
	p.Cleanup(func() { must(p, x.Close()) })
	return x
}

func (p *project) sync() index.SyncReport {
	p.Helper()
	report, err := p.open().Sync(p.Context(), index.SyncOptions{})
	must(p, err)
	return report
}

// counts are added, updated, removed, unchanged and skipped.
type counts [5]int

func countsOf(r index.SyncReport) counts {
	return counts{r.Added, r.Updated, r.Removed, r.Unchanged, r.Skipped}
}

func (p *project) wantSync(want counts) index.SyncReport {
	p.Helper()
	r := p.sync()
	if countsOf(r) != want {
		p.Fatalf("sync = %+v, want %v", r, want)
	}
	return r
}

func (p *project) search(q index.Query) []index.Result {
	p.Helper()
	x := index.Open(p.dir, p.cfg)
	defer x.Close()
	results, err := x.Search(p.Context(), q)
	must(p, err)
	return results
}

func paths(results []index.Result) []string {
	var out []string
	for _, r := range results {
		out = append(out, r.SourceID)
	}
	return out
}

func (p *project) wantFound(query string, want ...string) {
	p.Helper()
	if got := paths(p.search(index.Query{Text: query})); !slices.Equal(got, want) {
		p.Errorf("search %q = %q, want %q", query, got, want)
	}
}

func (p *project) status() index.SourceStatus {
	p.Helper()
	statuses, err := p.open().Sources(p.Context())
	must(p, err)
	return statuses[0]
}

func wantError(tb testing.TB, err error, text string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		tb.Errorf("error = %v, want one with %q", err, text)
	}
}

// topics embeds a text as how often it names an animal, a vehicle and a colour.
type topics struct {
	batches [][]string
	failAt  int // the number of the batch that fails, from 1
}

func (e *topics) Embed(_ context.Context, texts []string) ([][]float32, error) {
	if e.failAt == len(e.batches)+1 {
		e.failAt = 0
		return nil, errors.New("server is down")
	}
	e.batches = append(e.batches, texts)
	axes := map[string]int{"cat": 0, "kitten": 0, "car": 1, "truck": 1, "red": 2}
	var vectors [][]float32
	for _, text := range texts {
		v := make([]float32, 3)
		for word := range strings.FieldsSeq(text) {
			if axis, ok := axes[word]; ok {
				v[axis]++
			}
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}
