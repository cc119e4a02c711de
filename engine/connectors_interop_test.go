//go:build interop

package engine_test

import (
	"bytes"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"

	"github.com/agt/agt/index"
	"github.com/agt/agt/resources"
)

// seaweed is the address of a SeaweedFS server's S3 API.
type seaweed string

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// startSeaweed starts a server on loopback, with its telemetry off.
func startSeaweed(t *testing.T) seaweed {
	weed, err := exec.LookPath("weed")
	if err != nil {
		t.Skip("needs SeaweedFS's weed on PATH")
	}
	dir := t.TempDir()
	fixture{t: t, dir: dir}.write("s3.json", `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "List", "Write"],
		"credentials": [{"accessKey": "tester", "secretKey": "`+apiKey+`"}]}]}`)
	port := freePort(t)
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=16", "-volume.max=100", "-volume.minFreeSpace=0", "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.port=" + port, "-s3.port.iceberg=0", "-s3.config=s3.json", "-s3.localSocket=" + filepath.Join(dir, "s3.sock"),
	}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		args = append(args, "-"+flag+"="+freePort(t))
	}
	var log bytes.Buffer
	cmd := exec.Command(weed, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("the end of weed's log:\n%s", log.Bytes()[max(0, log.Len()-3000):])
		}
	})
	s := seaweed("http://127.0.0.1:" + port)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		_ = s.send(http.MethodPut, "ready", "") // It may exist by now.
		err := s.send(http.MethodPut, "ready/probe", "ready")
		if err == nil {
			return s
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func (s seaweed) send(method, path, body string) error {
	escaped := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(path))
	request, err := http.NewRequest(method, string(s)+"/"+escaped, strings.NewReader(body))
	if err != nil {
		return err
	}
	signer := sigv4.New(func(o *v4.SignerOptions) { o.DisableDoublePathEscape, o.AddPayloadHashHeader = true, true })
	key := credentials.Credentials{AccessKeyID: "tester", SecretAccessKey: apiKey}
	if err := signer.SignRequest(&sigv4.SignRequestInput{Request: request, Credentials: key, Service: "s3", Region: "us-east-1"}); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %q: %s", method, path, response.Status)
	}
	return nil
}

// backend makes a bucket. agt reaches it through a proxy, which counts the reads, and
// while it fails lets only the first page of a listing through.
func (s seaweed) backend(t *testing.T, bucket string) backend {
	must(t, s.send(http.MethodPut, bucket, ""))
	must(t, s.send(http.MethodPut, bucket+"/team docs-old/outside.md", "apple"))
	target, err := url.Parse(string(s))
	must(t, err)
	var failing atomic.Bool
	var reads atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		isObject := request.URL.RawQuery == ""
		if isObject {
			reads.Add(1)
		}
		if failing.Load() && (isObject || request.URL.Query().Has("continuation-token")) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, request)
	}))
	t.Cleanup(proxy.Close)
	var held documents
	return backend{
		files:   bucketConfig(proxy.URL, bucket),
		environ: []string{"AWS_ACCESS_KEY_ID=tester", "AWS_SECRET_ACCESS_KEY=" + apiKey},
		fail:    failing.Store,
		reads:   func() int { return int(reads.Swap(0)) },
		hold: func(docs documents) {
			for id := range held {
				if docs[id] == "" {
					must(t, s.send(http.MethodDelete, bucket+"/team docs/"+id, ""))
				}
			}
			for id, text := range docs {
				if held[id] != text {
					must(t, s.send(http.MethodPut, bucket+"/team docs/"+id, text))
				}
			}
			held = maps.Clone(docs)
		},
	}
}

func TestS3Interop(t *testing.T) {
	server := startSeaweed(t)

	t.Run("contract", func(t *testing.T) { testConnector(t, server.backend(t, "contract")) })

	t.Run("pages", func(t *testing.T) {
		b, docs := server.backend(t, "pages"), documents{}
		for i := range 1100 {
			docs[fmt.Sprintf("a+b c/%04d.md", i)] = fmt.Sprint("note", i)
		}
		b.hold(docs)
		f := openSources(t, b, true)
		f.wantSync(index.SyncOptions{}, "1100 added, 0 updated, 0 removed, 0 unchanged, 0 skipped")
		delete(docs, "a+b c/1050.md")
		b.hold(docs)
		b.fail(true)
		if _, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{}); resources.CodeOf(err) != resources.CodeUnavailable {
			t.Errorf("without its second page, sync gave %v", err)
		}
		b.fail(false)
		f.wantSync(index.SyncOptions{}, "0 added, 0 updated, 1 removed, 1099 unchanged, 0 skipped")
		if reads := b.reads(); reads != 1100 {
			t.Errorf("%d reads for 1100 objects", reads)
		}
	})

	t.Run("odd keys", func(t *testing.T) {
		b, docs := server.backend(t, "odd"), documents{}
		for _, id := range []string{"a?b=c", "100%", "%2F", "<&>\"'", "(x)*!~@$,:[]{}^`|", " lead and trail ", "e\u0301", "é", "🙂", "tab\tnew\nline", "..x/.y"} {
			docs[id] = "text of " + id
		}
		b.hold(docs)
		f := openSources(t, b, true)
		f.wantSync(index.SyncOptions{}, "11 added, 0 updated, 0 removed, 0 unchanged, 0 skipped")
		for id, text := range docs {
			if doc, err := f.Knowledge().Get(t.Context(), id, nil); doc.Body != text {
				t.Errorf("%q has the text %q: %v", id, doc.Body, err)
			}
		}
	})

	t.Run("credentials", func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "credentials")
		must(t, os.WriteFile(file, []byte("[work]\naws_access_key_id = tester\naws_secret_access_key = "+apiKey), 0o600))
		for _, test := range []struct{ bucket, environ, want string }{
			{"ready", "AWS_PROFILE=work AWS_REGION=eu-west-1 AWS_SHARED_CREDENTIALS_FILE=" + file, "<nil>"},
			{"ready", "AWS_ACCESS_KEY_ID=tester AWS_SECRET_ACCESS_KEY=wrong", "403 SignatureDoesNotMatch"},
			{"ready", "AWS_ACCESS_KEY_ID=nobody AWS_SECRET_ACCESS_KEY=wrong", "403 InvalidAccessKeyId"},
			{"ready", "", "no credentials were found"},
			{"missing", "AWS_ACCESS_KEY_ID=tester AWS_SECRET_ACCESS_KEY=" + apiKey, "404 NoSuchBucket"},
		} {
			f := openSources(t, backend{files: bucketConfig(string(server), test.bucket), environ: strings.Fields(test.environ)}, true)
			_, err := f.Knowledge().Sync(t.Context(), index.SyncOptions{})
			if told := fmt.Sprint(err, resources.HintOf(err)); !strings.Contains(told, test.want) {
				t.Errorf("with %q: got %q, want %q", test.environ, told, test.want)
			}
		}
	})
}
