// Package kept stores what tools delete or overwrite, so that it can be put
// back. Each content is stored once, in a plain file named by its SHA-256.
package kept

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/atomicfile"
)

const folder = "kept"

// ID names a content.
type ID string

// IDOf returns the name that data has in a store.
func IDOf(data []byte) ID {
	sum := sha256.Sum256(data)
	return ID(hex.EncodeToString(sum[:]))
}

// IDFrom is IDOf for all that r has.
func IDFrom(r io.Reader) (ID, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return ID(hex.EncodeToString(hash.Sum(nil))), err
}

// Path returns the content's file, relative to the project root.
func (id ID) Path() string { return ".ctx/data/" + folder + "/" + string(id) }

// Entry is a file, folder or symlink as it was.
type Entry struct {
	// Path is relative to the project root.
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Content is set for a file, and Target for a symlink.
	Content ID     `json:"content,omitempty"`
	Target  string `json:"target,omitempty"`
}

// Store is one project's store. Any number of processes may use it at once.
type Store struct {
	Project layering.Project
}

// Put stores data, and returns once it is on the disk.
func (s Store) Put(data []byte) (ID, error) {
	dir, err := s.Project.EnsureDataDir()
	if err != nil {
		return "", err
	}
	id := IDOf(data)
	file := filepath.Join(dir, folder, string(id))
	// The bytes are compared, so that a copy which someone has changed is mended.
	if stored, err := os.ReadFile(file); err == nil && bytes.Equal(stored, data) {
		return id, os.Chtimes(file, time.Time{}, time.Now()) // Sweep goes by this time.
	}
	return id, atomicfile.Write(file, data, 0o600)
}

// PutList stores entries as JSON. Their contents must be in the store already.
func (s Store) PutList(entries []Entry) (ID, error) {
	data, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return "", err
	}
	return s.Put(append(data, '\n'))
}

func (s Store) dir() string { return filepath.Join(s.Project.DataDir(), folder) }

// PutFrom is Put for many or large contents. It holds none in memory, and does
// not wait for the disk. The data folder must exist.
func (s Store) PutFrom(r io.ReadSeeker) (ID, error) {
	id, err := IDFrom(r)
	if err != nil {
		return "", err
	}
	size, _ := r.Seek(0, io.SeekCurrent) // The next Seek reports a failure.
	if info, err := os.Stat(filepath.Join(s.dir(), string(id))); err == nil && info.Size() == size {
		return id, nil
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return "", err
	}
	temp, err := os.CreateTemp(s.dir(), "unfinished-")
	if err != nil {
		return "", err
	}
	// The name comes from this second reading, since a file can change after the first.
	id, err = IDFrom(io.TeeReader(r, temp))
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), filepath.Join(s.dir(), string(id)))
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return "", err
	}
	return id, nil
}

// Get returns a content, and fails if its copy is missing or damaged.
func (s Store) Get(id ID) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(s.dir(), string(id)))
	if err == nil && IDOf(data) != id {
		return nil, fmt.Errorf("%s is damaged", id.Path())
	}
	return data, err
}

// Sweep deletes the contents that were stored before a time, but for those that are needed.
func (s Store) Sweep(before time.Time, needed map[ID]bool) error {
	entries, err := os.ReadDir(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || needed[ID(entry.Name())] || !info.ModTime().Before(before) {
			continue
		}
		if err := os.Remove(filepath.Join(s.dir(), entry.Name())); err != nil {
			return err
		}
	}
	return err
}
