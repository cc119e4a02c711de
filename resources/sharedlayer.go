package resources

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	sharedPrefix = "layers/"
	// LayerLockFile is the name of the lock in a shared layer's folder.
	LayerLockFile = "layer.lock"
	// LayerVariable, at the start of a path in a resource, stands for the folder of that resource's layer.
	LayerVariable = "${layer}"
)

// SharedLayer returns the layer that is kept in .ctx/layers/NAME. Shared
// layers lie above the global layer, and below the project.
func SharedLayer(name string) Layer { return Layer(sharedPrefix + name) }

// Shared returns the name of a shared layer, and "" for any other layer.
func (l Layer) Shared() string {
	if name, ok := strings.CutPrefix(string(l), sharedPrefix); ok {
		return name
	}
	return ""
}

// LayerLock is layers/<name>/layer.lock: where a shared layer was copied from, and what was copied.
type LayerLock struct {
	Origin Origin `json:"-"`
	URL    string `json:"url"`
	// Ref is a branch, tag or commit, or "HEAD" for the default branch.
	Ref string `json:"ref"`
	// Path is the repository's folder that was copied; "." for its top.
	Path   string `json:"path"`
	Commit string `json:"commit"`
	// Hash covers all of Files.
	Hash string `json:"hash"`
	// Files holds the [ContentHash] of each file, by its path in the layer.
	Files map[string]string `json:"files"`
	// Executable lists those of Files that are programs.
	Executable []string `json:"executable,omitempty"`
}

// ParseLayerLock reads layers/<name>/layer.lock.
func ParseLayerLock(src Source) (*LayerLock, Diagnostics) {
	p := parseJSON(src)
	p.checkFile(layerRule())
	if url := p.root.Get("url"); url != nil {
		p.findCredentials(url, "")
	}
	for _, file := range p.root.Get("files").Valid() {
		if err := ValidLayerFile(file.Key); err != nil {
			p.reject(file, "", "%v", err)
		}
	}
	lock := &LayerLock{}
	p.decode(p.root, lock)
	if p.errors == 0 && lock.Hash != lock.hashOfFiles() {
		p.errorf(p.root.Get("hash").Start, "", "the hash is not that of the files listed")
	}
	name := src.Layer.Shared()
	var diags Diagnostics
	lock.Origin, diags = p.finish(ID{KindLayer, name}, p.root, lock)
	for i := range diags {
		diags[i].Hint = fmt.Sprintf("only agt writes this file: run `agt restore layer/%s`, or delete the layer and add it again", name)
	}
	return lock, diags
}

func (l *LayerLock) hashOfFiles() string {
	var listing bytes.Buffer
	for _, file := range slices.Sorted(maps.Keys(l.Files)) {
		fmt.Fprintf(&listing, "%s %s\n", l.Files[file], file)
	}
	return ContentHash(listing.Bytes())
}

// Marshal returns the lock's file, with the hash of Files as they are now.
func (l *LayerLock) Marshal() []byte {
	file := struct {
		SchemaVersion int `json:"schema_version"`
		LayerLock
	}{schemaVersion, *l}
	file.Hash = l.hashOfFiles()
	return marshalLock(file)
}

// ContentHash is the SHA-256 of a file in a [LayerLock]. CRLF counts as LF,
// since git may convert line ends on checkout.
func ContentHash(data []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	return hex.EncodeToString(sum[:])
}

// ValidLayerFile reports why a shared layer cannot hold a file at this
// slash-separated path. A valid path stays in the layer, and can be checked out on every system.
func ValidLayerFile(file string) error {
	const maxPath = 200
	if len(file) > maxPath {
		return fmt.Errorf("the path %.60q… is longer than %d bytes", file, maxPath)
	}
	isOdd := func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune(`\:*?"<>|`, r) }
	for name := range strings.SplitSeq(file, "/") {
		switch {
		case name == "" || name[0] == '.':
			return fmt.Errorf("%q is hidden, or not inside the layer", file)
		case !utf8.ValidString(name) || strings.ContainsFunc(name, isOdd):
			return fmt.Errorf("%q has a character that not every system allows in a file's name", file)
		case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") || isSpecialOnWindows(name):
			return fmt.Errorf("%q cannot be checked out on Windows", file)
		}
	}
	return nil
}

// isSpecialOnWindows reports whether a name is that of a device, or the short name of .git.
func isSpecialOnWindows(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	stem = strings.TrimRight(stem, " ")
	if len(stem) == 4 && isDigit(rune(stem[3])) {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul", "conin$", "conout$", "git~1"}, stem)
}
