package model2vec

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/resources"
)

const (
	defaultEndpoint = "https://huggingface.co"
	// maxSilence is how long a download may go without receiving a byte.
	maxSilence   = time.Minute
	maxFileBytes = 4 << 30
	attempts     = 3
)

// Hub is Hugging Face's store of models, or a mirror of it.
type Hub struct {
	// Endpoint and Token are the values of HF_ENDPOINT and HF_TOKEN, and may be empty.
	Endpoint, Token string
	// Progress is told how many bytes of a file have arrived. total is 0 if it is not known.
	Progress func(file string, done, total int64)
}

// IsName reports whether text has the form of a model's name on the hub, OWNER/MODEL.
func IsName(text string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	isPart := func(part string) bool { return part != "" && part[0] != '.' && strings.Trim(part, allowed) == "" }
	owner, model, _ := strings.Cut(text, "/")
	return isPart(owner) && isPart(model)
}

// Download puts the named model in the folder dir, unless a working one is there.
// The folder appears only once the model is whole and has been seen to load.
func (h Hub) Download(ctx context.Context, name, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	// No model's name begins with a dot.
	hidden := filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir))
	lock := flock.New(hidden + ".lock")
	defer lock.Close()
	waiting, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another download of %s: %w", name, err)
	}
	if _, err := (&Model{Dir: dir}).Embed(ctx, nil); err == nil {
		return nil
	}

	partial := hidden + ".partial"
	defer os.RemoveAll(partial)
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.Mkdir(partial, 0o700); err != nil {
		return err
	}
	d := &download{Hub: h, name: name, revision: "main"}
	d.Endpoint = strings.TrimRight(cmp.Or(h.Endpoint, defaultEndpoint), "/")
	// The tokenizer comes first, so that a model which agt cannot run is refused before its large file.
	if err := d.fetch(ctx, tokenizerFile, partial); err != nil {
		return err
	}
	tokenizer, err := loadTokenizer(filepath.Join(partial, tokenizerFile), "", "")
	if err != nil {
		return d.unusable(tokenizerFile, err)
	}
	if err := d.fetch(ctx, tensorsFile, partial); err != nil {
		return err
	}
	if err := checkTensors(filepath.Join(partial, tensorsFile), tokenizer.Size); err != nil {
		return d.unusable(tensorsFile, err)
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func checkTensors(name string, tokens int) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = readTensors(file, tokens)
	return err
}

// download fetches the files of one model.
type download struct {
	Hub
	name string
	// revision becomes the commit of the first answer, so that both files are of one version.
	revision string
	// sum is the SHA-256 of the current file in hex, if the hub has told it.
	sum string
}

func (d *download) unusable(file string, why error) error {
	return unusable(file+" of "+d.name, why)
}

// fetch writes one file into dir. If the connection breaks, it goes on from where it was.
func (d *download) fetch(ctx context.Context, name, dir string) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	d.sum = ""
	for range attempts {
		err = d.fetchRest(ctx, name, file)
		if err == nil {
			err = d.verify(file)
			break
		}
		if _, final := errors.AsType[*resources.Error](err); final || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // Leave out the URL, which may hold a signature that grants access.
	}
	if err != nil {
		return resources.CodeUnavailable.Errorf("cannot download %s of %s from %s: %v", name, d.name, resources.Mask(d.Endpoint), err).
			WithHint("try again, or set HF_ENDPOINT to a mirror")
	}
	return errors.Join(file.Sync(), file.Close())
}

// fetchRest appends what file still lacks.
func (d *download) fetchRest(ctx context.Context, name string, file *os.File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("nothing arrived for %s", maxSilence)) })
	defer silence.Stop()

	done, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	response, err := d.request(ctx, name, done)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK:
		done = 0
	default:
		return d.refusal(name, response)
	}
	if _, err := file.Seek(done, io.SeekStart); err != nil {
		return err
	}
	var total int64
	if response.ContentLength > 0 {
		total = done + response.ContentLength
	}
	for max(done, total) <= maxFileBytes {
		d.Progress(name, done, total)
		n, err := io.CopyN(file, response.Body, 64<<10)
		done += n
		silence.Reset(maxSilence)
		if errors.Is(err, io.EOF) {
			d.Progress(name, done, total)
			return file.Truncate(done)
		}
		if err != nil {
			return err
		}
	}
	return resources.CodeTooLarge.Errorf("%s of %s is larger than %d GiB, so it is no Model2Vec model", name, d.name, maxFileBytes>>30)
}

func (d *download) request(ctx context.Context, name string, from int64) (*http.Response, error) {
	address := d.Endpoint + "/" + d.name + "/resolve/" + url.PathEscape(d.revision) + "/" + name
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "agt")
	// A compressed answer would have another length, and other offsets.
	request.Header.Set("Accept-Encoding", "identity")
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	if d.Token != "" {
		request.Header.Set("Authorization", "Bearer "+d.Token)
	}
	// The hub redirects within itself for a small file or a renamed model, and to other hosts for a large file.
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		d.note(next.Response.Header)
		if next.URL.Host != request.URL.Host || next.URL.Scheme != request.URL.Scheme {
			next.Header.Del("Authorization")
		}
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err == nil {
		d.note(response.Header)
	}
	return response, err
}

// note records the commit and checksum in the hub's headers. It must also see
// redirects, since the host that then serves the file does not repeat them.
func (d *download) note(header http.Header) {
	d.revision = cmp.Or(header.Get("X-Repo-Commit"), d.revision)
	// Only a large file's tag is a SHA-256. A small file's is its git id, which is shorter.
	tag := strings.Trim(strings.TrimPrefix(header.Get("X-Linked-Etag"), "W/"), `"`)
	if len(tag) == hex.EncodedLen(sha256.Size) {
		d.sum = tag
	}
}

func (d *download) verify(file *os.File) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, maxFileBytes)); err != nil {
		return err
	}
	if d.sum != "" && !strings.EqualFold(d.sum, hex.EncodeToString(hash.Sum(nil))) {
		return errors.New("what arrived does not have the checksum that the hub gave")
	}
	return nil
}

// refusal explains an answer without the file. It is a [resources.Error] unless another try may help.
func (d *download) refusal(name string, response *http.Response) error {
	switch status := response.StatusCode; {
	case response.Header.Get("X-Error-Code") == "EntryNotFound":
		return d.unusable(name, errors.New("there is no such file"))
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound:
		// The hub gives 401 for a model that does not exist, so as not to reveal private ones.
		return resources.CodeNotFound.Errorf("%s has no model %s, or none that you may read (%d)", resources.Mask(d.Endpoint), d.name, status).
			WithHint("check model under [embedding]; a private or gated one needs HF_TOKEN")
	}
	return fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}
