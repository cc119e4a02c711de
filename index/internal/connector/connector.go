// Package connector lists and reads the files of a source: a folder, or a git repository.
package connector

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Entry is a file that a source selects.
type Entry struct {
	Path    string // relative, with slashes
	Skip    string // why it is left out, if it is; no later field is then set
	Stamp   uint64 // changes whenever the content may have; 0 means it cannot be told
	ModTime time.Time
	Read    func() ([]byte, error) // valid until the visit returns

	// Only a scanner's items have these.
	Title, URL string
	Label      string // all that is said about the item; when it changes, the same text is indexed again
}

// Filter selects files.
type Filter struct {
	Include, Exclude []string
	// MaxBytes returns the size above which a file is skipped.
	MaxBytes func(rel string) int64
}

// Validate reports the first malformed glob.
func (f Filter) Validate() error {
	for _, globs := range [][]string{f.Include, f.Exclude} {
		for _, glob := range globs {
			if !doublestar.ValidatePattern(glob) {
				return fmt.Errorf("the glob %q is malformed: close its brackets, or escape them with a backslash", glob)
			}
		}
	}
	return nil
}

// Admit applies the filter to an entry of a flat listing, whose content has size bytes.
func (f Filter) Admit(e Entry, size int64) (_ Entry, selected bool) {
	if size > f.MaxBytes(e.Path) {
		e = Entry{Path: e.Path, Skip: f.tooLarge(e.Path)}
	}
	return e, f.reaches(e.Path) && f.Selects(e.Path)
}

// Selects reports whether a file passes the globs, given that its folders do.
func (f Filter) Selects(rel string) bool {
	return (len(f.Include) == 0 || matchAny(f.Include, rel)) && !f.excludes(rel)
}

// Enters reports whether a folder could hold a selected file, given that its parents do.
func (f Filter) Enters(rel string) bool {
	if f.excludes(rel) {
		return false
	}
	for _, glob := range f.Include {
		if couldHold(clean(glob), rel) {
			return true
		}
	}
	return len(f.Include) == 0
}

func (f Filter) excludes(rel string) bool {
	return strings.EqualFold(path.Base(rel), ".git") || matchAny(f.Exclude, rel)
}

// reaches reports whether every folder above rel is entered.
func (f Filter) reaches(rel string) bool {
	for dir := path.Dir(rel); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if !f.Enters(dir) {
			return false
		}
	}
	return true
}

func (f Filter) tooLarge(rel string) string {
	return fmt.Sprintf("larger than max_file_bytes (%d)", f.MaxBytes(rel))
}

func clean(glob string) string { return strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/") }

func matchAny(globs []string, rel string) bool {
	for _, glob := range globs {
		if doublestar.MatchUnvalidated(clean(glob), rel) {
			return true
		}
	}
	return false
}

// couldHold reports whether glob could match something below dir.
func couldHold(glob, dir string) bool {
	for name := range strings.SplitSeq(dir, "/") {
		first, rest, more := strings.Cut(glob, "/")
		if strings.Contains(first, "**") || strings.Contains(first, "{") {
			return true
		}
		if !more || !doublestar.MatchUnvalidated(first, name) {
			return false
		}
		glob = rest
	}
	return true
}

// Decode returns a file's text with "\n" line ends, or false if the file is binary.
// Bytes that are not UTF-8 become U+FFFD, and set lossy.
func Decode(data []byte) (text string, lossy, ok bool) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || bytes.IndexByte(decoded, 0) >= 0 {
		return "", false, false
	}
	text = strings.ReplaceAll(string(decoded), "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if utf8.ValidString(text) {
		return text, false, true
	}
	return strings.ToValidUTF8(text, "\uFFFD"), true, true
}
