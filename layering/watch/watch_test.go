package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const a = ".ctx/agents/a.toml"

func agent(name, prompt string) string {
	return fmt.Sprintf("[agent]\nname = %q\ndescription = \"d\"\ntools = []\n[prompt]\nsystem = %q\n", name, prompt)
}

// fixture holds the watcher inside its handler between events, so that what a
// test does meanwhile is one burst however slow the machine is.
type fixture struct {
	*testing.T
	opts   Options
	events chan Event
	resume chan struct{}
	held   bool
}

func newFixture(t *testing.T, pairs ...string) *fixture {
	global := filepath.Join(t.TempDir(), "config", "ctx")
	project, err := layering.Locate(t.TempDir(), layering.Options{Getenv: func(name string) string { return map[string]string{"CTX_CONFIG_DIR": global}[name] }})
	if err != nil {
		t.Fatal(err)
	}
	loader := &layering.Loader{Project: project, KeepLastGood: true}
	f := &fixture{T: t, opts: Options{Loader: loader}, events: make(chan Event), resume: make(chan struct{})}
	f.write(pairs...)
	return f
}

func (f *fixture) start(run func(context.Context, Options, func(Event)) error) Event {
	ctx, done := f.Context(), make(chan error)
	go func() {
		done <- run(ctx, f.opts, func(event Event) {
			select {
			case f.events <- event:
			case <-ctx.Done():
			}
			select {
			case <-f.resume:
			case <-ctx.Done():
			}
		})
	}()
	f.Cleanup(func() { f.must(<-done) })
	return f.want("ready")
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) abs(file string) string { return f.opts.Loader.Project.Abs(file) }

func (f *fixture) write(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		f.must(os.MkdirAll(filepath.Dir(f.abs(pairs[i])), 0o755))
		f.must(os.WriteFile(f.abs(pairs[i]), []byte(pairs[i+1]), 0o644))
	}
}

// want waits for an event. Documents may be reported more than once, so it
// skips those unless it waits for them.
func (f *fixture) want(want string) Event {
	f.Helper()
	for {
		if f.held {
			f.resume <- struct{}{}
		}
		select {
		case event := <-f.events:
			f.held = true
			words := append(append([]string{string(event.Kind)}, event.Sources...), event.Files...)
			for _, c := range event.Changed {
				words = append(words, c.Change, c.String()+map[bool]string{true: " (cosmetic)"}[c.Cosmetic])
			}
			if got := strings.Join(words, " "); got == want {
				return event
			} else if event.Kind != Documents {
				f.Fatalf("got %q, want %q; diagnostics: %v", got, want, event.Snapshot.Diagnostics)
			}
		case <-time.After(30 * time.Second):
			f.Fatalf("no event; want %q", want)
		}
	}
}

func TestEditorsSaves(t *testing.T) {
	f := newFixture(t, a, agent("a", "0"))
	f.start(Run)
	for _, prompt := range []string{"1", "2"} {
		f.write(".ctx/agents/.a.toml.swp", "swap", a+"~", "backup", ".ctx/agents/4913", "", a+".tmp", agent("a", prompt))
		f.must(os.Rename(f.abs(a+".tmp"), f.abs(a)))
		if got := f.want("reloaded modified agent/a").Snapshot.Agents["a"].Prompt.System; got != prompt {
			t.Errorf("got %q, want %q", got, prompt)
		}
	}
	f.write(a, "# note\n"+agent("a", "2"))
	f.want("reloaded modified agent/a (cosmetic)")
}

func TestPromptFilesArePartOfTheAgent(t *testing.T) {
	f := newFixture(t, a, agent("a", "0")+"files = ['AGENTS.md', 'docs/rules.md']\n", "AGENTS.md", "1")
	f.opts.Loader.Catalog.ReadFile = func(name string) (file, text string, err error) {
		data, err := os.ReadFile(f.abs(name))
		return name, string(data), err
	}
	f.start(Run)
	f.write("AGENTS.md", "2")
	f.want("reloaded modified agent/a")
	f.write("docs/rules.md", "1")
	f.want("reloaded modified agent/a")
	f.must(os.Remove(f.abs("AGENTS.md")))
	f.want("reloaded modified agent/a")
}

