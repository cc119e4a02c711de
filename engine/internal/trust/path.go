package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/program"
)

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// realPath resolves symbolic links, also where the path's end, or a link's
// target, does not exist yet.
func realPath(path string) string {
	rest := ""
	for links := 0; links < maxLinks && filepath.Dir(path) != path; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, rest)
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, rest = filepath.Dir(path), filepath.Join(filepath.Base(path), rest)
			continue
		}
		links++
		if !filepath.IsAbs(target) {
			target = filepath.Join(realPath(filepath.Dir(path)), target)
		}
		path = target
	}
	return filepath.Join(path, rest)
}

// within returns the real path relative to root, if it is below it.
func within(root, real string) (string, bool) {
	rel, err := filepath.Rel(realPath(root), real)
	return rel, err == nil && filepath.IsLocal(rel)
}

// hashFiles hashes those of paths that are files of the project, and says so in a phrase if there are any.
func hashFiles(root string, paths []string) (hashes map[string]string, what []string) {
	hashes = map[string]string{}
	for _, path := range paths {
		// A link in the project counts, wherever it leads.
		if rel, ok := within(root, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))); ok {
			if hash, ok := hashFile(path); ok {
				hashes[filepath.ToSlash(rel)] = hash
			}
		}
	}
	if len(hashes) > 0 {
		what = []string{"with the project's " + strings.Join(slices.Sorted(maps.Keys(hashes)), ", ") + " as it is now"}
	}
	return hashes, what
}

// Hashes returns those of the paths that are files below root, by their names from there.
func Hashes(root string, paths []string) map[string]string {
	hashes, _ := hashFiles(root, paths)
	return hashes
}

// Programs hashes the project's files that the command in a call's arguments names.
func Programs(root string, arguments map[string]json.RawMessage) map[string]string {
	command := program.CommandOf(arguments, root)
	// The program's ".." is the parent of the real folder, not of a link to it.
	command.Dir = realPath(command.Dir)
	return Hashes(root, command.Paths(root))
}

// hashFile reports false for anything but a readable regular file.
func hashFile(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err == nil
}
