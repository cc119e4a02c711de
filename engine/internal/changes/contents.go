package changes

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/kept"
	"github.com/agt/agt/engine/internal/safegit"
	"github.com/agt/agt/layering/gitdir"
)

const (
	// maxFileBytes bounds the copy of one file, and maxScanBytes all those of one scan.
	maxFileBytes = 256 << 20
	maxScanBytes = 2 << 30
)

// contents makes sure that a file's bytes can be had again after it has changed.
// It copies only those that git does not hold exactly as they are.
type contents struct {
	host Host
	// indexed is when git's index was written.
	indexed time.Time
	// verbatim says that git converts no file here, so that a clean file is the same as its blob.
	verbatim bool
	// earlier holds the findings of the last process, and found those of this one.
	earlier findings
	mu      sync.Mutex
	found   map[stamp]kept.ID
	// read counts the files that had to be read. copied counts the bytes of those that git does not hold.
	read, copied atomic.Int64
	failed       sync.Once
}

// findings spare the next process the reading of files that have not changed.
type findings struct {
	// Copies has every file that git did not hold. The id is empty if there is no copy.
	Copies map[stamp]kept.ID
	// Checked is a time. Every other file that last changed before it was the same as its blob.
	Checked int64
}

func (h Host) findingsFile(root string) string {
	return filepath.Join(h.dir(), findingsPrefix+digest.Of(root))
}

const findingsPrefix = "findings-"

// openContents returns the contents of the files below root, and what git's index says of them.
func (h Host) openContents(ctx context.Context, root string) (*contents, index) {
	c := &contents{host: h, found: map[stamp]kept.ID{}}
	if err := readGob(h.findingsFile(root), &c.earlier); err != nil {
		c.earlier = findings{}
	}
	repo := gitdir.Find(root)
	tracked, written := readIndex(repo)
	if len(tracked.entries) == 0 {
		return c, index{}
	}
	g, err := safegit.Open(ctx, repo.Top, h.Environ)
	if err != nil {
		return c, index{} // Without git, nothing could be had from it.
	}
	c.indexed = written
	c.verbatim = !tracked.hasAttributes() && !g.MayConvert()
	if below, _ := filepath.Rel(repo.Top, root); below != "." {
		tracked = tracked.below(filepath.ToSlash(below))
	}
	return c, tracked
}

// saveFindings keeps what the first scan, which began at this time, has found.
func (c *contents) saveFindings(root string, began time.Time) {
	if c.read.Load() > 0 {
		// They only save time, so a failure does no harm.
		_ = writeGob(c.host.findingsFile(root), findings{Copies: c.found, Checked: began.Add(-coarsestTick).UnixNano()})
	}
	c.found = nil
}

// of returns the state of the regular file with this name. was is its state at the last scan.
func (c *contents) of(in *place, name string, now status, was state) state {
	s := state{Kind: regular, Mode: now.mode, Size: now.stamp.Size}
	id, differed := c.earlier.Copies[now.stamp]
	entry, tracked := in.tracked.file(name)
	if tracked && !differed && c.isAsInGit(entry, now.stamp) {
		s.Held = inGit
		s.Ref = entry.blob()
		return s
	}
	if id == "" && s.Size <= maxFileBytes {
		c.read.Add(1)
		path := filepath.Join(in.abs, name)
		blob := ""
		if was.Held == inGit && was.Size == s.Size {
			blob = was.Ref
		} else if tracked {
			blob = entry.blob()
		}
		if blob != "" && isBlob(path, s.Size, blob) {
			s.Held = inGit
			s.Ref = blob
			return s
		}
		id = c.copy(path, s.Size)
	}
	c.note(now.stamp.settledBy(in.began), id)
	if id == "" {
		s.Ref = versionOf(now.stamp)
		return s
	}
	s.Held = inStore
	s.Ref = string(id)
	return s
}

// versionOf tells apart the versions of a file that is not copied.
func versionOf(s stamp) string { return strconv.FormatInt(s.Written, 10) }

func (c *contents) isAsInGit(entry indexEntry, s stamp) bool {
	// Git may have missed a write that came in the same tick of the clock as its own write of the index.
	return entry.describes(s) && s.Changed < c.indexed.UnixNano() && (c.verbatim || s.Changed < c.earlier.Checked)
}

func (c *contents) note(s stamp, id kept.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.found != nil && s != (stamp{}) {
		c.found[s] = id
	}
}

// copy stores a file, and returns "" if it cannot.
func (c *contents) copy(path string, size int64) kept.ID {
	if c.copied.Add(size) > maxScanBytes {
		c.warnOnce(fmt.Errorf("the files that git neither holds nor ignores are larger than %d GiB", maxScanBytes>>30))
		return ""
	}
	f, err := openFile(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	id, err := c.host.store().PutFrom(io.NewSectionReader(f, 0, size))
	if err != nil && !os.IsNotExist(err) {
		c.warnOnce(err)
	}
	return id
}

func (c *contents) warnOnce(err error) {
	c.failed.Do(func() { c.host.Warn("undo will lack copies of some files: " + err.Error()) })
}

// isBlob reports whether a file has exactly the bytes of the blob with this id.
func isBlob(path string, size int64, id string) bool {
	f, err := openFile(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := sha1.New()
	if len(id) == sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err = io.Copy(hash, io.LimitReader(f, size))
	return err == nil && string(hash.Sum(nil)) == id
}
