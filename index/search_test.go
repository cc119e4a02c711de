package index_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/index"
)

func TestWordsMatchAsPeopleTypeThem(t *testing.T) {
	p := newProject(t, files{
		"1.txt": "dry-run load_user_file parseHttpHeader HTTPServer URLs",
		"2.txt": "请重启redis服务 サーバーを再起動 서버를",
		"3.txt": "Café Straße Søren ＡＢＣ Ёлка",
		"4.txt": "to be or not to be",
		"5.txt": "The policies were deployed. \x1b[1;31mfatal\x1b[0m \x1b[",
	})
	p.sync()
	for want, queries := range map[string][]string{
		"1.txt": {"dry-run", "--dry-run", "dryrun", "load_user_file", "LoadUserFile", "header", "parsehttpheader", "server", "url"},
		"2.txt": {"重启", "redis", "启", "再起動", "서버"},
		"3.txt": {"cafe", "CAFÉ", "cafe\u0301", "strasse", "soren", "abc", "елка"},
		"4.txt": {"not to be"},
		"5.txt": {"what is to be the policy for deploying?", `"policy:b* (`, "fatal"},
	} {
		for _, query := range queries {
			p.wantFound(query, want)
			if results := p.search(index.Query{Text: query}); len(results) > 0 && len(results[0].Matches) == 0 {
				t.Errorf("search %q highlights nothing", query)
			}
		}
	}
	p.wantFound(`"a:b* (`)
	p.wantFound("?! \xff")
}

func TestRanking(t *testing.T) {
	for name, c := range map[string]struct{ query, worse, betterPath, better string }{
		"exact form":       {"connections", "connecting pool", "z.md", "connections pool"},
		"exact stem":       {"connect", "connecting pool", "z.md", "connect pool"},
		"whole identifier": {"load_user", "user load", "z.md", "load_user"},
		"title":            {"backup", "# Notes\nbackup", "z.md", "# Backup\nnotes"},
		"heading":          {"backup", "## Notes\nbackup", "z.md", "## Backup\nnotes"},
		"path":             {"backup", "backup notes", "z/backup.md", "backup notes"},
		"short passage":    {"backup", "backup one two three four", "z.md", "backup one"},
		"pair":             {"重启", "启 重", "z.md", "重启"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"a.md": c.worse, c.betterPath: c.better})
			p.sync()
			p.wantFound(c.query, c.betterPath, "a.md")
		})
	}
}

func TestResultCitesTheMatchingLines(t *testing.T) {
	p := newProject(t, files{"docs/my notes.md": "# Notes\n\n" + strings.Repeat("filler line\n", 400) + "\nRotating the signingKey\nis weekly.\n"})
	p.sync()
	r := p.search(index.Query{Text: "rotate key", Explain: true})[0]
	var marked []string
	for _, m := range r.Matches {
		marked = append(marked, r.Snippet[m.Start:m.End])
	}
	if r.Snippet != "Rotating the signingKey\nis weekly." || r.SnippetLine != 404 || r.EndLine != 405 || r.StartLine < 100 ||
		!slices.Equal(marked, []string{"Rotating", "Key"}) || r.Title != "Notes" || !strings.HasSuffix(r.SourceURL, "/docs/my%20notes.md") {
		t.Errorf("result = %+v", r)
	}
	terms := r.Explain.Terms
	if len(terms) != 2 || terms[0].Exact || !terms[1].Exact || math.Abs(terms[0].Score+terms[1].Score-r.Score) > 1e-5 {
		t.Errorf("explain = %+v for the score %v", r.Explain, r.Score)
	}

	p.write(files{"long.txt": strings.Repeat("é", 900) + ".needle." + strings.Repeat("é", 900)})
	p.sync()
	if s := p.search(index.Query{Text: "needle"})[0].Snippet; !strings.Contains(s, "needle") || len(s) > 480 || strings.ToValidUTF8(s, "") != s {
		t.Errorf("snippet of a long line = %q", s)
	}
}

