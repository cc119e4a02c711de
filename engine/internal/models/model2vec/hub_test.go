package model2vec

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	testCommit = "0123456789abcdef0123456789abcdef01234567"
	testToken  = "hf_private"
)

// standIn imitates the hub, which has the private model team/tiny, once named team/old.
// It redirects within itself for a small file, and to another host for a large one.
type standIn struct {
	Hub
	files map[string]string
	// store serves the large file.
	store    http.HandlerFunc
	requests atomic.Int32
}

func newStandIn(t *testing.T) *standIn {
	s := &standIn{files: map[string]string{tokenizerFile: wordPiece, tensorsFile: safetensors(table())}}
	s.store = s.serveFile
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Header.Get("Authorization") != "" || r.URL.Query().Get("Signature") != "a/b" {
			http.Error(w, "only the signature is allowed", http.StatusBadRequest)
			return
		}
		s.store(w, r)
	}))
	t.Cleanup(store.Close)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serveHub(w, r, store.URL) }))
	t.Cleanup(hub.Close)
	s.Hub = Hub{Endpoint: hub.URL + "/", Token: testToken, Progress: func(string, int64, int64) {}}
	return s
}

func (s *standIn) serveFile(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(s.files[path.Base(r.URL.Path)]))
}

func (s *standIn) serveHub(w http.ResponseWriter, r *http.Request, store string) {
	dir, name := path.Split(r.URL.Path)
	refuse := func(status int, code string) {
		w.Header().Set("X-Error-Code", code)
		w.WriteHeader(status)
	}
	switch {
	case r.Header.Get("Authorization") != "Bearer "+testToken:
		refuse(http.StatusUnauthorized, "RepoNotFound")
	case strings.HasPrefix(dir, "/team/old/"):
		http.Redirect(w, r, strings.Replace(r.URL.Path, "old", "tiny", 1), http.StatusTemporaryRedirect)
	case dir == "/api/resolve-cache/":
		s.serveFile(w, r)
	case !strings.HasPrefix(dir, "/team/tiny/resolve/"):
		refuse(http.StatusNotFound, "RepoNotFound")
	case s.files[name] == "":
		refuse(http.StatusNotFound, "EntryNotFound")
	case name == tokenizerFile:
		w.Header().Set("X-Repo-Commit", testCommit)
		w.Header().Set("X-Linked-Etag", `"`+testCommit+`"`)
		http.Redirect(w, r, "/api/resolve-cache/"+name, http.StatusTemporaryRedirect)
	case path.Base(dir) != testCommit:
		refuse(http.StatusConflict, "the branch has moved since the first file")
	default:
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(s.files[name]))))
		http.Redirect(w, r, store+"/"+name+"?Signature=a%2Fb", http.StatusFound)
	}
}

// cutOff promises the whole file, and sends ten bytes of it.
func (s *standIn) cutOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(s.files[tensorsFile])))
	fmt.Fprint(w, s.files[tensorsFile][:10])
}

func TestAModelIsDownloadedOnce(t *testing.T) {
	s, dir := newStandIn(t), filepath.Join(t.TempDir(), "team", "tiny")
	var last string
	s.Progress = func(file string, done, total int64) { last = fmt.Sprint(file, " ", done, total) }
	var downloads errgroup.Group
	for range 3 {
		downloads.Go(func() error { return s.Download(t.Context(), "team/old", dir) })
	}
	must(t, downloads.Wait())
	wantVector(t, &Model{Dir: dir}, "cats", 0.6, -0.8)
	size := len(s.files[tensorsFile])
	if last != fmt.Sprint(tensorsFile, " ", size, size) || s.requests.Load() != 1 {
		t.Errorf("%d downloads, whose progress ended at %q", s.requests.Load(), last)
	}

	must(t, os.Truncate(filepath.Join(dir, tensorsFile), 20))
	must(t, s.Download(t.Context(), "team/tiny", dir))
	wantVector(t, &Model{Dir: dir}, "cats", 0.6, -0.8)
}

func TestADownloadThatIsCutOffGoesOn(t *testing.T) {
	for _, knowsRanges := range []bool{true, false} {
		s, dir := newStandIn(t), filepath.Join(t.TempDir(), "tiny")
		s.store = func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "bytes=10-" {
				s.cutOff(w, r)
				return
			}
			if !knowsRanges {
				r.Header.Del("Range")
			}
			s.serveFile(w, r)
		}
		must(t, s.Download(t.Context(), "team/tiny", dir))
		wantVector(t, &Model{Dir: dir}, "cats", 0.6, -0.8)
	}
}

func TestAFailedDownloadLeavesNoModel(t *testing.T) {
	for want, spoil := range map[string]func(s *standIn, cancel func()){
		"unexpected EOF": func(s *standIn, _ func()) { s.store = s.cutOff },
		"checksum": func(s *standIn, _ func()) {
			s.store = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, s.files[tensorsFile]+" ") }
		},
		"503": func(s *standIn, _ func()) {
			s.store = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
		},
		"canceled": func(s *standIn, cancel func()) {
			s.store = func(w http.ResponseWriter, r *http.Request) {
				cancel()
				s.cutOff(w, r)
			}
		},
		"has no model team/tiny": func(s *standIn, _ func()) { s.Token = "" },
		"no such file":           func(s *standIn, _ func()) { delete(s.files, tensorsFile) },
		"not a tokenizer":        func(s *standIn, _ func()) { s.files[tokenizerFile] = "<html>Sign in</html>" },
		"not a safetensors file": func(s *standIn, _ func()) { s.files[tensorsFile] = "PK" },
	} {
		s, parent := newStandIn(t), t.TempDir()
		ctx, cancel := context.WithCancel(t.Context())
		spoil(s, cancel)
		wantError(t, s.Download(ctx, "team/tiny", filepath.Join(parent, "tiny")), want)
		cancel()
		for _, name := range []string{"tiny", ".tiny.partial"} {
			if _, err := os.Stat(filepath.Join(parent, name)); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("%s: %s is left", want, name)
			}
		}
	}
}

func TestANameCannotLeaveTheCache(t *testing.T) {
	for text, want := range map[string]bool{
		"minishlab/potion-base-8M": true, "a/v1.5": true,
		"tiny": false, "../a": false, "a/..": false, "./a": false, "/a": false, "a/b/c": false, `a/b\c`: false, "a/b?c": false,
	} {
		if IsName(text) != want {
			t.Errorf("IsName(%q) is %t", text, !want)
		}
	}
}
