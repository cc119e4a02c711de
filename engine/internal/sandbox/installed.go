package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/subpath"
)

// systemFolders are readable in every sandbox, if they exist.
func systemFolders() []string {
	if runtime.GOOS == "darwin" {
		return []string{
			"/usr", "/bin", "/sbin", "/opt", "/nix", "/etc", "/System/Library", "/System/Volumes/Preboot/Cryptexes",
			"/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
			"/var/db/timezone", "/var/select",
		}
	}
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/sys/devices/system/cpu"}
}

// installedTools lists what the programs on PATH need, beyond the system's folders. It never
// follows what is in the project, where a command could plant a link for the next one.
func installedTools(getenv func(string) string, home string, roots ...string) []string {
	system := systemFolders()
	isForeign := func(path string) bool { return !withinAny(path, system) || subpath.Within(path, home) }
	var paths []string
	for _, dir := range slices.Compact(filepath.SplitList(getenv("PATH"))) {
		dir = filepath.Clean(dir)
		if !filepath.IsAbs(dir) || withinAny(dir, roots) {
			continue
		}
		resolved := realPath(dir)
		if withinAny(resolved, roots) || !isForeign(resolved) {
			continue
		}
		paths = append(paths, dir)
		paths = append(paths, installation(resolved, home)...)
		entries, _ := os.ReadDir(dir) // PATH often names folders that are not there.
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				continue
			}
			link := filepath.Join(dir, entry.Name())
			// Most links only lead to another program in the same folder, and there can be hundreds.
			if next, _ := os.Readlink(link); filepath.Base(next) == next {
				continue
			}
			target := realPath(link)
			if isForeign(target) && !withinAny(target, paths) && !isDir(target) {
				paths = append(paths, linkedProgram(target, home)...)
			}
		}
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		if path := getenv(name); filepath.IsAbs(path) {
			paths = append(paths, filepath.Clean(path))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		overlaps := func(root string) bool {
			return subpath.Within(root, resolved) || subpath.Within(resolved, root) || subpath.Within(path, root)
		}
		return err != nil || subpath.Within(home, resolved) || slices.ContainsFunc(roots, overlaps)
	})
}

// linkedProgram returns what belongs to a program that a link on PATH leads to.
func linkedProgram(file, home string) []string {
	// A Node.js program loads the rest of its package, and the packages beside it.
	if above, _, found := strings.Cut(file, "/node_modules/"); found {
		return []string{above + "/node_modules"}
	}
	return append([]string{file}, installation(filepath.Dir(file), home)...)
}

// installation returns what belongs to a folder of programs. Its parent as a whole
// does so only where that is known to hold nothing else: ~/.cargo has tokens, and ~/.local has anything.
func installation(dir, home string) []string {
	prefix := filepath.Dir(dir)
	beside := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(prefix, name))
		}
		return paths
	}
	isBin := filepath.Base(dir) == "bin"
	switch {
	case prefix == home:
		return nil
	case prefix == filepath.Join(home, ".local"):
		return beside("lib")
	case filepath.Base(dir) == "shims": // pyenv, rbenv, asdf, mise
		return []string{prefix, filepath.Join(home, ".tool-versions")}
	case !isBin:
		return nil
	case filepath.Base(prefix) == ".cargo":
		return []string{filepath.Join(home, ".rustup")}
	case exists(filepath.Join(prefix, "pkg", "tool")), exists(filepath.Join(prefix, "Cellar")), exists(filepath.Join(prefix, "jmods")):
		return []string{prefix} // Go, Homebrew, a JDK
	}
	return beside("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg")
}

// Shell returns bash, which is what models write for, or else the system's shell.
func Shell() string {
	if exists("/bin/bash") {
		return "/bin/bash"
	}
	return "/bin/sh"
}