func TestRetrievalSettings(t *testing.T) {
	p := newProject(t, files{
		"many":  strings.Repeat("pear plum fig lime date\n", 4),
		"one":   "pear pear pear plum fig\n",
		"mixed": "pear pear pear pear fig\npear a b c d e f g h j k l\n",
	})
	p.cfg.Chunking = index.Chunking{MaxTokens: 7}
	p.sync()
	for _, c := range []struct {
		settings index.Retrieval
		limit    int
		want     string
	}{
		{want: "mixed one many"},
		{settings: index.Retrieval{FinalLimit: 1}, want: "mixed"},
		{settings: index.Retrieval{FinalLimit: 1}, limit: 2, want: "mixed one"},
		{settings: index.Retrieval{CandidateKeyword: 2}, want: "mixed one"},
		{settings: index.Retrieval{CandidateKeyword: 2}, limit: math.MaxInt, want: "mixed one many"},
		{settings: index.Retrieval{DocAgg: "sum"}, want: "many mixed one"},
		{settings: index.Retrieval{DocAgg: "avg"}, want: "one mixed many"},
		{settings: index.Retrieval{GroupBy: "chunk"}, want: "mixed one mixed many many many"},
		{settings: index.Retrieval{GroupBy: "chunk", MaxChunksPerDoc: 1}, want: "mixed one many"},
	} {
		p.cfg.Retrieval = c.settings
		if got := strings.Join(paths(p.search(index.Query{Text: "pear", Limit: c.limit})), " "); got != c.want {
			t.Errorf("%+v, limit %d: got %s, want %s", c.settings, c.limit, got, c.want)
		}
	}
}

func TestFiltersApplyBeforeTheCut(t *testing.T) {
	p, small := newProject(t, nil), newProject(t, files{"0.txt": "deploy among many other words"})
	for i := range 100 {
		name := fmt.Sprint(i, ".txt")
		p.write(files{name: "deploy deploy"})
		must(t, os.Chtimes(p.path(name), time.Time{}, time.Now().Add(-48*time.Hour)))
	}
	p.cfg.Sources = append(p.cfg.Sources, index.Source{Name: "filesystem:small", Root: small.root})
	p.sync()
	for _, q := range []index.Query{{Sources: []string{"filesystem:small"}}, {Since: time.Now().Add(-time.Hour)}} {
		q.Text = "deploy"
		if results := p.search(q); len(results) != 1 || results[0].Source != "filesystem:small" {
			t.Errorf("%+v gave %+v", q, results)
		}
	}
}

func TestGetKeepsToItsSources(t *testing.T) {
	p, other := newProject(t, files{"a.md": "ours"}), newProject(t, files{"a.md": "theirs", "d/b.md": "secret"})
	p.cfg.Sources = append(p.cfg.Sources, index.Source{Name: "other", Root: other.root})
	p.sync()
	x, id := p.open(), p.search(index.Query{Text: "secret"})[0].ID
	for _, name := range []string{id, strings.ToUpper(id), "d/b.md", "./d/b.md"} {
		if doc, err := x.Get(t.Context(), name, nil); err != nil || doc.Body != "secret" || doc.ID != id {
			t.Errorf("get %s = %+v, %v", name, doc, err)
		}
		for _, only := range []string{"filesystem:project", "unknown"} {
			if _, err := x.Get(t.Context(), name, []string{only}); !errors.Is(err, index.ErrNotFound) {
				t.Errorf("get %s from %s: %v", name, only, err)
			}
		}
	}
	_, err := x.Get(t.Context(), "a.md", nil)
	wantError(t, err, "several sources")

	p.cfg.Sources = p.cfg.Sources[:1]
	p.wantFound("secret")
	if _, err := p.open().Get(t.Context(), id, nil); !errors.Is(err, index.ErrNotFound) {
		t.Errorf("get from a source that is not configured: %v", err)
	}
	p.wantSync(counts{0, 0, 2, 1, 0})
}

func TestBadQueries(t *testing.T) {
	x := newProject(t, nil).open()
	for want, q := range map[string]index.Query{
		"query is empty":                     {Text: " "},
		"the most is":                        {Text: strings.Repeat("a ", 1<<20)},
		"use 1 or more":                      {Text: "a", Limit: -1},
		"unknown search mode":                {Text: "a", Mode: "fuzzy"},
		"under [embedding]":                  {Text: "a", Mode: "hybrid"},
		"the sources are filesystem:project": {Text: "a", Sources: []string{"x"}},
	} {
		_, err := x.Search(t.Context(), q)
		wantError(t, err, want)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	p := newProject(t, files{"a.txt": "text"})
	if results := p.search(index.Query{Text: "text"}); results == nil || len(results) > 0 {
		t.Errorf("results = %#v", results)
	}
	if s := p.status(); s.Healthy || !s.SyncedAt.IsZero() {
		t.Errorf("status = %+v", s)
	}
	if r, err := p.open().Sync(t.Context(), index.SyncOptions{DryRun: true}); err != nil || r.Added != 1 {
		t.Errorf("dry run = %+v, %v", r, err)
	}
	if _, err := os.Stat(p.dir); !os.IsNotExist(err) {
		t.Errorf("the index folder exists: %v", err)
	}
}
