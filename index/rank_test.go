package index_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agt/agt/index"
)

// In each case the better file sorts last, so that a tie fails.
func TestRankingOfCode(t *testing.T) {
	const parse = "func parse() {}\n"
	for name, c := range map[string]struct{ query, worsePath, worse, betterPath, better string }{
		"definition":        {"NewPool", "a.go", "func a() { NewPool(NewPool(), NewPool()) }", "z.go", "func NewPool(a, b, c, d int) {}"},
		"type, by its case": {"Router", "a.go", "func router() {}", "z.go", "type Router struct{}"},
		"whole file name":   {"json array", "a/json_array_view.go", parse, "z/json_array.go", parse},
		"name over folder":  {"cache", "cache/a.go", parse, "z/cache.go", parse},
		"folder's own file": {"cache", "cache/a.js", "function f() {}", "cache/index.js", "function f() {}"},
		"rest of the file":  {"open close", "a.go", "func open() {}\nfunc shut() {}", "z.go", "func open() {}\nfunc close() {}"},
		"joined words":      {"thread pool", "a.c", "int thread, pool, other;", "z.c", "int thread, pool, threadpool;"},
		"shortened word":    {"load configuration", "a.go", "func load(other) {}", "z.go", "func load(config) {}"},
		"not a test":        {"parse", "a_test.go", parse, "z.go", "func parse(a, b, c int) {}"},
		"unless asked for":  {"parse test", "a.go", "func parse(test int) {}", "z_test.go", parse},
		"repeated word":     {"pear pear pear fig fig", "a.txt", "fig", "z.txt", "pear"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{c.worsePath: c.worse, c.betterPath: c.better})
			p.sync()
			p.wantFound(c.query, c.betterPath, c.worsePath)
			p.wantExplained(c.query)
		})
	}
}

// wantExplained checks that the signals of every result add up to its score.
func (p *project) wantExplained(query string) []index.Result {
	p.Helper()
	results := p.search(index.Query{Text: query, Explain: true, Limit: 100})
	for _, r := range results {
		var signals, terms float64
		for _, term := range r.Explain.Terms {
			signals += term.Passage + term.Document + term.Name + term.Definition
			terms += term.Score
		}
		if math.Abs(signals-r.Score) > 1e-4 || math.Abs(terms-r.Score) > 1e-4 {
			p.Errorf("%s scores %v, and its explanation is %+v", r.SourceID, r.Score, r.Explain)
		}
	}
	return results
}

func TestHitIsAWholeFunction(t *testing.T) {
	p := newProject(t, files{"keys_test.go": "package keys\n\nfunc other() {}\n\n" +
		"// Rotate replaces the signing key.\nfunc (r *Ring) Rotate() {\n\tr.old = r.key\n\n\tr.key = nil\n}\n\nfunc last() {}\n"})
	p.sync()
	r := p.wantExplained("Ring.Rotate")[0]
	if r.Symbol != "Ring.Rotate" || r.StartLine != 5 || r.EndLine != 10 {
		t.Errorf("result = %+v", r)
	}
	if e := r.Explain; e.Role != "test" || e.RoleWeight != 0.5 || e.Terms[0].Definition != 0 || e.Terms[1].Definition == 0 {
		t.Errorf("explain = %+v", e)
	}
}

func TestProseIsNotFoundByTheStartOfAWord(t *testing.T) {
	p := newProject(t, files{"a.md": "fill in the form", "b.go": "var form int"})
	p.sync()
	p.wantFound("the formatting", "b.go")
}

func TestQuestionGainsTheWordsOfItsBestAnswers(t *testing.T) {
	p := newProject(t, files{"a.md": "engine paint", "z.md": "engine coolant", "unasked.md": "coolant"})
	for i := range 10 {
		p.write(files{fmt.Sprint("best", i, ".md"): "engine runs hot coolant", fmt.Sprint("weak", i, ".md"): fmt.Sprint("hot day", i)})
	}
	p.sync()
	found := paths(p.wantExplained("why does the engine run hot?"))
	if slices.Index(found, "z.md") > slices.Index(found, "a.md") || len(found) != 22 {
		t.Errorf("found %q, want z.md before a.md, and only files with a word of the question", found)
	}
	found = paths(p.wantExplained("hot engine"))
	if slices.Index(found, "z.md") < slices.Index(found, "a.md") {
		t.Errorf("a look-up of two words gained others: %q", found)
	}

	// What a search may not see lends it no words.
	for i := range 10 {
		p.write(files{fmt.Sprint("hidden", i, ".md"): "engine runs hot engine runs hot paint paint paint"})
	}
	p.sync()
	keep := func(d index.Document) bool { return !strings.HasPrefix(d.SourceID, "hidden") }
	for _, r := range p.search(index.Query{Text: "engine runs hot", Keep: keep, Explain: true, Limit: 100}) {
		if slices.ContainsFunc(r.Explain.Terms, func(term index.TermScore) bool { return term.Term == "paint" }) {
			t.Errorf("%s gained a word of the hidden files", r.SourceID)
		}
	}
}

// Passages are scored only in documents that could make the cut, which must change no result.
func TestFewCandidatesAreTheBestOfAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("open close read write seek flush lock sync")
	p := newProject(t, nil)
	for file := range 40 {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			fmt.Fprintf(&text, "func %s() {\n", words[random.IntN(len(words))])
			for range random.IntN(12) {
				fmt.Fprintf(&text, "\t%s()\n", words[random.IntN(len(words))])
			}
			text.WriteString("}\n")
		}
		p.write(files{fmt.Sprint(file, ".go"): text.String()})
	}
	p.sync()
	for _, query := range []string{"open", "read write", "lock flush seek close"} {
		p.cfg.Retrieval = index.Retrieval{GroupBy: "chunk", FinalLimit: 5, CandidateKeyword: 1000}
		all := p.search(index.Query{Text: query})
		p.cfg.Retrieval.CandidateKeyword = 5
		if diff := cmp.Diff(all, p.search(index.Query{Text: query})); diff != "" || len(all) != 5 {
			t.Errorf("%q gave %d results: %s", query, len(all), diff)
		}
	}
}
