package index_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

// BenchmarkQuality reports keyword nDCG@10 on each collection that the environment names: over
// all its questions, over the odd ones (on which ranking is tuned) and over the even ones (on
// which it is not). Targets: code 0.80, Cranfield 0.42, CACM 0.50.
func BenchmarkQuality(b *testing.B) {
	for _, c := range []struct {
		name, variable string
		load           func(b *testing.B, dir string) []collection
	}{
		{"Code", "AGT_CODE_SEARCH_DIR", loadRepositories},
		{"Cranfield", "AGT_BEIR_DIR", loadBEIR},
		{"CACM", "AGT_CACM_DIR", loadBEIR},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := os.Getenv(c.variable)
			if dir == "" {
				b.Skipf("set %s, as docs/performance.md says", c.variable)
			}
			measureQuality(b, c.load(b, dir))
		})
	}
}

// collection is some files, and questions about them.
type collection struct {
	*project
	name      string // if it is one of several
	questions []question
}

type question struct {
	text  string
	gains map[string]float64 // by the path of each relevant file
}

func measureQuality(b *testing.B, collections []collection) {
	var ours, theirs []float64
	for _, c := range collections {
		c.sync()
		theirs = append(theirs, c.baselineScores(b)...)
	}
	for b.Loop() {
		ours = nil
		for _, c := range collections {
			for _, q := range c.questions {
				ours = append(ours, ndcg(paths(c.search(index.Query{Text: q.text, Limit: 10})), q.gains))
			}
			if c.name != "" {
				b.ReportMetric(mean(ours[len(ours)-len(c.questions):]), c.name+"-nDCG@10")
			}
		}
	}
	var halves [2][]float64
	for i, score := range ours {
		halves[i%2] = append(halves[i%2], score)
	}
	b.ReportMetric(mean(ours), "nDCG@10")
	b.ReportMetric(mean(halves[0]), "odd-nDCG@10")
	b.ReportMetric(mean(halves[1]), "even-nDCG@10")
	b.ReportMetric(mean(theirs), "fts5-nDCG@10")
}

// baselineScores scores FTS5, which is given each file's path too, and camelCase as words.
func (c collection) baselineScores(b *testing.B) []float64 {
	hump := regexp.MustCompile(`([a-z0-9])([A-Z])`)
	var script strings.Builder
	script.WriteString(createTable + "BEGIN;\n")
	root := os.DirFS(c.cfg.Sources[0].Root)
	must(b, fs.WalkDir(root, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		text := hump.ReplaceAllString(name+"\n"+string(data), "$1 $2")
		fmt.Fprintf(&script, "INSERT INTO docs VALUES(%s, CAST(x'%x' AS TEXT));\n", quote(name), text)
		return err
	}))
	script.WriteString("COMMIT;\n")
	for _, q := range c.questions {
		fmt.Fprintf(&script, "SELECT group_concat(path, '|') FROM (%s);\n", selectTop(hump.ReplaceAllString(q.text, "$1 $2"), 10))
	}
	answers := strings.Split(newFTS5(b).run(script.String()), "\n")
	var scores []float64
	for i, q := range c.questions {
		scores = append(scores, ndcg(strings.Split(answers[i], "|"), q.gains))
	}
	return scores
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

func ndcg(ranked []string, gains map[string]float64) float64 {
	var got, ideal float64
	for i, path := range ranked {
		got += gains[path] / math.Log2(float64(i+2))
	}
	best := slices.Sorted(maps.Values(gains))
	slices.Reverse(best)
	for i, gain := range best[:min(10, len(best))] {
		ideal += gain / math.Log2(float64(i+2))
	}
	return got / ideal
}

// loadRepositories reads queries.jsonl, and REPO.tar.xz for each repository that it names.
func loadRepositories(b *testing.B, dir string) []collection {
	type record struct {
		Repo, Root, Query string
		Relevant          []string // paths from the top of the repository
	}
	var collections []collection
	for _, r := range readRecords[record](b, filepath.Join(dir, "queries.jsonl")) {
		if len(collections) == 0 || collections[len(collections)-1].name != r.Repo {
			p := newProject(b, nil)
			must(b, exec.Command("tar", "-xf", filepath.Join(dir, r.Repo+".tar.xz"), "-C", p.root).Run())
			p.cfg.Sources[0].Root = p.path(r.Root)
			collections = append(collections, collection{project: p, name: r.Repo})
		}
		q := question{r.Query, map[string]float64{}}
		for _, path := range r.Relevant {
			q.gains[strings.TrimPrefix(path, r.Root+"/")] = 1
		}
		c := &collections[len(collections)-1]
		c.questions = append(c.questions, q)
	}
	return collections
}

// loadBEIR reads corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv.
func loadBEIR(b *testing.B, dir string) []collection {
	type record struct {
		ID          string `json:"_id"`
		Title, Text string
	}
	c := collection{project: newProject(b, nil)}
	for _, doc := range readRecords[record](b, filepath.Join(dir, "corpus.jsonl")) {
		if doc.Title != "" {
			doc.Text = "# " + doc.Title + "\n\n" + doc.Text
		}
		c.write(files{doc.ID + ".md": doc.Text + "\n"})
	}
	labels := readLabels(b, dir)
	for _, q := range readRecords[record](b, filepath.Join(dir, "queries.jsonl")) {
		if labels[q.ID] != nil {
			c.questions = append(c.questions, question{q.Text, labels[q.ID]})
		}
	}
	return []collection{c}
}

func readRecords[T any](b *testing.B, path string) []T {
	f, err := os.Open(path)
	must(b, err)
	defer f.Close()
	var records []T
	for dec := json.NewDecoder(f); dec.More(); {
		var r T
		must(b, dec.Decode(&r))
		records = append(records, r)
	}
	return records
}

// readLabels returns the gain of each relevant file, by query.
func readLabels(b *testing.B, dir string) map[string]map[string]float64 {
	data, err := os.ReadFile(filepath.Join(dir, "qrels.tsv"))
	if err != nil {
		data, err = os.ReadFile(filepath.Join(dir, "qrels", "test.tsv"))
	}
	must(b, err)
	labels := map[string]map[string]float64{}
	for line := range strings.Lines(string(data)) {
		row := strings.Fields(line)
		if len(row) != 3 {
			continue
		}
		if gain, err := strconv.ParseFloat(row[2], 64); err == nil && gain > 0 {
			if labels[row[0]] == nil {
				labels[row[0]] = map[string]float64{}
			}
			labels[row[0]][row[1]+".md"] = gain
		}
	}
	return labels
}
