package index_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agt/agt/index"
)

// BenchmarkQuality reports keyword nDCG@10 on the collection in $AGT_BEIR_DIR: corpus.jsonl,
// queries.jsonl, and qrels.tsv or qrels/test.tsv. The target is 0.39 on Cranfield.
func BenchmarkQuality(b *testing.B) {
	dir := os.Getenv("AGT_BEIR_DIR")
	if dir == "" {
		b.Skip("set AGT_BEIR_DIR to a test collection in BEIR's layout")
	}
	labels := readLabels(b, dir)
	p := newProject(b, nil)
	for _, doc := range readRecords(b, filepath.Join(dir, "corpus.jsonl")) {
		p.write(files{doc.ID + ".md": "# " + doc.Title + "\n\n" + doc.Text + "\n"})
	}
	p.sync()
	baseline := newFTS5(b)
	baseline.run(createTable + "INSERT INTO docs SELECT name, CAST(data AS TEXT) FROM fsdir(" + quote(p.root) + ") WHERE data NOT NULL;")
	queries := slices.DeleteFunc(readRecords(b, filepath.Join(dir, "queries.jsonl")), func(q record) bool { return labels[q.ID] == nil })
	var script strings.Builder
	for _, q := range queries {
		fmt.Fprintf(&script, "SELECT group_concat(path, '|') FROM (%s);\n", selectTop(q.Text, 10))
	}
	answers := strings.Split(baseline.run(script.String()), "\n")
	var ours, theirs float64
	for b.Loop() {
		ours, theirs = 0, 0
		for i, q := range queries {
			ours += ndcg(paths(p.search(index.Query{Text: q.Text, Limit: 10})), labels[q.ID])
			theirs += ndcg(strings.Split(answers[i], "|"), labels[q.ID])
		}
	}
	b.ReportMetric(ours/float64(len(queries)), "nDCG@10")
	b.ReportMetric(theirs/float64(len(queries)), "fts5-nDCG@10")
	b.ReportMetric(ours/theirs, "nDCG/fts5")
}

func ndcg(ranked []string, gains map[string]float64) float64 {
	var got, ideal float64
	for i, path := range ranked {
		got += gains[strings.TrimSuffix(filepath.Base(path), ".md")] / math.Log2(float64(i+2))
	}
	best := slices.Sorted(maps.Values(gains))
	slices.Reverse(best)
	for i, gain := range best[:min(10, len(best))] {
		ideal += gain / math.Log2(float64(i+2))
	}
	return got / ideal
}

type record struct {
	ID    string `json:"_id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

func readRecords(b *testing.B, path string) []record {
	f, err := os.Open(path)
	must(b, err)
	defer f.Close()
	var records []record
	for dec := json.NewDecoder(f); dec.More(); {
		var r record
		must(b, dec.Decode(&r))
		records = append(records, r)
	}
	return records
}

// readLabels returns the gain of each relevant document, by query.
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
			labels[row[0]][row[1]] = gain
		}
	}
	return labels
}
