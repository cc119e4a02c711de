package gitignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is git's own limit for a file of patterns.
const maxFileBytes = 100 << 20

// Repository is a git work tree. The zero value is none.
type Repository struct {
	Top string
	// GitDir and CommonDir differ in a linked work tree.
	GitDir, CommonDir string
}

// FindRepository returns the work tree around dir.
func FindRepository(dir string) Repository {
	for {
		if repo := repositoryAt(dir); repo.Top != "" || filepath.Dir(dir) == dir {
			return repo
		}
		dir = filepath.Dir(dir)
	}
}

func repositoryAt(dir string) Repository {
	gitDir := filepath.Join(dir, ".git")
	if _, err := os.Stat(gitDir); err != nil {
		return Repository{}
	}
	if linked, ok := strings.CutPrefix(readText(gitDir), "gitdir:"); ok {
		gitDir = against(dir, strings.TrimSpace(linked))
	}
	return Repository{dir, gitDir, against(gitDir, strings.TrimSpace(readText(filepath.Join(gitDir, "commondir"))))}
}

// userFile returns the file that core.excludesFile names, or its default.
func userFile(repo Repository, getenv func(string) string) string {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	xdg := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(xdg, "ignore")
	for _, name := range []string{filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(repo.CommonDir, "config")} {
		settings := config.New()
		if filepath.IsAbs(name) && config.NewDecoder(strings.NewReader(readText(name))).Decode(settings) == nil {
			file = cmp.Or(settings.Section("core").Option("excludesfile"), file)
		}
	}
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return against(repo.Top, file)
}

func against(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readText returns the text of one of git's files. As in git, one that cannot
// be read is empty, and bytes that are not UTF-8 are kept.
func readText(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return ""
	}
	data, _ := os.ReadFile(name)
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(text)
}
