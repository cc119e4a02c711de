package engine_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// documents maps each source_id to its text.
type documents map[string]string

// backend is the far side of one connector.
type backend struct {
	// files are the project's, with the connector's table in its config.
	files   map[string]string
	environ []string
	// hold makes the source have exactly these documents.
	hold func(documents)
	// fail makes scans fail, as late as it can, until it is called with false.
	fail func(bool)
	// reads, if the connector fetches documents one by one, counts the fetches since it was last called.
	reads func() int
	// onlyText says that the connector cannot carry a binary file.
	onlyText bool
}

const configFile = ".ctx/config.toml"

func TestConnectorContract(t *testing.T) {
	for name, start := range map[string]func(*testing.T) backend{
		"filesystem": folderBackend, "git": gitBackend, "s3": bucketBackend, "script": scriptBackend,
	} {
		t.Run(name, func(t *testing.T) { testConnector(t, start(t)) })
	}
}

// testConnector holds a connector to what every source promises.
func testConnector(t *testing.T, b backend) {
	docs := documents{
		"keep.md": "apple", "change.md": "birch", "z/remove.md": "cedar",
		"odd/a b+c&d=e#f%41;é日本.md": "dahlia", "odd/saved.md": "\uFEFFelm\r\ntree\r\n",
	}
	b.hold(docs)
	if _, err := openSources(t, b, false).Knowledge().Sync(t.Context(), index.SyncOptions{}); resources.CodeOf(err) != resources.CodeUntrusted {
		t.Fatalf("without trust, sync gave %v", err)
	}
	f := openSources(t, b, true)
	wantReads := func(want int) {
		t.Helper()
		if b.reads == nil {
			return
		}
		if got := b.reads(); got != want {
			t.Errorf("%d documents were fetched, want %d", got, want)
		}
	}
	wantReads(0)

	f.wantSync(index.SyncOptions{}, "5 added, 0 updated, 0 removed, 0 unchanged, 0 skipped")
	wantReads(5)
	for id, text := range docs {
		doc, err := f.Knowledge().Get(t.Context(), id, nil)
		must(t, err)
		clean := strings.NewReplacer("\uFEFF", "", "\r", "").Replace(text)
		if doc.Body != clean || doc.SourceURL == "" || doc.UpdatedAt.Year() < 2000 {
			t.Errorf("got %+v, want the text %q, an address and a time", doc, clean)
		}
	}
	f.wantSync(index.SyncOptions{}, "0 added, 0 updated, 0 removed, 5 unchanged, 0 skipped")
	wantReads(0)

	docs["change.md"], docs["add.md"], docs["binary.dat"] = "beech", "fern", "\x00\x01"
	delete(docs, "z/remove.md")
	b.hold(docs)
	b.fail(true)
	if _, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{}); err == nil {
		t.Fatal("a scan that failed gave no error")
	}
	f.wantHits("birch cedar fern", "change.md", "z/remove.md")
	sources, err := f.Knowledge().Sources(t.Context())
	must(t, err)
	if sources[0].Healthy || sources[0].Documents != 5 {
		t.Errorf("after a failure the source is %+v", sources[0])
	}

	b.fail(false)
	const changes = "1 added, 1 updated, 1 removed, 3 unchanged, 1 skipped"
	f.wantSync(index.SyncOptions{DryRun: true}, changes)
	if b.reads != nil {
		b.reads()
	}
	f.wantSync(index.SyncOptions{}, changes)
	wantReads(3)
	f.wantHits("birch cedar")
	f.wantHits("beech fern", "add.md", "change.md")

	b.hold(documents{})
	f.wantSync(index.SyncOptions{}, "0 added, 0 updated, 5 removed, 0 unchanged, 0 skipped")

	report := wordFile(t, "ginkgo")
	if b.onlyText {
		report = "ginkgo"
	}
	b.hold(documents{"report.docx": report, "page.html": "<html><body><p class='ivy'>hazel</p></body></html>"})
	f.wantSync(index.SyncOptions{}, "2 added, 0 updated, 0 removed, 0 unchanged, 0 skipped")
	f.wantHits("ginkgo hazel", "page.html", "report.docx")
	f.wantHits("ivy")
}

func wordFile(t *testing.T, text string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	const body = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">` +
		`<w:body><w:p><w:r><w:t>%s</w:t></w:r></w:p></w:body></w:document>`
	const relationships = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" ` +
		`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`
	must(t, archive.AddFS(fstest.MapFS{
		"_rels/.rels":       {Data: []byte(relationships)},
		"word/document.xml": {Data: fmt.Appendf(nil, body, text)},
	}))
	must(t, archive.Close())
	return file.String()
}

func openSources(t *testing.T, b backend, trusted bool) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir()}
	for name, text := range b.files {
		f.write(name, text)
	}
	var err error
	f.Engine, err = engine.Open(f.dir, engine.Options{Trust: trusted, Environ: append(b.environ, "CTX_CONFIG_DIR="+t.TempDir())})
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f
}