func TestBrokenSaveKeepsTheLastGoodVersion(t *testing.T) {
	f := newFixture(t, a, agent("a", "good"))
	f.start(Run)
	for _, text := range []string{"[agent", "[agent "} {
		f.write(a, text)
		snapshot := f.want("invalid modified agent/a").Snapshot
		if !snapshot.Diagnostics.HasErrors() || snapshot.Agents["a"].Prompt.System != "good" {
			t.Fatalf("got %+v", snapshot)
		}
	}
	f.write(".ctx/agents/b.toml", agent("b", "s"))
	f.want("reloaded added agent/b")
	f.write(a, agent("a", "good"))
	if problems := f.want("reloaded modified agent/a").Snapshot.Diagnostics; len(problems) > 0 {
		t.Error(problems)
	}
}

func TestFoldersComeAndGo(t *testing.T) {
	f := newFixture(t)
	f.start(Run)
	for _, host := range []string{"one", "two"} {
		f.write("mcps/team/s/mcp.json", `{"mcpServers": {"s": {"url": "https://example.com"}}}`, a, agent("a", "s"))
		f.want("reloaded added agent/a added mcp/team/s")
		f.write("mcps/team/s/mcp.json", `{"mcpServers": {"s": {"url": "https://`+host+`.example"}}}`)
		f.want("reloaded modified mcp/team/s")
		f.must(errors.Join(os.RemoveAll(f.abs(".ctx")), os.Rename(f.abs("mcps"), f.abs(host))))
		f.want("reloaded deleted agent/a deleted mcp/team/s")
	}
	global := f.opts.Loader.Project.File(resources.LayerGlobal, "agents", "g.toml")
	f.write(global, agent("g", "1"))
	f.want("reloaded added agent/g")
	f.write(global, agent("g", "2"))
	f.want("reloaded modified agent/g")
}

func TestFilesOutsideTheFolders(t *testing.T) {
	const script = "agent = { name = \"p\", description = \"d\", tools = {} }\nfunction agent.resolve() return { system = \"%s\" } end\n"
	f := newFixture(t, ".ctx/config.toml", "[agents.script.p]\npath = \"lua/profiles/p.lua\"\n", "bin/server.js", "1")
	f.opts.Files = func(*layering.Snapshot) []string { return []string{"bin/server.js"} }
	f.start(Run)
	for _, text := range []string{"1", "2"} {
		f.write("lua/profiles/p.lua", fmt.Sprintf(script, text))
		f.want("reloaded modified profile/p")
	}
	f.write("bin/server.js", "2")
	f.want("reloaded bin/server.js")
	f.write("config/ctx.toml", "")
	f.must(os.Remove(f.abs(".ctx/config.toml")))
	f.want("reloaded modified config/config deleted profile/p")
}

func TestASaveReachesEveryLinkToTheFile(t *testing.T) {
	f := newFixture(t, "lib/server.js", "1", "bin/README", "")
	links := []string{"bin/one.js", "bin/two.js"}
	for _, link := range links {
		if err := os.Symlink(f.abs("lib/server.js"), f.abs(link)); err != nil {
			t.Skip(err)
		}
	}
	f.opts.Files = func(*layering.Snapshot) []string { return links }
	f.start(Run)
	f.write("lib/server.js", "2")
	f.want("reloaded bin/one.js bin/two.js")
}

func markdown(snapshot *layering.Snapshot) []Source {
	return []Source{{"docs", snapshot.Project.Root, func(path string, isDir bool) bool {
		return isDir && filepath.Base(path) != "node_modules" || filepath.Ext(path) == ".md"
	}}}
}

func TestDocuments(t *testing.T) {
	f := newFixture(t, "docs/a.md", "text")
	f.opts.Sources = markdown
	f.start(Run)
	for _, file := range []string{"docs/a.md", "docs/new/deep/b.md", "docs/new/deep/b.md"} {
		f.write(file, "more text")
		f.want("documents docs")
	}
	f.must(os.Rename(f.abs("docs/new"), filepath.Join(t.TempDir(), "moved")))
	f.want("documents docs")
}

