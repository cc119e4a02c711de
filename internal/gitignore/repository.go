package gitignore

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

const (
	maxFileBytes    = 100 << 20 // as in git
	maxIncludeDepth = 3
)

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
	if linked, ok := strings.CutPrefix(string(readFile(gitDir)), "gitdir:"); ok {
		gitDir = against(dir, strings.TrimSpace(linked))
	}
	return Repository{dir, gitDir, against(gitDir, strings.TrimSpace(string(readFile(filepath.Join(gitDir, "commondir")))))}
}

// userFile returns the file that core.excludesFile names, or its default.
func userFile(repo Repository, getenv func(string) string) string {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	xdg := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(xdg, "ignore")
	for _, name := range []string{filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(repo.CommonDir, "config")} {
		if filepath.IsAbs(name) {
			file = cmp.Or(excludesFile(name, home, maxIncludeDepth), file)
		}
	}
	return against(repo.Top, fromHome(home, file))
}

// excludesFile returns what a config file and those that it includes set core.excludesFile to.
func excludesFile(name, home string, depth int) (file string) {
	settings := config.New()
	if depth == 0 || config.NewDecoder(bytes.NewReader(bytes.TrimPrefix(readFile(name), []byte("\uFEFF")))).Decode(settings) != nil {
		return ""
	}
	for _, section := range settings.Sections {
		if section.IsName("core") {
			file = cmp.Or(section.Option("excludesfile"), file)
		} else if section.IsName("include") {
			for _, included := range section.OptionAll("path") {
				file = cmp.Or(excludesFile(against(filepath.Dir(name), fromHome(home, included)), home, depth-1), file)
			}
		}
	}
	return file
}

func fromHome(home, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return name
}

func against(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readFile returns one of git's files. As in git, one that cannot be read is empty.
func readFile(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil
	}
	data, _ := os.ReadFile(name)
	return data
}
