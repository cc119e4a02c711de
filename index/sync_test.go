package index_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/agt/agt/index"
)

func TestSyncFollowsChanges(t *testing.T) {
	p := newProject(t, files{"a.txt": "apple", "b.txt": "banana", "c.txt": "cherry", "empty.txt": ""})
	p.wantSync(counts{4, 0, 0, 0, 0})
	id := p.search(index.Query{Text: "apple"})[0].ID

	p.write(files{"a.txt": "grape", "c.txt": "cherry"})
	must(t, os.Chtimes(p.path("a.txt"), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	must(t, os.Rename(p.path("b.txt"), p.path("moved.txt")))
	p.wantSync(counts{1, 1, 1, 2, 0})
	p.wantFound("apple")
	p.wantFound("banana", "moved.txt")
	if got := p.search(index.Query{Text: "grape"})[0].ID; got != id {
		t.Errorf("the id changed from %s to %s", id, got)
	}

	r, err := p.open().Sync(t.Context(), index.SyncOptions{Full: true})
	if err != nil || countsOf(r) != (counts{0, 4, 0, 0, 0}) {
		t.Errorf("full sync = %+v, %v", r, err)
	}
	must(t, os.RemoveAll(p.root))
	_, err = p.open().Sync(t.Context(), index.SyncOptions{})
	wantError(t, err, "check the connector's root")
	p.wantFound("cherry", "c.txt")
	must(t, os.Mkdir(p.root, 0o700))
	p.wantSync(counts{0, 0, 4, 0, 0})
	p.wantFound("cherry")
}

// settle syncs once every file is too old to be read again just in case.
func (p *project) settle() {
	time.Sleep(25 * time.Millisecond)
	p.sync()
}

func TestSameSizeAndTimeIsStillAChange(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no status change time")
	}
	p := newProject(t, files{"a.txt": "apple"})
	p.settle()
	info, err := os.Stat(p.path("a.txt"))
	must(t, err)
	p.write(files{"a.txt": "grape"})
	must(t, os.Chtimes(p.path("a.txt"), time.Time{}, info.ModTime()))
	p.settle()
	p.wantFound("grape", "a.txt")
}

func TestSyncWithNoChangeWritesNothing(t *testing.T) {
	p := newProject(t, files{"a.txt": "apple", "b.bin": "\x00"})
	p.settle()
	before, synced := p.stored("*"), p.status().SyncedAt
	p.wantSync(counts{0, 0, 0, 1, 1})
	if after := p.stored("*"); !slices.Equal(before, after) || p.status().SyncedAt.Before(synced) {
		t.Errorf("stored %q, then %q", before, after)
	}
}

func TestChunkingSettingsRebuild(t *testing.T) {
	p := newProject(t, files{"a.txt": strings.Repeat("nineteen characters\n", 100)})
	for _, c := range []struct {
		settings index.Chunking
		chunks   int
	}{{index.Chunking{}, 1}, {index.Chunking{MaxTokens: 50}, 10}, {index.Chunking{MaxTokens: 50, OverlapTokens: 25}, 19}} {
		if p.cfg.Chunking = c.settings; p.status().Healthy {
			t.Errorf("healthy before a sync with %+v", c.settings)
		}
		if p.sync(); p.status().Chunks != c.chunks || !p.status().Healthy {
			t.Errorf("%+v: status = %+v, want %d chunks", c.settings, p.status(), c.chunks)
		}
	}
}

func TestSelection(t *testing.T) {
	p := newProject(t, files{
		"a.md": "word", "docs/b.md": "word", "docs/c.txt": "word", "vendor/d.md": "word", ".git/e.md": "word", "data/f.md": "word",
		"secret.md": "word", ".gitignore": "secret.md\r\n", "big.md": strings.Repeat("word ", 100), "image.md": "word\x00",
	})
	s := &p.cfg.Sources[0]
	s.Include, s.Exclude, s.Skip, s.MaxFileBytes = []string{"**/*.md"}, []string{"**/vendor/**"}, []string{p.path("data")}, 100
	if skips := p.wantSync(counts{2, 0, 0, 0, 2}).Skips; !strings.Contains(skips[0].Reason, "max_file_bytes") || !strings.Contains(skips[1].Reason, "binary") {
		t.Errorf("skips = %+v", skips)
	}
	p.wantFound("word", "a.md", "docs/b.md")
	for name, want := range map[string]bool{
		".": true, "a.md": true, "docs": true, "gone": true, "new/g.md": true, ".gitignore": true,
		"docs/c.txt": false, "vendor": false, "vendor/d.md": false, ".git/e.md": false, "data/f.md": false, "secret.md": false, "../a.md": false,
	} {
		if s.Covers(p.path(name)) != want {
			t.Errorf("Covers(%s) = %v", name, !want)
		}
	}
	s.IgnoreGitignore, s.MaxFileBytes = true, 0
	p.wantSync(counts{2, 0, 0, 2, 1})
	s.Include = []string{"./docs/*"}
	p.wantSync(counts{1, 0, 3, 1, 0})
	s.Include = []string{"[a"}
	_, err := p.open().Sync(t.Context(), index.SyncOptions{})
	wantError(t, err, `glob "[a" is malformed`)
}

func TestSymlinks(t *testing.T) {
	p, outside := newProject(t, files{"d/a.txt": "word", ".git/config": "word"}), newProject(t, files{"b.txt": "word"})
	for link, target := range map[string]string{
		"in.txt": "d/a.txt", "d/loop": "..", "self": "self", "git": ".git/config", "out": outside.root, "out.txt": outside.path("b.txt"),
	} {
		if err := os.Symlink(target, p.path(link)); err != nil {
			t.Skip(err)
		}
	}
	must(t, os.Symlink(".", outside.path("again")))
	s := &p.cfg.Sources[0]
	p.wantSync(counts{1, 0, 0, 0, 6})
	s.FollowSymlinks = true
	p.sync()
	p.wantFound("word", "d/a.txt", "in.txt", "out.txt", "out/b.txt")
	s.Confine = p.root
	p.sync()
	p.wantFound("word", "d/a.txt", "in.txt")
	s.Root = p.path("out")
	_, err := p.open().Sync(t.Context(), index.SyncOptions{})
	wantError(t, err, "leads outside")
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "# Menu\n\nfirst\n\ncafé open\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	saved := files{"bom.md": "\ufeff" + clean, "crlf.md": crlf, "cr.md": strings.ReplaceAll(clean, "\n", "\r")}
	for name, order := range map[string]unicode.Endianness{"le.md": unicode.LittleEndian, "be.md": unicode.BigEndian} {
		saved[name], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
	}
	p := newProject(t, saved)
	p.write(files{"latin1.md": "na\xefve"})
	if r := p.sync(); len(r.Warnings) != 1 || r.Warnings[0].Path != "latin1.md" {
		t.Errorf("warnings = %+v", r.Warnings)
	}
	results := p.search(index.Query{Text: "café"})
	if len(results) != len(saved) {
		t.Errorf("found %q", paths(results))
	}
	for _, r := range results {
		if doc, err := p.open().Get(t.Context(), r.ID, nil); err != nil || doc.Body != clean || r.Title != "Menu" || r.SnippetLine != 5 {
			t.Errorf("%+v, %q, %v", r, doc.Body, err)
		}
	}
}

func TestSmallChangesKeepShardsFew(t *testing.T) {
	p := newProject(t, nil)
	for i := range 32 {
		p.write(files{fmt.Sprint(i): "word"})
		p.sync()
	}
	if shards := p.stored("shard-*"); len(shards) > 5 || len(p.search(index.Query{Text: "word", Limit: 50})) != 32 {
		t.Errorf("%d shards", len(shards))
	}
}

func TestUpdatedIndexRanksLikeAFreshOne(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	must(t, flag.Set("rapid.checks", "10"))
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"cat ", "cats ", "car ", "red ", "the ", "\n", "\n\n# "}), 0, 60)
	rapid.Check(t, func(rt *rapid.T) {
		p := newProject(t, nil)
		p.cfg.Chunking, p.cfg.Embedder, p.cfg.Retrieval.HybridAlpha = index.Chunking{MaxTokens: 20, OverlapTokens: 4}, &topics{}, 0.5
		for range 5 {
			for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a.md", "b.md", "c", "d", "e"}), 1, 4).Draw(rt, "names") {
				p.write(files{name: strings.Join(text.Draw(rt, "text"), "")})
				if rapid.IntRange(0, 3).Draw(rt, "remove") == 3 {
					must(t, os.Remove(p.path(name)))
				}
			}
			p.sync()
		}
		query := index.Query{Text: "red cat", Explain: true}
		updated := p.search(query)
		p.dir = filepath.Join(t.TempDir(), "fresh")
		p.sync()
		if diff := cmp.Diff(p.search(query), updated, cmpopts.IgnoreFields(index.Result{}, "UpdatedAt")); diff != "" {
			rt.Fatal(diff)
		}
	})
}
