package index

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"sync"
	"time"

	"github.com/agt/agt/index/internal/connector"
)

// Scanner lists the documents of a source that is neither a folder nor a repository.
type Scanner interface {
	// Scan calls visit with every item that the source now has, one call at a time, and
	// stops at its first error. A document that Scan does not list leaves the index,
	// unless Scan fails: then the index stays as it was.
	Scan(ctx context.Context, visit func(Item) error) error
}

// Item is a document that a [Scanner] lists.
type Item struct {
	// SourceID is unique within the source. The source's globs are matched against it.
	SourceID string
	// Title and SourceURL are optional.
	Title, SourceURL string
	UpdatedAt        time.Time
	// Size is the length of the content in bytes.
	Size int64
	// Version changes whenever the content does. An item is read only if its version is
	// new, or empty.
	Version string
	// Read returns the content. Several items may be read at once, also after Scan has
	// returned. After [fs.ErrNotExist] the item counts as deleted, and after
	// [fs.ErrPermission] it is skipped. Any other error fails the source's sync.
	Read func(ctx context.Context) ([]byte, error)
}

// readAhead is how many items are read at once, since each may wait on a network.
const readAhead = 8

// scan visits the items of a source that has a Scanner.
func (u *update) scan(ctx context.Context) error {
	u.opts.Progress(Progress{Source: u.source.Name, Stage: "fetching"})
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer cancel()

	var queue []connector.Entry
	visitUntil := func(left int) error {
		for ; len(queue) > left; queue = queue[1:] {
			if err := u.visitScanned(ctx, queue[0]); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	filter := u.source.filter()
	listed := map[string]bool{}
	err := u.source.Scanner.Scan(ctx, func(item Item) error {
		if listed[item.SourceID] {
			return fmt.Errorf("two items have the source_id %.200q", item.SourceID)
		}
		listed[item.SourceID] = true
		entry, selected := filter.Admit(item.entry(ctx), item.Size)
		switch {
		case !selected:
			return ctx.Err()
		case !u.expectsToRead(entry):
			return u.visitScanned(ctx, entry)
		}
		reading.Go(func() { _, _ = entry.Read() }) // The visit gets the same result.
		queue = append(queue, entry)
		return visitUntil(readAhead - 1)
	})
	if err != nil {
		return err
	}
	return visitUntil(0)
}

// expectsToRead reports whether visit is likely to read an entry. Only speed depends on it.
func (u *update) expectsToRead(e connector.Entry) bool {
	old := u.known[e.Path]
	return e.Skip == "" && (old == nil || e.Stamp == 0 || e.Stamp != old.Stamp || old.Skip == "" && !u.intact[old.Shard])
}

// visitScanned is visit, but a read that fails for a passing reason fails the sync.
// To skip the item instead would take it out of the index.
func (u *update) visitScanned(ctx context.Context, e connector.Entry) error {
	var failure error
	read := e.Read
	e.Read = func() ([]byte, error) {
		data, err := read()
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			failure = err
		}
		return data, err
	}
	if err := u.visit(ctx, e); err != nil {
		return err
	}
	return failure
}

func (item Item) entry(ctx context.Context) connector.Entry {
	entry := connector.Entry{
		Path: item.SourceID, Title: item.Title, URL: item.SourceURL, ModTime: item.UpdatedAt,
		Label: fmt.Sprintf("%q %q %q", item.Title, item.SourceURL, item.Version),
		Read:  sync.OnceValues(func() ([]byte, error) { return item.Read(ctx) }),
	}
	if item.Version != "" {
		hash := fnv.New64a()
		hash.Write([]byte(entry.Label))
		entry.Stamp = hash.Sum64()
	}
	return entry
}
