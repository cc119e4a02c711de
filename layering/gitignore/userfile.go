package gitignore

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/agt/agt/layering/gitdir"
)

const (
	maxFileBytes    = 100 << 20 // as in git
	maxIncludeDepth = 3
)

// userFile returns the file that core.excludesFile names, or its default.
func userFile(repo gitdir.Repository, getenv func(string) string) string {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	xdg := filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	file := filepath.Join(xdg, "ignore")
	// A later config file wins.
	configs := []string{filepath.Join(xdg, "config"), filepath.Join(home, ".gitconfig"), filepath.Join(repo.CommonDir, "config")}
	for _, name := range configs {
		if filepath.IsAbs(name) {
			file = cmp.Or(excludesFile(name, home, maxIncludeDepth), file)
		}
	}
	return against(repo.Top, fromHome(home, file))
}

// excludesFile returns what a config file and those that it includes set core.excludesFile to.
func excludesFile(name, home string, depth int) (file string) {
	if depth == 0 {
		return ""
	}
	data := bytes.TrimPrefix(readFile(name), []byte("\uFEFF"))
	settings := config.New()
	if config.NewDecoder(bytes.NewReader(data)).Decode(settings) != nil {
		return ""
	}
	for _, section := range settings.Sections {
		if section.IsName("core") {
			file = cmp.Or(section.Option("excludesfile"), file)
		} else if section.IsName("include") {
			for _, included := range section.OptionAll("path") {
				included = against(filepath.Dir(name), fromHome(home, included))
				file = cmp.Or(excludesFile(included, home, depth-1), file)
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
