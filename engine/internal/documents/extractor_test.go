package documents

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/subprocess"
	"github.com/agt/agt/index"
)

// smallRole is the real child with little memory.
func smallRole() subprocess.Role { return subprocess.Role{Flag: "--small-child", MaxHeap: 64 << 20} }

// brokenRole is a child that fails before it has seen a file.
func brokenRole() subprocess.Role { return subprocess.Role{Flag: "--broken-child", MaxHeap: maxHeap} }

func TestMain(m *testing.M) {
	RunChild()
	smallRole().Serve(serveParent)
	brokenRole().Serve(func(io.Reader, io.Writer) error { return errors.New("no luck") })
	quickRole().Serve(pretendToCompile)
	os.Exit(m.Run())
}

// newExtractor uses the machine's own cache, so that PDFium is not compiled for every run of the tests.
func newExtractor(t *testing.T) *Extractor {
	cache, _ := os.UserCacheDir()
	x := NewExtractor(cache, t.TempDir(), func(string) {})
	t.Cleanup(x.Close)
	return x
}

func extract(t *testing.T, x *Extractor, name string, data []byte) index.Extraction {
	t.Helper()
	found, err := x.Extract(t.Context(), name, data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return found
}

const drawing = "0 0 100 100 re f"

func TestPDF(t *testing.T) {
	got := extract(t, newExtractor(t), "a.pdf", pdfOf("", pdfLines(`The ^rst caf\351 is manip-`, "ulated ~", "[page 7]"), "", drawing, pdfLines("End")))
	want := index.Extraction{
		Text:    "[page 1]\nThe first café is manipulated 😀\n [page 7]\n\n[page 2]\n\n[page 3]\n\n[page 4]\nEnd\n",
		Warning: "no text on 1 of its 4 pages: if they are scanned, run it through OCR",
	}
	if got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// claiming returns a Word file whose main part says that it unpacks to size bytes.
func claiming(t *testing.T, size uint64) []byte {
	honest := zipOf(t, wordParts(strings.Repeat("<w:p><w:t>word</w:t></w:p>", 1000)))
	files, _ := zip.NewReader(bytes.NewReader(honest), int64(len(honest)))
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range files.File {
		if f.Name == "word/document.xml" {
			f.UncompressedSize64 = size
		}
		if err := archive.Copy(f); err != nil {
			t.Fatal(err)
		}
	}
	archive.Close()
	return data.Bytes()
}

func TestBadFilesAreSkippedWithAReason(t *testing.T) {
	x := newExtractor(t)
	good := zipOf(t, wordParts("<w:p><w:t>fine</w:t></w:p>"))
	key := strings.Repeat("ab", 32)
	for _, c := range []struct {
		name   string
		data   []byte
		reason string
	}{
		{"locked.pdf", pdfOf("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"+key+">/U<"+key+">>>", pdfLines("x")), "encrypted"},
		{"scan.pdf", pdfOf("", drawing), "no text, probably scanned"},
		{"cut.pdf", pdfOf("", pdfLines("x"))[:40], "damaged"},
		{"page.pdf", []byte("<h1>404</h1>"), "damaged: it is not a PDF"},
		{"lfs.pdf", []byte("version https://git-lfs.github.com/spec/v1\n"), "a Git LFS pointer"},
		{"empty.pdf", nil, "the file is empty"},
		{"~$open.docx", []byte("\x05Owner"), "the lock file"},
		{"locked.xlsx", []byte("\xd0\xcf\x11\xe0E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00"), "encrypted"},
		{"old.docx", []byte("\xd0\xcf\x11\xe0"), "in the format of Office 97-2003"},
		{"cut.docx", good[:len(good)/2], "damaged"},
		{"other.docx", zipOf(t, parts{"a": "b"}), "damaged: it is a zip file with no Office document"},
		{"word.xlsx", good, "damaged: it is not a workbook"},
		{"unclosed.docx", zipOf(t, wordParts("<w:p>")), "damaged: word/document.xml: XML syntax error"},
		{"deep.docx", zipOf(t, wordParts(strings.Repeat("<w:p>", 1000))), "damaged: word/document.xml: its elements are nested"},
		{"blank.docx", zipOf(t, wordParts("<w:p/>")), "it has no text"},
		{"huge.docx", claiming(t, 1<<30), "too large: it unpacks to more than 256 MiB"},
		{"liar.docx", claiming(t, 100), "damaged"},
		{"repeats.xlsx", zipOf(t, workbookParts("<si><t>"+strings.Repeat("x", 1<<20)+"</t></si>",
			strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 20))), "too large: its text is more than 16 MiB"},
		{"merge.ipynb", []byte("{\n<<<<<<< HEAD\n"), "damaged: it is not a notebook's JSON"},
	} {
		if got := extract(t, x, c.name, c.data); !strings.HasPrefix(got.Skip, c.reason) || got.Text != "" {
			t.Errorf("%s: got %.200q, want the reason %q", c.name, got, c.reason)
		}
	}
	first := x.child
	if got := extract(t, x, "good.docx", good); got.Text != "fine\n" || x.child != first {
		t.Errorf("after them: %+v, from the same child: %v", got, x.child == first)
	}
}

func TestLimitsEndTheChildAndNotTheExtractor(t *testing.T) {
	heavy := zipOf(t, wordParts("<w:p>"+strings.Repeat("<r/>", 2<<20)+"</w:p>"))
	for reason, limit := range map[string]func(*Extractor){
		"too slow": func(x *Extractor) { x.timeLimit = time.Millisecond },
		"too large: the memory to read it is more than 64 MiB": func(x *Extractor) { x.role = smallRole() },
	} {
		x := newExtractor(t)
		limit(x)
		if got := extract(t, x, "heavy.docx", heavy); !strings.HasPrefix(got.Skip, reason) {
			t.Errorf("got %+v, want the reason %q", got, reason)
		}
		x.timeLimit = timeLimit
		if got := extract(t, x, "a.html", []byte("<p>fine")); got.Text != "fine\n" {
			t.Errorf("after %q: %+v", reason, got)
		}
	}
}

func TestAFileIsNotBlamedForItsReader(t *testing.T) {
	x, page := newExtractor(t), []byte("<p>fine")
	x.role = brokenRole()
	if got, err := x.Extract(t.Context(), "a.html", page); err == nil || !strings.HasSuffix(err.Error(), "no luck") {
		t.Errorf("with a child that fails: %+v, %v", got, err)
	}
	x.role = childRole()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := x.Extract(cancelled, "a.html", page); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %+v, %v", got, err)
	}
	extract(t, x, "b.html", []byte("<p>other"))
	x.child.process.Stop(0)
	if got := extract(t, x, "a.html", page); got.Text != "fine\n" {
		t.Errorf("after the idle child was ended: %+v", got)
	}
}

func TestCompiledCodeIsKeptOnlyWhereNobodyElseWrites(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and Unix permissions")
	}
	project, own, linked, shared := t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	open := filepath.Join(shared, "agt", "pdfium")
	if err := errors.Join(os.Symlink(project, filepath.Join(linked, "agt")), os.MkdirAll(open, 0o700), os.Chmod(open, 0o777)); err != nil {
		t.Fatal(err)
	}
	for _, cache := range []string{"", ".cache", filepath.Join(project, ".cache"), linked, shared} {
		if got := privateCache(cache, project); got != "" {
			t.Errorf("under %q it uses %q", cache, got)
		}
	}
	if privateCache(own, project) == "" {
		t.Error("it does not use the user's own cache")
	}
}
