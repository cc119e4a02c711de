// Package disk holds the file plumbing that the parts of the index share: durable
// writes, and arrays read in place from mapped files.
package disk

import (
	"errors"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/blevesearch/mmap-go"

	"github.com/agt/agt/layering/atomicfile"
)

// WriteAt writes into a file, creating it if need be, and flushes it to storage.
func WriteAt(path string, offset int64, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return errors.Join(err, f.Sync(), f.Close())
}

// Replace swaps in a file's new content in one step. The files beside it are
// made durable first, because the new content may name them.
func Replace(path string, data []byte) error {
	SyncDir(filepath.Dir(path))
	return atomicfile.Write(path, data, 0o600)
}

// SyncDir flushes a folder's entries, on the systems that can.
func SyncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// Prune removes the entries of dir that keep rejects. What cannot be removed now, such
// as a mapped file on Windows, is left for the next time.
func Prune(dir string, keep func(name string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !keep(e.Name()) {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}

// Map maps a file, which must not be empty, for reading.
func Map(path string) (mmap.MMap, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return mmap.Map(f, mmap.RDONLY, 0)
}

// Array views aligned bytes as values of T, which must hold no pointers.
func Array[T any](b []byte) []T {
	var v T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(v)))
}

// Bytes is the inverse of Array.
func Bytes[T any](values []T) []byte {
	var v T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(v)))
}
