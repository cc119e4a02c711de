package layers

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

const leadFile = "agents/lead.toml"

func lead(system string) string {
	return fmt.Sprintf("[agent]\nname = \"lead\"\n[prompt]\nsystem = %q\n", system)
}

// fixture is an empty project, and a repository to take a layer from.
type fixture struct {
	*testing.T
	Host
	home, upstream string
}

func newFixture(t *testing.T, initOptions ...string) fixture {
	t.Helper()
	f := fixture{T: t, home: t.TempDir(), upstream: filepath.Join(t.TempDir(), "team.git")}
	project := layering.Project{Root: t.TempDir(), GlobalDir: filepath.Join(f.home, "ctx")}
	project.Dir = filepath.Join(project.Root, ".ctx")
	environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1"}
	f.Host = Host{
		Repo:   history.Repo{Project: project, Environ: environ},
		Trust:  trust.Checker{Store: trust.NewStore(project)},
		Reload: func() *layering.Snapshot { return project.Load(layering.Catalog{}) },
	}
	f.git("", append([]string{"init", "--quiet", "--bare", "--initial-branch=main"}, initOptions...)...)
	return f
}

func (f fixture) git(input string, args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"--git-dir=" + f.upstream}, args...)...)
	cmd.Env, cmd.Stdin = f.Repo.Environ, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// file is an entry of a commit, as git fast-import takes it. It can have a name that no checkout could.
func file(mode, name, text string) string {
	return fmt.Sprintf("M %s inline %q\ndata %d\n%s\n", mode, name, len(text), text)
}

func plain(name, text string) string { return file("100644", name, text) }

// commit makes the files all that the upstream's main branch has.
func (f fixture) commit(files ...string) {
	f.Helper()
	const header = "commit refs/heads/main\ncommitter agt <agt@example.com> 0 +0000\ndata 0\n"
	f.git(header+strings.Join(files, ""), "fast-import", "--quiet", "--force")
}

func (f fixture) add(source Source) *Change {
	f.Helper()
	change, err := f.Add(f.Context(), "team", source, Options{})
	if err != nil {
		f.Fatal(err)
	}
	return change
}

// expectLead checks that the project is valid, and what its lead agent says.
func (f fixture) expectLead(system string) {
	f.Helper()
	snapshot := f.Reload()
	if snapshot.Diagnostics.HasErrors() || snapshot.Agents["lead"] == nil {
		f.Fatalf("the project is not valid:\n%v", snapshot.Diagnostics)
	}
	if got := snapshot.Agents["lead"].Prompt.System; got != system {
		f.Errorf("the lead says %q, want %q", got, system)
	}
}

func TestARefusedUpdateLeavesTheOldLayer(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	f.add(Source{URL: f.upstream})
	var many, heavy string
	for i := range maxLayerFiles {
		many += plain(fmt.Sprintf("agents/notes/%d.md", i), "")
	}
	for i := range 5 {
		heavy += plain(fmt.Sprintf("agents/%d.md", i), strings.Repeat("x", 7<<20))
	}
	for name, test := range map[string]struct{ files, want string }{
		"link":            {file("120000", "agents/other.toml", "/etc/hostname"), "agents/other.toml is a symbolic link"},
		"linked folder":   {file("120000", "tools", "../.."), "tools is a symbolic link"},
		"submodule":       {"M 160000 " + strings.Repeat("1", 40) + " mcps/team\n", "mcps/team is a submodule"},
		"twin files":      {plain("agents/Lead.toml", ""), "take for one name"},
		"twin folders":    {plain("agents/a/x", "") + plain("agents/A/y", ""), "take for one name"},
		"file and folder": {plain("agents/a", "") + plain("agents/A/y", ""), "take for one name"},
		"twin accents":    {plain("agents/\u00e9", "") + plain("agents/e\u0301", ""), "take for one name"},
		"backslash":       {plain(`agents/a\..\..\b`, ""), "has a character"},
		"line break":      {plain("agents/a\nb", ""), "has a character"},
		"device":          {plain("agents/nul.toml", ""), "on Windows"},
		"long path":       {plain("agents/"+strings.Repeat("a", 250), ""), "longer than"},
		"large file":      {plain("agents/big", strings.Repeat("x", resources.MaxFileBytes+1)), "limit of 8 MiB"},
		"large in all":    {heavy, "limit of 32 MiB"},
		"many files":      {many, "the limit is 2000"},
		"journal":         {plain("config.toml", "[db]\npath = \"main.go\"\n"), "cannot set [db]"},
		"script outside":  {plain("config.toml", "[tools.script.x]\npath = \"../../x.lua\"\n"), "outside the shared layer"},
	} {
		f.commit(plain(leadFile, lead("new")), test.files)
		_, err := f.Update(t.Context(), "team", Options{})
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
		f.expectLead("old")
	}
}

