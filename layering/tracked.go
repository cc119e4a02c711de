package layering

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/agt/agt/layering/gitdir"
)

// Tracked reports whether the nearest git repository tracks the file that an
// absolute path leads to, or anything in that folder. It starts no program.
func Tracked(name string) bool {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return false
	}
	for repo := gitdir.Find(name); repo.Top != ""; repo = gitdir.Find(filepath.Dir(repo.Top)) {
		if tracks(repo, name) {
			return true
		}
		// A ".git" that leads to no repository must not hide the one around it.
		if exists(filepath.Join(repo.GitDir, "HEAD")) || repo.Top == filepath.Dir(repo.Top) {
			break
		}
	}
	return false
}

// tracks looks for a path in a repository's index, which may be split over several files.
func tracks(repo gitdir.Repository, name string) bool {
	fromTop := filepath.ToSlash(strings.TrimPrefix(name, repo.Top))
	prefix := strings.TrimPrefix(fromTop+"/", "/")
	files, _ := os.ReadDir(repo.GitDir) // no folder, nothing tracked
	for _, f := range files {
		isIndex := f.Name() == "index" || strings.HasPrefix(f.Name(), "sharedindex.")
		if isIndex && f.Type().IsRegular() && indexHolds(filepath.Join(repo.GitDir, f.Name()), prefix) {
			return true
		}
	}
	return false
}

// indexHolds reports whether a git index lists a path that starts with prefix,
// in any letter case, since the file system may not tell them apart.
func indexHolds(file, prefix string) bool {
	data, err := os.ReadFile(file)
	if err != nil || len(data) < 8 {
		return false
	}
	lower := lowerASCII([]byte(prefix))
	// Before version 4 paths are stored whole, so an index that does not contain the text need not be decoded.
	mentioned := bytes.Contains(lowerASCII(data), bytes.TrimSuffix(lower, []byte("/")))
	if version := data[7]; version < 4 && !mentioned {
		return false
	}
	// The index does not say whether its ids are of SHA-1 or SHA-256, but only one will fit.
	names, ok := indexNames(data, sha1.Size)
	if !ok {
		names, ok = indexNames(data, sha256.Size)
	}
	for _, name := range names {
		base := path.Base(name)
		placeholder := (base == ".gitignore" || base == ".gitkeep") && len(name) == len(prefix)+len(base)
		if !placeholder && bytes.HasPrefix(lowerASCII([]byte(name+"/")), lower) {
			return true
		}
	}
	return !ok && mentioned
}

// indexNames returns the paths in an index, as gitformat-index(5) describes
// it, and whether it is well formed with ids of idSize bytes.
func indexNames(data []byte, idSize int) ([]string, bool) {
	const (
		headerSize = 12
		statSize   = 40     // the times, size and so on that begin an entry
		extended   = 0x4000 // in an entry's flags: two more bytes of flags follow
		lengthBits = 0x0fff // in the flags: the path's length, as far as it fits
		maxPath    = 1 << 15
	)
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	compressed := binary.BigEndian.Uint32(data[4:]) >= 4
	rest := data[headerSize:]
	var names []string
	var name string
	for range binary.BigEndian.Uint32(data[8:]) {
		start := statSize + idSize + 2
		if len(rest) < start+2 {
			return nil, false
		}
		flags := int(binary.BigEndian.Uint16(rest[start-2:]))
		if flags&extended != 0 {
			start += 2
		}
		// A compressed path says how much to drop from the end of the one before.
		drop := len(name)
		if compressed {
			var width int
			drop, width = offsetVarint(rest[start:])
			start += width
		}
		tail, _, terminated := bytes.Cut(rest[start:], []byte{0})
		if !terminated || drop > len(name) {
			return nil, false
		}
		name = name[:len(name)-drop] + string(tail)
		end := start + len(tail) + 1
		if !compressed {
			end = (end + 7) / 8 * 8
		}
		if end > len(rest) || len(name) > maxPath || min(len(name), lengthBits) != flags&lengthBits {
			return nil, false
		}
		names = append(names, name)
		rest = rest[end:]
	}
	return names, true
}

// offsetVarint reads git's encoding of a small number, and says how many bytes it took.
func offsetVarint(data []byte) (value, width int) {
	value = -1
	for i, b := range data[:min(len(data), 4)] {
		value = (value+1)<<7 | int(b&0x7f)
		if b&0x80 == 0 {
			return value, i + 1
		}
	}
	return math.MaxInt, 0
}

func lowerASCII(data []byte) []byte {
	lower := make([]byte, len(data))
	for i, c := range data {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return lower
}
