package trust

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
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