func TestAddresses(t *testing.T) {
	root := t.TempDir()
	for text, public := range map[string]string{
		"https://example.com/a.git":              "https://example.com/a.git",
		"https://me:s3cr3t@example.com/a.git":    "https://example.com/a.git",
		"https://s3cr3t@example.com/a.git":       "https://example.com/a.git",
		"ssh://git@example.com:22/a.git":         "ssh://git@example.com:22/a.git",
		"ssh://git:s3cr3t@example.com/a.git":     "ssh://git@example.com/a.git",
		"git@example.com:team/a.git":             "git@example.com:team/a.git",
		"http://[::1]:8080/a.git":                "http://[::1]:8080/a.git",
		"../a":                                   "../a",
		"":                                       "",
		"--upload-pack=x":                        "",
		"ext::sh -c x":                           "",
		"fd::3":                                  "",
		"custom://example.com/a":                 "",
		"ssh://-oProxyCommand=x/a":               "",
		"git@-oProxyCommand=x:a":                 "",
		"me:s3cr3t@example.com/a.git":            "",
		"https://example.com/a.git?token=s3cr3t": "",
		"https://me:s3cr3t/x@example.com/a.git":  "",
		"https://example.com/a\n.git":            "",
	} {
		got, err := parseAddress(text, root)
		if got.public != public || (err != nil) != (public == "") || strings.Contains(fmt.Sprint(err), "s3cr3t") {
			t.Errorf("%q: got %q and %v, want %q", text, got.public, err, public)
		}
	}
}

// servePrivately serves the upstream with git's own HTTP server, to those who have the password.
func (f fixture) servePrivately(password string) (hostAndPath string) {
	git, err := exec.LookPath("git")
	if err != nil {
		f.Fatal(err)
	}
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(f.upstream), "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, given+" is not the password", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	f.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://") + "/team.git"
}

