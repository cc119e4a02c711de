package index_test

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"testing"

	"github.com/agt/agt/index"
)

// listing is a Scanner over a fixed list.
type listing []index.Item

func (l listing) Scan(_ context.Context, visit func(index.Item) error) error {
	for _, item := range l {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func (p *project) list(items ...index.Item) {
	p.cfg.Sources = []index.Source{{Name: "script:test", Scanner: listing(items)}}
}

func textItem(id, text string) index.Item {
	read := func(context.Context) ([]byte, error) { return []byte(text), nil }
	return index.Item{SourceID: id, Version: text, Read: read}
}

func failingItem(id string, err error) index.Item {
	return index.Item{SourceID: id, Read: func(context.Context) ([]byte, error) { return nil, err }}
}

func TestScannedItemKeepsItsTitleAndAddress(t *testing.T) {
	p := newProject(t, nil)
	item := textItem("https://tracker.example//1", "the printer burns")
	item.Title, item.SourceURL = "Smoke", "https://tracker.example/1"
	p.list(item)
	p.wantSync(counts{1, 0, 0, 0, 0})
	item.Title = "Flames"
	p.list(item)
	p.wantSync(counts{0, 1, 0, 0, 0})
	// A second item has the first one's small shard written again.
	p.list(item, textItem("2", "the scanner leaks all over the floor"))
	p.wantSync(counts{1, 0, 0, 1, 0})

	p.wantFound("flames", item.SourceID)
	doc, err := p.open().Get(t.Context(), item.SourceID, nil)
	must(t, err)
	if doc.Title != "Flames" || doc.SourceURL != item.SourceURL || doc.Body != "the printer burns" {
		t.Errorf("got %+v", doc)
	}
}

func TestScannedItemIsReadOnceForEachVersion(t *testing.T) {
	p := newProject(t, nil)
	var reads atomic.Int32
	p.list(index.Item{SourceID: "a", Version: "1", Read: func(context.Context) ([]byte, error) {
		reads.Add(1)
		return []byte("apple"), nil
	}})
	p.wantSync(counts{1, 0, 0, 0, 0})
	p.wantSync(counts{0, 0, 0, 1, 0})
	if reads.Load() != 1 {
		t.Errorf("read %d times", reads.Load())
	}
}

func TestScannedItemsThatCannotBeRead(t *testing.T) {
	p := newProject(t, nil)
	p.list(textItem("a", "apple"), textItem("b", "birch"))
	p.wantSync(counts{2, 0, 0, 0, 0})

	for want, items := range map[string]listing{
		"connection lost":              {failingItem("a", errors.New("connection lost"))},
		"two items have the source_id": {textItem("b", "birch"), textItem("b", "beech")},
	} {
		p.list(items...)
		_, err := p.open().Sync(t.Context(), index.SyncOptions{})
		wantError(t, err, want)
		p.wantFound("apple", "a")
	}

	p.list(failingItem("a", fs.ErrNotExist), failingItem("b", fs.ErrPermission))
	p.wantSync(counts{0, 0, 2, 0, 1})
}