func (f fixture) wantSync(options index.SyncOptions, want string) {
	f.t.Helper()
	r, err := f.Knowledge().Sync(f.t.Context(), options)
	must(f.t, err)
	got := fmt.Sprintf("%d added, %d updated, %d removed, %d unchanged, %d skipped", r.Added, r.Updated, r.Removed, r.Unchanged, r.Skipped)
	if got != want {
		f.t.Fatalf("sync: %s, want %s; skips: %v", got, want, r.Skips)
	}
}

func (f fixture) wantHits(query string, want ...string) {
	f.t.Helper()
	results, err := f.Knowledge().Search(f.t.Context(), index.Query{Text: query})
	must(f.t, err)
	var got []string
	for _, result := range results {
		got = append(got, result.SourceID)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.t.Errorf("%q finds %q, want %q", query, got, want)
	}
}

func folderBackend(t *testing.T) backend {
	return newFolderBackend(t, filepath.Join(t.TempDir(), "docs"))
}

func newFolderBackend(t *testing.T, dir string) backend {
	var held documents
	return backend{
		files: map[string]string{configFile: "[connectors.filesystem.test]\nroot = '" + dir + "'\n"},
		hold: func(docs documents) {
			for name := range held {
				must(t, os.Remove(filepath.Join(dir, name)))
			}
			for name, text := range docs {
				fixture{t: t, dir: dir}.write(name, text)
			}
			held = maps.Clone(docs)
		},
		fail: func(failing bool) {
			if failing {
				must(t, os.Rename(dir, dir+"-away"))
			} else {
				must(t, os.Rename(dir+"-away", dir))
			}
		},
	}
}

func gitBackend(t *testing.T) backend {
	dir := filepath.Join(t.TempDir(), "repo")
	b := newFolderBackend(t, dir)
	b.files[configFile] = "[connectors.git.test]\nurl = '" + dir + "'\n"
	writeFiles := b.hold
	b.hold = func(docs documents) {
		writeFiles(docs)
		for _, args := range []string{"init", "add -A", "-c user.name=Test -c user.email=test@example.com commit -m Change"} {
			cmd := exec.Command("git", strings.Fields(args)...)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("git %s: %v: %s", args, err, out)
			}
		}
	}
	return b
}

// remote is the state of a test server.
type remote struct {
	sync.Mutex
	docs    documents
	failing bool
	reads   int
}

// serve starts a server that calls handle with the lock held, and returns its address and its backend.
func (r *remote) serve(t *testing.T, handle http.HandlerFunc) (string, backend) {
	locked := func(do func()) {
		r.Lock()
		defer r.Unlock()
		do()
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		locked(func() { handle(w, request) })
	}))
	t.Cleanup(server.Close)
	return server.URL, backend{
		hold: func(docs documents) { locked(func() { r.docs = maps.Clone(docs) }) },
		fail: func(failing bool) { locked(func() { r.failing = failing }) },
		reads: func() (reads int) {
			locked(func() { reads, r.reads = r.reads, 0 })
			return reads
		},
	}
}

// pageAfter returns the next two ids, and whether more follow.
func (r *remote) pageAfter(last string) (ids []string, more bool) {
	ids = slices.DeleteFunc(slices.Sorted(maps.Keys(r.docs)), func(id string) bool { return id <= last })
	return ids[:min(2, len(ids))], len(ids) > 2
}

const pagingScript = `connector = {}
function connector.scan(config)
  local items, after = {}, ""
  repeat
    local response = http.get(config.site, { params = { after = after }, headers = { Authorization = env.get("WIKI_TOKEN") } })
    if not response.ok then error("the wiki answered " .. response.status) end
    for _, page in ipairs(response.json.pages) do
      items[#items + 1] = { source_id = page.id, body = page.text, source_url = config.site .. "/" .. page.id }
      after = page.id
    end
  until not response.json.more
  return items
end
`

func scriptBackend(t *testing.T) backend {
	var r remote
	address, b := r.serve(t, func(w http.ResponseWriter, request *http.Request) {
		after := request.URL.Query().Get("after")
		if request.Header.Get("Authorization") != apiKey || r.failing && after != "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		ids, more := r.pageAfter(after)
		pages := []map[string]string{}
		for _, id := range ids {
			pages = append(pages, map[string]string{"id": id, "text": r.docs[id]})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"pages": pages, "more": more})
	})
	b.reads, b.onlyText = nil, true
	b.environ = []string{"WIKI_TOKEN=" + apiKey}
	b.files = map[string]string{
		"wiki.lua": pagingScript,
		configFile: "[connectors.script.test]\npath = 'wiki.lua'\nallow_hosts = ['127.0.0.1']\nallow_env = ['WIKI_TOKEN']\nsite = '" + address + "'\n",
	}
	return b
}
