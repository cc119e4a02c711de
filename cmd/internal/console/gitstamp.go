package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/layering/gitdir"
)

// gitStamp returns a value that changes with the current commit, the index and the excluded
// files of the repository that root lies in. It starts no program, so each request can afford it.
func gitStamp(root string) string {
	repo := gitdir.Find(root)
	if repo.Top == "" {
		return ""
	}
	// A file that is missing leaves its part of the stamp empty.
	head, _ := os.ReadFile(filepath.Join(repo.GitDir, "HEAD"))
	branch := strings.TrimSpace(strings.TrimPrefix(string(head), "ref:"))
	commit, _ := os.ReadFile(filepath.Join(repo.CommonDir, branch))
	stamp := string(head) + string(commit)
	for _, file := range []string{
		filepath.Join(repo.GitDir, "index"),
		filepath.Join(repo.CommonDir, "packed-refs"),
		filepath.Join(repo.CommonDir, "reftable", "tables.list"),
		filepath.Join(repo.CommonDir, "info", "exclude"),
	} {
		info, err := os.Stat(file)
		if err == nil {
			stamp += fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return revisionOfText(stamp)
}
