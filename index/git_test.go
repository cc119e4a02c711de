package index_test

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agt/agt/index"
)

func (p *project) git(args ...string) string {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-C", p.root, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("git %q: %v: %s", args, err, out)
	}
	return string(out)
}

func (p *project) commit(content files) {
	p.write(content)
	p.git("add", "-A")
	p.git("commit", "-m", "Change")
}

// serve offers the repository over HTTP, to the password "hunter2", while up is true.
func (p *project) serve(up *atomic.Bool) string {
	git, err := exec.LookPath("git")
	must(p, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" || !up.Load() {
			http.Error(w, "no luck for "+password, http.StatusInternalServerError)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	p.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://reader:hunter2@", 1) + "/.git"
}

func TestGitSource(t *testing.T) {
	for _, transport := range []string{"path", "http"} {
		t.Run(transport, func(t *testing.T) {
			repo, p := newProject(t, nil), newProject(t, nil)
			repo.git("init", "-b", "trunk")
			repo.commit(files{"docs/a.md": "apple", "docs/b.md": "banana", "docs/c.txt": "apple", "top.md": "apple"})
			repo.git("branch", "old")
			var up atomic.Bool
			up.Store(true)
			p.cfg.Sources = []index.Source{{Name: "git:docs", GitURL: repo.root, Root: "docs", Include: []string{"*.md"}}}
			s := &p.cfg.Sources[0]
			if transport == "http" {
				s.GitURL = repo.serve(&up)
			}
			p.wantSync(counts{2, 0, 0, 0, 0})
			p.wantSync(counts{0, 0, 0, 2, 0})
			if r := p.search(index.Query{Text: "apple"}); len(r) != 1 || !strings.HasSuffix(r[0].SourceURL, "#docs/a.md") || strings.Contains(r[0].SourceURL, "hunter2") {
				t.Errorf("results = %+v", r)
			}

			repo.git("rm", "docs/b.md")
			repo.commit(files{"docs/a.md": "grape"})
			repo.write(files{"docs/a.md": "uncommitted"})
			p.wantSync(counts{0, 1, 1, 0, 0})
			p.wantFound("grape", "a.md")
			s.GitBranch = "old"
			p.wantSync(counts{1, 1, 0, 0, 0})

			s.GitBranch = "absent"
			_, err := p.open().Sync(t.Context(), index.SyncOptions{})
			wantError(t, err, `no branch "absent"`)
			up.Store(false)
			_, err = p.open().Sync(t.Context(), index.SyncOptions{})
			if status := p.status(); err == nil || status.Healthy || strings.Contains(err.Error()+status.Problem, "hunter2") {
				t.Errorf("error = %v, status = %+v", err, status)
			}
			p.wantFound("banana", "b.md")
		})
	}
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	home := newProject(t, files{"git/ignore": "*.user\n"})
	t.Setenv("XDG_CONFIG_HOME", home.root)
	p := newProject(t, nil)
	p.git("init")
	for _, name := range strings.Fields(`a.log keep.log top d/top d/e/a.log d/keep.log build/x d/build in/x in/keep {a,b} a #hash
		x1 xa deep/a/b/z deep/z d/local d/e/local a.user a.info d/anchored d/e/anchored`) {
		p.write(files{"src/" + name: "word"})
	}
	p.write(files{
		".gitignore":        "*.log  \n!keep.log\n/src/top\nbuild/\n**/in/**\n!**/in/keep\n{a,b}\n\\#hash\n# a\nx[!a]\nsrc/deep/**/z\n",
		"src/d/.gitignore":  "local\nkeep.log\n/anchored\n.gitignore\n",
		".git/info/exclude": "*.info\n",
	})
	p.cfg.Sources[0].Root = p.path("src")
	p.sync()
	got := slices.Sorted(slices.Values(paths(p.search(index.Query{Text: "word", Limit: 100}))))
	if want := strings.Fields(p.git("-C", "src", "ls-files", "--others", "--exclude-standard")); !slices.Equal(got, want) {
		t.Errorf("indexed %q\ngit lists %q", got, want)
	}
}