func TestAPrivateRepository(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	place := f.servePrivately("s3cr3t")
	f.git("", "config", "--global", "credential.helper", "store")

	_, err := f.Add(t.Context(), "team", Source{URL: "http://me:wr0ng@" + place}, Options{})
	if resources.CodeOf(err) != resources.CodeUnreachable || strings.Contains(err.Error(), "wr0ng") {
		t.Errorf("with a wrong password: %v", err)
	}
	change := f.add(Source{URL: "http://me:s3cr3t@" + place})
	if text := fmt.Sprint(*change); strings.Contains(text, "s3cr3t") {
		t.Errorf("the result has the password: %s", text)
	}
	for _, dir := range []string{f.home, f.Repo.Project.Root} {
		_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(name); strings.Contains(string(data), "s3cr3t") {
				t.Errorf("%s has the password", name)
			}
			return nil
		})
	}

	f.commit(plain(leadFile, lead("new")))
	if _, err := f.Update(t.Context(), "team", Options{}); resources.CodeOf(err) != resources.CodeUnreachable {
		t.Errorf("with no credentials: %v", err)
	}
	if err := os.WriteFile(filepath.Join(f.home, ".git-credentials"), []byte("http://me:s3cr3t@"+place+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Update(t.Context(), "team", Options{}); err != nil {
		t.Fatalf("with the user's credential helper: %v", err)
	}
	f.expectLead("new")
}

func TestOtherSortsOfRepository(t *testing.T) {
	t.Run("SHA-256", func(t *testing.T) {
		f := newFixture(t, "--object-format=sha256")
		f.commit(plain(leadFile, lead("old")))
		f.add(Source{URL: f.upstream})
		f.expectLead("old")
	})
	t.Run("static files", func(t *testing.T) {
		f := newFixture(t)
		f.commit(plain(leadFile, lead("old")))
		f.git("", "update-server-info")
		server := httptest.NewServer(http.FileServer(http.Dir(f.upstream)))
		defer server.Close()
		f.add(Source{URL: server.URL})
		f.expectLead("old")
	})
}

func TestALayerAtACommitNeverMoves(t *testing.T) {
	f := newFixture(t)
	f.commit(plain("shared/"+leadFile, lead("old")))
	commit := f.git("", "rev-parse", "main")
	f.add(Source{URL: "file://" + filepath.ToSlash(f.upstream), Ref: commit, Path: "./shared/"})
	f.commit(plain("shared/"+leadFile, lead("new")))
	found, err := f.Check(t.Context(), "team", Options{})
	if err != nil || found.Moved {
		t.Errorf("got %+v, %v", found, err)
	}
	for _, ref := range []string{"--upload-pack=x", "main:refs/heads/x", "*", "nothing"} {
		if _, err := f.Update(t.Context(), "team", Options{Ref: ref}); err == nil || resources.HintOf(err) == "" {
			t.Errorf("the ref %q: got %v", ref, err)
		}
	}
	f.expectLead("old")
}

func TestAnUpdateYieldsToReviewAndToAnotherWriter(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	f.add(Source{URL: f.upstream})
	f.commit(plain(leadFile, lead("new")))
	refusal := errors.New("no")
	_, err := f.Update(t.Context(), "team", Options{Review: func(*Change) error { return refusal }})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	f.expectLead("old")

	_, err = f.Update(t.Context(), "team", Options{Review: func(*Change) error {
		f.commit(plain(leadFile, lead("newer")))
		_, err := f.Update(t.Context(), "team", Options{})
		return err
	}})
	if resources.CodeOf(err) != resources.CodeConflict {
		t.Errorf("got %v", err)
	}
	f.expectLead("newer")
}

func TestALockCannotNameAFileOutsideItsLayer(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	f.add(Source{URL: f.upstream})
	lock := f.Reload().Layers["team"]
	lock.Files["../../../.env"] = resources.ContentHash(nil)
	if err := os.WriteFile(f.Repo.Project.Abs(lock.Origin.File), lock.Marshal(), 0o644); err != nil {
		t.Fatal(err)
	}
	snapshot := f.Reload()
	entry, _ := snapshot.Entry(resources.ID{Kind: resources.KindLayer, Name: "team"})
	if entry.Valid || snapshot.Agents["lead"] != nil || strings.Contains(strings.Join(entry.Files, " "), ".env") {
		t.Errorf("got %+v", entry)
	}
}

func TestWhatWasAddedByHandGoesToTheTrash(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	f.add(Source{URL: f.upstream})
	project := f.Repo.Project
	if err := os.WriteFile(project.Abs(".ctx/layers/team/notes.md"), []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	f.expectLead("old")
	if _, err := f.Delete(t.Context(), "team", Options{}); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Repo.Restore(t.Context(), resources.ID{Kind: resources.KindLayer, Name: "team"}, history.Trash); err != nil {
		t.Fatal(err)
	}
	if notes, err := project.Read(".ctx/layers/team/notes.md"); string(notes) != "mine" {
		t.Errorf("got %q, %v", notes, err)
	}
}

func TestWhatAKilledCommandLeftIsRemovedOnceItIsOld(t *testing.T) {
	f := newFixture(t)
	f.commit(plain(leadFile, lead("old")))
	temp := t.TempDir()
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, temp)
	}
	old := time.Now().Add(-2 * scratchLifetime)
	for name, changed := range map[string]time.Time{"1": old, "2": time.Now(), "notes": old} {
		dir := filepath.Join(temp, scratchPrefix+name)
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, "git"), 0o700), os.Chtimes(dir, changed, changed)); err != nil {
			t.Fatal(err)
		}
	}
	f.add(Source{URL: f.upstream})
	left, err := fs.Glob(os.DirFS(temp), "*")
	if want := []string{scratchPrefix + "2", scratchPrefix + "notes"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("the temporary folder has %v (%v), want %v", left, err, want)
	}
}
