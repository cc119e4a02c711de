//go:build bench && linux

package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkCollection indexes and searches the BEIR collection in $AGT_BEIR_DIR,
// one file a document. Targets on Cranfield: agt/qmd 0.25 for sync, and 0.1 for search.
func BenchmarkCollection(b *testing.B) {
	corpus, err := os.Open(filepath.Join(os.Getenv("AGT_BEIR_DIR"), "corpus.jsonl"))
	if err != nil {
		b.Skip("set AGT_BEIR_DIR to a test collection in BEIR's layout")
	}
	defer corpus.Close()
	w := newWorkspace(b)
	w.write(".ctx/config.toml", "[connectors.filesystem.docs]\nroot = 'docs'\n")
	w.env = append(w.env, "XDG_CACHE_HOME="+filepath.Join(w.dir, "qmd"), "XDG_CONFIG_HOME="+filepath.Join(w.dir, "qmd"))
	for records := json.NewDecoder(corpus); records.More(); {
		var doc struct {
			ID          string `json:"_id"`
			Title, Text string
		}
		check(b, records.Decode(&doc))
		w.write("docs/"+doc.ID+".md", "# "+doc.Title+"\n\n"+doc.Text+"\n")
	}
	// Each step has a command for agt and for qmd. It deletes their indexes first if it is fresh.
	for _, step := range []struct {
		name, want string
		fresh      bool
		agt, qmd   []string
	}{
		{"sync", "", true, []string{"agt", "sync"}, []string{"qmd", "collection", "add", "docs", "--name", "docs"}},
		{"unchanged", "unchanged", false, []string{"agt", "sync"}, []string{"qmd", "update"}},
		{"search", ".md", false, []string{"agt", "search", "boundary layer", "--limit", "10"}, []string{"qmd", "search", "boundary layer", "-n", "10"}},
	} {
		timed := func(argv []string, index string) contestant {
			return contestant{argv[0], func() time.Duration {
				if step.fresh {
					check(b, os.RemoveAll(filepath.Join(w.dir, index)))
				}
				return w.run(step.want, argv...)
			}}
		}
		b.Run(step.name, func(b *testing.B) {
			w.b = b
			race(b, timed(step.agt, ".ctx/data"), timed(step.qmd, "qmd"))
		})
	}
}
