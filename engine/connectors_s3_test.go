package engine_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

func bucketConfig(endpoint, bucket string) map[string]string {
	return map[string]string{configFile: fmt.Sprintf("[connectors.s3.test]\nbucket = %q\nprefix = 'team docs'\nendpoint_url = %q\n", bucket, endpoint)}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>It was %s</Message></Error>", code, apiKey)
}

func bucketBackend(t *testing.T) backend {
	return newBucketBackend(t, func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Query().Has("continuation-token") {
			refuse(w, http.StatusBadRequest, "ExpiredToken")
			return true
		}
		return false
	})
}

// newBucketBackend imitates S3, with pages of two objects. While it fails, fault may answer
// in its place. A real server checks the signatures, in the interop test.
func newBucketBackend(t *testing.T, fault func(http.ResponseWriter, *http.Request) (answered bool)) backend {
	var r remote
	address, b := r.serve(t, func(w http.ResponseWriter, request *http.Request) {
		query := request.URL.Query()
		id, isObject := strings.CutPrefix(request.URL.Path, "/docs/team docs/")
		switch {
		case r.failing && fault(w, request):
		case !strings.Contains(request.Header.Get("Authorization"), "Credential=reader/"):
			refuse(w, http.StatusForbidden, "AccessDenied")
		case isObject:
			r.reads++
			fmt.Fprint(w, r.docs[id])
		case request.URL.Path != "/docs" || query.Get("prefix") != "team docs/" || query.Get("list-type") != "2":
			refuse(w, http.StatusNotFound, "NoSuchBucket")
		default:
			r.listObjects(w, query.Get("continuation-token"))
		}
	})
	b.files = bucketConfig(address, "docs")
	b.environ = []string{"AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=" + apiKey}
	return b
}

func (r *remote) listObjects(w http.ResponseWriter, token string) {
	after, _ := url.QueryUnescape(token)
	ids, more := r.pageAfter(after)
	fmt.Fprintf(w, `<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><IsTruncated>%t</IsTruncated>`, more)
	if more {
		fmt.Fprintf(w, "<NextContinuationToken>%s</NextContinuationToken>", url.QueryEscape(ids[1]))
	}
	if token == "" {
		ids = append([]string{"", "empty folder/"}, ids...)
	}
	for _, id := range ids {
		const format = "<Contents><Key>%s</Key><ETag>&quot;%x&quot;</ETag><Size>%d</Size><LastModified>%s</LastModified></Contents>"
		fmt.Fprintf(w, format, url.QueryEscape("team docs/"+id), sha256.Sum256([]byte(r.docs[id])), len(r.docs[id]), "2025-01-31T09:30:00.000Z")
	}
	fmt.Fprint(w, "<EncodingType>url</EncodingType></ListBucketResult>")
}

func TestBucketFaultsDeleteNothing(t *testing.T) {
	say := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
	}
	for name, test := range map[string]struct {
		path   string
		answer http.HandlerFunc
		want   string
	}{
		"login page":    {"/docs", say("<html></html>"), "ListBucketResult"},
		"half a page":   {"/docs", say("<ListBucketResult><Contents>"), "unexpected EOF"},
		"no next token": {"/docs", say("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"), "does not say where"},
		"other region": {"/docs", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.Header().Set("Location", "/elsewhere")
			refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		}, `set region = "eu-west-1"`},
		"busy": {"/docs/team docs/a.md", func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
		}, "503 SlowDown"},
		"half an object": {"/docs/team docs/a.md", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "acor")
		}, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBucketBackend(t, func(w http.ResponseWriter, request *http.Request) bool {
				if request.URL.Path == test.path {
					test.answer(w, request)
				}
				return request.URL.Path == test.path
			})
			f := openSources(t, b, true)
			b.hold(documents{"a.md": "apple", "b.md": "birch"})
			f.wantSync(index.SyncOptions{}, "2 added, 0 updated, 0 removed, 0 unchanged, 0 skipped")
			b.hold(documents{"a.md": "acorn"})
			b.fail(true)
			_, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{})
			if told := fmt.Sprint(err, resources.HintOf(err)); !strings.Contains(told, test.want) || strings.Contains(told, apiKey) {
				t.Errorf("got %q, want %q and no key", told, test.want)
			}
			f.wantHits("apple birch", "a.md", "b.md")
		})
	}
}

func TestBucketObjectsThatAreLeftOut(t *testing.T) {
	busy := true
	b := newBucketBackend(t, func(w http.ResponseWriter, request *http.Request) bool {
		switch id := strings.TrimPrefix(request.URL.Path, "/docs/team docs/"); {
		case id == "archived.md":
			refuse(w, http.StatusForbidden, "InvalidObjectState")
		case id == "gone.md":
			refuse(w, http.StatusNotFound, "NoSuchKey")
		case id == "busy.md" && busy:
			busy = false
			refuse(w, http.StatusInternalServerError, "InternalError")
		default:
			return false
		}
		return true
	})
	b.files[configFile] += "include_globs = ['**/*.md']\nexclude_globs = ['drafts']\nmax_file_bytes = 5\n"
	b.hold(documents{"archived.md": "a", "gone.md": "b", "busy.md": "c", "large.md": "enormous", "other.txt": "d", "drafts/e.md": "e"})
	b.fail(true)
	openSources(t, b, true).wantSync(index.SyncOptions{}, "1 added, 0 updated, 0 removed, 0 unchanged, 2 skipped")
	if reads := b.reads(); reads != 1 {
		t.Errorf("%d objects were sent, want only busy.md", reads)
	}
}
