package changes

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/agt/agt/layering/gitdir"
)

// indexEntry is a tracked file, as git last saw it. See gitformat-index(5).
type indexEntry struct {
	// path is relative to the top of the repository.
	path string
	// fields are the entry's ten numbers of four bytes, and then its blob's id.
	fields string
}

const (
	changedField = 0
	writtenField = 8
	sizeField    = 36
	blobField    = 40
)

func (e indexEntry) number(at int) uint32 {
	return binary.BigEndian.Uint32([]byte(e.fields[at : at+4]))
}

func (e indexEntry) time(at int) int64 {
	return int64(e.number(at))*int64(time.Second) + int64(e.number(at+4))
}

func (e indexEntry) blob() string { return e.fields[blobField:] }

// describes reports whether the file has stayed as it is since git saw it.
func (e indexEntry) describes(s stamp) bool {
	// On Windows git notes a file's creation in place of its last change.
	unchanged := e.time(changedField) == s.Changed || runtime.GOOS == "windows"
	return unchanged && e.time(writtenField) == s.Written && int64(e.number(sizeField)) == s.Size
}

// index is the part of git's index that lies below one folder, in order of path.
type index struct {
	entries []indexEntry
	// prefix is the length of the folder's path in each entry, with its slash.
	prefix int
}

func (x index) from(name string) []indexEntry {
	first := sort.Search(len(x.entries), func(i int) bool { return x.entries[i].path[x.prefix:] >= name })
	return x.entries[first:]
}

func (x index) file(name string) (indexEntry, bool) {
	rest := x.from(name)
	if len(rest) == 0 || rest[0].path[x.prefix:] != name {
		return indexEntry{}, false
	}
	return rest[0], true
}

func (x index) below(name string) index {
	name += "/"
	rest := x.from(name)
	end := sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].path[x.prefix:], name) })
	return index{rest[:end], x.prefix + len(name)}
}

// readIndex returns a repository's index, and when it was written. An index that cannot be
// read is empty, which costs only space: files that it does not list are copied.
func readIndex(repo gitdir.Repository) (index, time.Time) {
	file := filepath.Join(repo.GitDir, "index")
	info, err := os.Stat(file)
	if repo.Top == "" || err != nil || !info.Mode().IsRegular() {
		return index{}, time.Time{}
	}
	data, _ := os.ReadFile(file)
	text := string(data)
	// Nothing in the file says which hash the repository uses, but only one of them will parse.
	entries := parseIndex(text, sha1.Size)
	if entries == nil {
		entries = parseIndex(text, sha256.Size)
	}
	return index{entries: entries}, info.ModTime()
}

// parseIndex returns nil unless data is an index of version 2, 3 or 4, with ids of this size.
func parseIndex(data string, idSize int) []indexEntry {
	const (
		headerSize = 12
		extended   = 0x4000
		nameLength = 0xfff
	)
	if len(data) < headerSize || data[:7] != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return nil
	}
	compressed := data[7] == 4
	count := int(binary.BigEndian.Uint32([]byte(data[8:headerSize])))
	fieldsSize := blobField + idSize
	entries := make([]indexEntry, 0, min(count, len(data)/fieldsSize))
	rest := data[headerSize:]
	previous := ""
	for range count {
		if len(rest) < fieldsSize+4 {
			return nil
		}
		flags := int(rest[fieldsSize])<<8 | int(rest[fieldsSize+1])
		at := fieldsSize + 2
		if flags&extended != 0 {
			at += 2
		}
		shared := ""
		if compressed {
			dropped, size := parseOffset(rest[at:])
			if size == 0 || dropped > len(previous) {
				return nil
			}
			shared = previous[:len(previous)-dropped]
			at += size
		}
		own, _, ended := strings.Cut(rest[at:], "\x00")
		path := shared + own
		at += len(own) + 1
		if !compressed {
			at = (at + 7) &^ 7
		}
		if !ended || at > len(rest) || path == "" || path < previous || min(len(path), nameLength) != flags&nameLength {
			return nil
		}
		entries = append(entries, indexEntry{path, rest[:fieldsSize]})
		previous = path
		rest = rest[at:]
	}
	return entries
}

// parseOffset reads git's number of variable length. Its size is 0 if there is none.
func parseOffset(data string) (value, size int) {
	for i := range min(len(data), 4) {
		value = value<<7 | int(data[i]&0x7f)
		if data[i]&0x80 == 0 {
			return value, i + 1
		}
		value++
	}
	return 0, 0
}

func (x index) hasAttributes() bool {
	return slices.ContainsFunc(x.entries, func(e indexEntry) bool { return strings.HasSuffix(e.path, ".gitattributes") })
}
