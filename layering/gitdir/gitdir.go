// Package gitdir finds the git repository that a folder lies in, without
// running git. It is the one place where agt interprets a ".git" entry.
package gitdir

import (
	"os"
	"path/filepath"
	"strings"
)

// maxPointerBytes is the size past which git refuses a ".git" file.
const maxPointerBytes = 1 << 20

// Repository is a git work tree. The zero value means that there is none.
//
// Its folders are what ".git" claims. They need not exist: a work tree may have
// been moved, or its ".git" file may be damaged.
type Repository struct {
	// Top is the folder that holds ".git".
	Top string
	// GitDir holds this work tree's HEAD and index.
	GitDir string
	// CommonDir holds the objects and the config. It differs from GitDir only
	// in a linked work tree.
	CommonDir string
}

// Find returns the nearest work tree that holds dir, which must be absolute.
func Find(dir string) Repository {
	for {
		repo := At(dir)
		parent := filepath.Dir(dir)
		if repo.Top != "" || parent == dir {
			return repo
		}
		dir = parent
	}
}

// At returns the work tree whose top is dir.
func At(dir string) Repository {
	dotGit := filepath.Join(dir, ".git")
	if _, err := os.Stat(dotGit); err != nil {
		return Repository{}
	}
	gitDir := follow(dotGit, "gitdir:", dotGit)
	commonDir := follow(filepath.Join(gitDir, "commondir"), "", gitDir)
	return Repository{Top: dir, GitDir: gitDir, CommonDir: commonDir}
}

// follow returns the folder that a small file names after a prefix, or
// fallback if it is not such a file.
func follow(file, prefix, fallback string) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerBytes {
		return fallback
	}
	data, err := os.ReadFile(file)
	target, hasPrefix := strings.CutPrefix(string(data), prefix)
	if err != nil || !hasPrefix {
		return fallback
	}
	target = strings.TrimSpace(target)
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(file), target)
}
