package documents

import (
	"os"
	"path/filepath"
	"runtime/debug"
)

// privateCache creates the folder for PDFium's compiled code, and returns "" if it is not safe to use.
// The code in it is executed, so the folder must be outside the project, and no other user may write to it.
func privateCache(userCache, projectRoot string) string {
	if !filepath.IsAbs(userCache) {
		return ""
	}
	dir := filepath.Join(userCache, "agt", "pdfium", compiledVersion())
	if isWithin(dir, projectRoot) {
		return ""
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return ""
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || isWithin(dir, projectRoot) {
		return ""
	}
	for _, folder := range []string{dir, filepath.Dir(dir)} {
		info, err := os.Stat(folder)
		if err != nil || !isPrivate(info) {
			return ""
		}
	}
	return dir
}

// compiledVersion names the versions of PDFium and of its compiler, so that an upgrade starts a new cache.
func compiledVersion() string {
	version := "compiled"
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return version
	}
	for _, module := range build.Deps {
		if module.Path == "github.com/klippa-app/go-pdfium" || module.Path == "github.com/tetratelabs/wazero" {
			version += "-" + module.Version
		}
	}
	return version
}

// isWithin reports whether dir is root or lies below it. It compares the folders themselves, and not
// their names, so links and letter case do not mislead it.
func isWithin(dir, root string) bool {
	rootInfo, err := os.Stat(root)
	if err != nil {
		return false
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err == nil && os.SameFile(info, rootInfo) {
			return true
		}
	}
	return false
}

// clearFolder empties a cache that is damaged or half written. It keeps the folder itself, which privateCache has checked.
func clearFolder(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		_ = os.RemoveAll(filepath.Join(dir, e.Name()))
	}
}
