package builtin

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agt/agt/resources"
)

// local cleans a path that stays in its folder by its spelling alone.
func local(name string) (string, error) {
	if name == "" {
		return ".", nil
	}
	slashed := filepath.ToSlash(name)
	switch {
	case filepath.IsAbs(name) || path.IsAbs(slashed):
		return "", resources.CodeDenied.Errorf("%q is an absolute path; give a relative one", name)
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		return "", resources.CodeDenied.Errorf("%q contains \"..\", which is not allowed; give the path from the root, without it", name)
	case !filepath.IsLocal(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", resources.CodeDenied.Errorf("%q is not an ordinary file name", name)
	}
	return path.Clean(slashed), nil
}

// realPath resolves the symlinks in as much of an absolute path as exists.
func realPath(name string) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(name) == name {
		return target, err
	}
	if _, err := os.Lstat(name); err == nil {
		return "", errors.New("a symlink on the way leads nowhere")
	}
	parent, err := realPath(filepath.Dir(name))
	return filepath.Join(parent, filepath.Base(name)), err
}

// realPaths returns each name folded, both as given and with symlinks resolved.
func realPaths(names ...string) (all []string) {
	for _, name := range names {
		if name == "" {
			continue
		}
		all = append(all, fold(name))
		if target, err := realPath(name); err == nil {
			all = append(all, fold(target))
		}
	}
	return all
}

// fold gives one spelling to all the paths that some file system takes for
// the same. Refusals compare folded paths on every system.
func fold(name string) string {
	parts := strings.Split(norm.NFC.String(filepath.ToSlash(filepath.Clean(name))), "/")
	for i, part := range parts {
		parts[i] = strings.TrimRight(strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return unicode.ToLower(unicode.ToUpper(r))
		}, part), ". ")
	}
	return strings.Join(parts, "/")
}
