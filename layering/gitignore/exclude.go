package gitignore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering/gitdir"
)

// Exclude has git ignore a path in this clone, through info/exclude, and so
// changes no file that could be committed. Outside a repository it does nothing.
func Exclude(abs string) error {
	repo := gitdir.Find(filepath.Dir(abs))
	if repo.Top == "" {
		return nil
	}
	rel, err := filepath.Rel(repo.Top, abs)
	if err != nil {
		return err
	}
	// No rule can hold a line end, so a wildcard stands for it.
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	line := "/" + escape.Replace(filepath.ToSlash(rel))
	file := filepath.Join(repo.CommonDir, "info", "exclude")
	text := string(readFile(file))
	if slices.Contains(strings.Split(text, "\n"), line) {
		return nil
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		line = "\n" + line
	}
	if err := os.Mkdir(filepath.Dir(file), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString(line + "\n")
	return errors.Join(err, out.Close())
}
