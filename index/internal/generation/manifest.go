// Package generation keeps one source's folder of the index.
//
// A generation is a manifest and the files that it names, none of which ever changes. A
// writer takes the lock, adds files, and replaces the manifest in one step. So readers need
// no lock, and a writer that dies leaves only unnamed files, which the next one sweeps up.
package generation

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/index/internal/disk"
	"github.com/agt/agt/index/internal/shard"
)

// Format is the version of everything stored, including how text is chunked and analysed.
// An index of another format is rebuilt.
const Format = 6

const manifestFile = "manifest.json"

// Manifest describes a generation.
type Manifest struct {
	Format    int     `json:"format"`
	Chunking  string  `json:"chunking"`           // the settings that shaped the shards
	Selection string  `json:"selection"`          // the settings that chose the files
	Revision  string  `json:"revision,omitempty"` // the commit of a git source
	Files     string  `json:"files"`              // the file that lists the source's files
	FilesSum  uint32  `json:"files_sum"`
	Shards    []Shard `json:"shards"`
	Problem   string  `json:"problem,omitempty"` // why the last sync failed

	Extracts   bool `json:"extracts,omitempty"`   // whether documents such as PDFs were read
	Unfinished bool `json:"unfinished,omitempty"` // whether one of them is to be tried again
}

// Shard is a shard's part in a generation. Its size counts live documents only.
type Shard struct {
	Name string `json:"name"`
	shard.Seal
	shard.Size
	Docs  int    `json:"docs"` // dead ones included
	Dead  []int  `json:"dead,omitempty"`
	Cache string `json:"cache,omitempty"` // the vector cache that RowsFile points into
}

// RowsFile names the file that holds each chunk's row in the vector cache.
func (s Shard) RowsFile() string { return s.Name + "." + s.Cache }

// File is what the last sync knew of one of the source's files.
type File struct {
	Path  string
	Stamp uint64
	Hash  string // of its text, or of its bytes if the text is extracted
	Skip  string // why it is not indexed, if it is not
	Shard string
	Doc   int
	Size  shard.Size
}

// Dir is a source's folder.
type Dir string

// Path returns the path of something in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// NewName returns a name that no generation has used.
func NewName(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:16]) }

// ErrFormat means that another version of agt wrote the index.
var ErrFormat = errors.New("another version of agt wrote it")

// Read returns the current manifest. The error is fs.ErrNotExist if there is none.
func (d Dir) Read() (Manifest, error) {
	data, err := os.ReadFile(d.Path(manifestFile))
	if err != nil {
		return Manifest{}, err
	}
	return parse(data)
}

func parse(data []byte) (Manifest, error) {
	var m Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return Manifest{}, fmt.Errorf("%s: %w", manifestFile, err)
	}
	if m.Format != Format {
		return Manifest{}, ErrFormat
	}
	return m, nil
}

// Commit makes m the current generation.
func (d Dir) Commit(m Manifest) error {
	m.Format = Format
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return disk.Replace(d.Path(manifestFile), data)
}

// SyncedAt returns when the source was last found up to date, or zero. It is the manifest's
// modification time, so that a sync that changes nothing writes nothing.
func (d Dir) SyncedAt() time.Time {
	info, err := os.Stat(d.Path(manifestFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}

// SetSyncedAt sets what SyncedAt returns.
func (d Dir) SetSyncedAt(t time.Time) error { return os.Chtimes(d.Path(manifestFile), t, t) }

// Sweep removes everything that the current manifest does not name. It needs the lock.
func (d Dir) Sweep() {
	m, err := d.Read()
	if _, failed := errors.AsType[*os.PathError](err); failed && !errors.Is(err, os.ErrNotExist) {
		return // what is in use is not known
	}
	keep := []string{manifestFile, m.Files}
	for _, s := range m.Shards {
		keep = append(keep, s.Name, s.RowsFile())
	}
	disk.Prune(string(d), func(name string) bool { return slices.Contains(keep, name) })
}

// Remove deletes the folder, manifest first. It needs the lock.
func (d Dir) Remove() error {
	if err := os.Remove(d.Path(manifestFile)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_ = os.RemoveAll(string(d)) // what a reader still holds on Windows goes next time
	return nil
}

// Lock makes the folder and becomes its one writer, until unlock or the end of the process.
// It calls waiting if another writer has to be waited for.
func (d Dir) Lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	const patience = 30 * time.Minute
	if err := os.MkdirAll(filepath.Dir(string(d)), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(string(d) + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if _, err = lock.TryLockContext(bounded, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("another sync holds %s; let it finish, or stop it: %w", lock.Path(), err)
		}
	}
	if err == nil {
		err = os.MkdirAll(string(d), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

// ReadFiles returns the files of a generation.
func (d Dir) ReadFiles(m Manifest) ([]File, error) {
	data, err := os.ReadFile(d.Path(m.Files))
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data) != m.FilesSum {
		return nil, fmt.Errorf("%s fails its checksum", m.Files)
	}
	var files []File
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&files)
	return files, err
}

// WriteFiles stores files as those of m, and brings its shards into line with them: a
// document that no file names is dead, and a shard with no live document is dropped.
func (d Dir) WriteFiles(m *Manifest, files []File) error {
	m.Shards = tally(m.Shards, files)
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(files); err != nil {
		return err
	}
	m.Files, m.FilesSum = NewName("files"), crc32.ChecksumIEEE(buf.Bytes())
	return disk.Replace(d.Path(m.Files), buf.Bytes())
}

// tally returns the shards that hold any of files, with their sizes and dead documents.
func tally(shards []Shard, files []File) []Shard {
	type tally struct {
		size shard.Size
		live []bool
	}
	tallies := make(map[string]*tally, len(shards))
	for _, s := range shards {
		tallies[s.Name] = &tally{live: make([]bool, s.Docs)}
	}
	for _, f := range files {
		if t := tallies[f.Shard]; t != nil {
			t.live[f.Doc] = true
			t.size.Add(f.Size)
		}
	}
	var used []Shard
	for _, s := range shards {
		s.Size, s.Dead = tallies[s.Name].size, nil
		for doc, live := range tallies[s.Name].live {
			if !live {
				s.Dead = append(s.Dead, doc)
			}
		}
		if len(s.Dead) < s.Docs {
			used = append(used, s)
		}
	}
	return used
}
