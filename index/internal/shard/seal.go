package shard

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// Seal tells whether a shard's files are still as they were written.
type Seal struct {
	Stamp    uint32 `json:"stamp"`    // of their names, sizes and times
	Checksum uint32 `json:"checksum"` // of their content
}

// NewSeal seals the shard in dir.
func NewSeal(dir string) (seal Seal, err error) {
	if seal.Stamp, err = sum(dir, writeStamp); err == nil {
		seal.Checksum, err = sum(dir, writeContent)
	}
	return seal, err
}

// Check reports whether the shard in dir is intact. It reads the files only if their
// stamp has changed, as it does in a copied project, and then returns a new seal.
func (s Seal) Check(dir string) (Seal, bool) {
	if stamp, err := sum(dir, writeStamp); err == nil && stamp == s.Stamp {
		return s, true
	}
	now, err := NewSeal(dir)
	return now, err == nil && now.Checksum == s.Checksum
}

func sum(dir string, write func(w io.Writer, path string) error) (uint32, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	h := crc32.NewIEEE()
	for _, e := range entries {
		if err := write(h, filepath.Join(dir, e.Name())); err != nil {
			return 0, err
		}
	}
	return h.Sum32(), nil
}

func writeStamp(w io.Writer, path string) error {
	info, err := os.Stat(path)
	if err == nil {
		_, err = fmt.Fprintln(w, info.Name(), info.Size(), info.ModTime().UnixNano())
	}
	return err
}

func writeContent(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}
