package index_test

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/index"
)

// pages reads .pages files, in which a NUL byte begins each page.
type pages struct {
	asked []string
	down  bool
}

func (*pages) MaxBytes(name string) int64 {
	if path.Ext(name) == ".pages" {
		return 3 << 20
	}
	return 0
}

func (x *pages) Extract(_ context.Context, name string, data []byte) (index.Extraction, error) {
	x.asked = append(x.asked, name)
	switch {
	case x.down:
		return index.Extraction{}, errors.New("no process can be started")
	case string(data) == "locked":
		return index.Extraction{Skip: "encrypted"}, nil
	}
	var text string
	for i, page := range strings.Split(string(data), "\x00")[1:] {
		text += "[page " + string(rune('1'+i)) + "]\n" + strings.TrimSpace(page) + "\n\n"
	}
	return index.Extraction{Text: text}, nil
}

func withPages(t *testing.T, content files) (*project, *pages) {
	p, x := newProject(t, content), &pages{}
	p.cfg.Sources[0].Extractor = x
	return p, x
}

func TestResultsInDocumentsHaveALocation(t *testing.T) {
	p, _ := withPages(t, files{
		"a.pages":     "\x00# Birds\nheron\x00\x00otter",
		"plain.pages": "[page 1]\nbadger",
	})
	p.wantSync(counts{2, 0, 0, 0, 0})
	// A second sync rewrites the small shard, which must keep what it knew.
	p.write(files{"b.txt": strings.Repeat("filler ", 200)})
	p.wantSync(counts{1, 0, 0, 2, 0})
	for _, want := range []index.Result{
		{Snippet: "heron", Title: "Birds", Location: "page 1", StartLine: 1},
		{Snippet: "otter", Title: "Birds", Location: "page 3", StartLine: 8},
		{Snippet: "badger", Title: "plain.pages", StartLine: 1},
	} {
		got := p.search(index.Query{Text: want.Snippet})
		if len(got) != 1 || got[0].Title != want.Title || got[0].Location != want.Location || got[0].StartLine != want.StartLine {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestADocumentIsExtractedOncePerContent(t *testing.T) {
	p, x := withPages(t, files{"a.pages": "\x00heron", "b.pages": "locked"})
	if skips := p.wantSync(counts{1, 0, 0, 0, 1}).Skips; skips[0].Reason != "encrypted" {
		t.Errorf("skips = %v", skips)
	}
	for _, name := range x.asked {
		must(t, os.Chtimes(p.path(name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	p.wantSync(counts{0, 0, 0, 1, 1})
	p.write(files{"b.pages": "\x00otter"})
	p.wantSync(counts{1, 0, 0, 1, 0})
	if want := []string{"a.pages", "b.pages", "b.pages"}; !slices.Equal(x.asked, want) {
		t.Errorf("extracted %v, want %v", x.asked, want)
	}
}

func TestADocumentIsTriedAgainAfterTheExtractorFailed(t *testing.T) {
	p, x := withPages(t, files{"a.pages": "\x00heron", "b.txt": "otter"})
	x.down = true
	p.wantSync(counts{1, 0, 0, 0, 1})
	x.down = false
	p.wantSync(counts{1, 0, 0, 1, 0})
	p.wantFound("heron", "a.pages")
}

func TestDocumentsFollowTheirSourcesSettings(t *testing.T) {
	p, x := withPages(t, files{"a.pages": "\x00heron" + strings.Repeat(" ", 2<<20), "b.pages": "\x00otter"})
	source := &p.cfg.Sources[0]
	source.Extractor = nil
	p.wantSync(counts{0, 0, 0, 0, 2})
	source.Extractor = x
	p.wantSync(counts{2, 0, 0, 0, 0})
	source.MaxFileBytes = 100
	p.wantSync(counts{0, 0, 1, 1, 1})
	source.Extractor = nil
	p.wantSync(counts{0, 0, 1, 0, 2})
}