// recorder stands in for the system, and refuses to watch more than limit folders.
type recorder struct {
	dirs  []string
	limit int
}

func (r *recorder) Remove(string) error { return nil }

func (r *recorder) Add(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	if len(r.dirs) == r.limit {
		return syscall.ENOSPC
	}
	r.dirs = append(r.dirs, dir)
	return nil
}

func TestWhatDoesNotWakeIt(t *testing.T) {
	f := newFixture(t, a, agent("a", "s"), ".ctx/data/index/x.md", "x", ".git/x.md", "x", "node_modules/x/x.md", "x")
	f.opts.Sources = markdown
	system := &recorder{limit: -1}
	w := newWatcher(f.opts, system, nil)
	_, err := w.load()
	f.must(err)
	for _, dir := range system.dirs {
		if rel := strings.TrimPrefix(dir, f.opts.Loader.Project.Root); strings.Contains(rel, "data") || strings.Contains(rel, ".git") || strings.Contains(rel, "node_modules") {
			t.Errorf("it watches %s", dir)
		}
	}
	for _, file := range []string{".ctx/data", ".ctx/data/index/x.md", ".git", ".ctx/agents/.a.toml.swp", a + "~", "main.go", "node_modules"} {
		w.notice(fsnotify.Event{Name: f.abs(file), Op: fsnotify.Create})
		if w.reload.due() != nil || w.documents.due() != nil {
			t.Fatalf("%s woke it", file)
		}
	}
}

func TestOverflowRescans(t *testing.T) {
	f := newFixture(t, a, agent("a", "s"))
	f.opts.Sources = markdown
	failures := make(chan error, 1)
	f.start(func(ctx context.Context, opts Options, handle func(Event)) error {
		return newWatcher(opts, &recorder{limit: -1}, handle).run(ctx, inbox{failures: failures})
	})
	f.write(a, "# note\n"+agent("a", "s"))
	failures <- fsnotify.ErrEventOverflow
	f.want("reloaded modified agent/a (cosmetic)")
	f.want("documents docs")
}

func TestWatchLimitIsExplained(t *testing.T) {
	f := newFixture(t, a, agent("a", "s"), "1/2/3/4/5/6/7/8/9/x.md", "x")
	f.opts.Sources = markdown
	err := newWatcher(f.opts, &recorder{limit: 1}, nil).run(t.Context(), inbox{})
	if failure, ok := errors.AsType[*resources.Error](err); !ok || !strings.Contains(failure.Hint, "max_user_watches") {
		t.Errorf("got %v", err)
	}
	// Documents past the limit do not stop the resources from reloading.
	ready := f.start(func(ctx context.Context, opts Options, handle func(Event)) error {
		return newWatcher(opts, &recorder{limit: 8}, handle).run(ctx, inbox{})
	})
	if ready.Problem == nil || !strings.Contains(ready.Problem.Hint, "max_user_watches") {
		t.Errorf("got %v", ready.Problem)
	}
}

func TestDocumentsStayWithinTheBudgetOfOpenFiles(t *testing.T) {
	f := newFixture(t, a, agent("a", "s"), "few/x.md", "x", "many/1.md", "x", "many/2.md", "x", "many/3.md", "x")
	f.opts.Sources = markdown
	w := newWatcher(f.opts, &recorder{limit: -1}, nil)
	w.folders.budget = 5
	_, err := w.load()
	f.must(err)
	if !w.folders.has(f.abs("few")) || w.folders.has(f.abs("many")) || !w.folders.has(f.abs(".ctx/agents")) {
		t.Errorf("it watches %v", w.folders.watched)
	}
	if problem := w.sources.takeProblem(); problem == nil || !strings.Contains(problem.Hint, "ulimit -n") {
		t.Errorf("got %v", problem)
	}
	w.folders.forget(f.abs("few"))
	if w.folders.spent != 0 {
		t.Errorf("%d files are still counted", w.folders.spent)
	}
}
