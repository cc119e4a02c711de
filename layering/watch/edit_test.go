package watch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/fsnotify/fsnotify"

	"github.com/agt/agt/layering"
)

func TestAnEditGivesTheEventOfAWholeLoad(t *testing.T) {
	const b, server = ".ctx/agents/b.toml", ".ctx/mcps/default/s/mcp.json"
	user := "[agent]\nname = 'b'\nmcps = ['s']\n[prompt]\nsystem = 's'\n"
	saves := [][2]string{
		{a, agent("a", "1")}, {a, agent("a", "2")}, {a, "# note\n" + agent("a", "2")}, {a, "["},
		{a, agent("a", "1") + "files = ['docs/rules.md']\n"}, {"docs/rules.md", "1"}, {"docs/rules.md", "2"},
		{b, user}, {b, user + "\n"}, {b, agent("b", "s")},
		{server, `{"mcpServers": {"s": {"url": "https://example.com"}}}`},
		{server, `{"mcpServers": {"s": {"url": "https://example.com", "disabled": true}}}`},
	}
	edits := 0
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := newFixture(t, a, agent("a", "0"), b, user, server, saves[len(saves)-1][1], "docs/rules.md", "0")
		catalog := layering.Catalog{ReadFile: func(name string) (string, string, error) {
			data, err := os.ReadFile(f.abs(name))
			return name, string(data), err
		}}
		start := func() *watcher {
			loader := &layering.Loader{Project: f.opts.Loader.Project, Catalog: catalog, KeepLastGood: true}
			w := newWatcher(Options{Loader: loader}, &recorder{limit: -1}, nil)
			_, err := w.load()
			f.must(err)
			return w
		}
		report := func(w *watcher) string {
			event, err := w.load()
			f.must(err)
			return fmt.Sprintf("%s %#v %v %#v %v", event.Kind, event.Changed, event.Files, event.Snapshot.Entries, event.Snapshot.Diagnostics)
		}
		quick, whole := start(), start()
		for step := range 40 {
			save := saves[random.IntN(len(saves))]
			f.write(save[0], save[1])
			before := quick.state.snapshot
			quick.notice(fsnotify.Event{Name: f.abs(save[0]), Op: fsnotify.Write})
			whole.rescan()
			if got, want := report(quick), report(whole); got != want {
				t.Fatalf("seed %d, step %d, after %q:\ngot  %s\nwant %s", seed, step, save, got, want)
			}
			edited, _ := quick.state.snapshot.EditedSince(before)
			edits += len(edited)
		}
	}
	if edits == 0 {
		t.Error("no save was loaded as an edit")
	}
}
