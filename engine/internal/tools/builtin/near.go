package builtin

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/resources"
)

const (
	maxListed    = 200
	maxNamesakes = 5
	// maxWalked bounds the search for a file's namesakes.
	maxWalked = 20_000
)

// notFound is the error for a missing file, which the caller knows as name.
func (w *workspace) notFound(name, file string) error {
	return resources.CodeNotFound.Errorf("%q does not exist%s", name, w.alternatives(file))
}

// alternatives continues a message about a missing file with what the caller
// may have meant: the same name elsewhere, a near name, or what is there instead.
func (w *workspace) alternatives(file string) string {
	if others := w.namesakes(path.Base(file)); len(others) > 0 {
		return "; that name is at " + strings.Join(others, ", ")
	}
	missing := file
	folder := path.Dir(file)
	for ; subpath.Within(folder, w.base) && folder != "."; folder = path.Dir(folder) {
		if _, err := w.root.Stat(folder); err == nil {
			break
		}
		missing = folder
	}
	names := w.entries(folder)
	if len(names) == 0 || !subpath.Within(folder, w.base) {
		return ""
	}
	place := fmt.Sprintf("the folder %q", w.fromBase(folder))
	wanted := path.Base(missing)
	if missing != file {
		wanted += "/"
	}
	if near := resources.Suggest(wanted, names); near != "" {
		return "; in " + place + ", " + near
	}
	return "; " + place + " holds " + listed(names)
}

// namesakes returns the paths of the files and folders with this name that the call may read.
func (w *workspace) namesakes(name string) []string {
	var found []string
	walked := 0
	_ = fs.WalkDir(w.root.FS(), w.base, func(file string, entry fs.DirEntry, err error) error {
		walked++
		switch {
		case walked > maxWalked || len(found) == maxNamesakes:
			return fs.SkipAll
		case err != nil:
		case entry.IsDir() && w.unreadable(file) != "":
			return fs.SkipDir
		case strings.EqualFold(entry.Name(), name) && w.shows(file):
			found = append(found, printable(w.fromBase(file)))
		}
		return nil
	})
	return found
}

// fromBase returns a file's path as the caller writes it.
func (w *workspace) fromBase(file string) string {
	if file == w.base {
		return "."
	}
	return strings.TrimPrefix(file, w.base+"/")
}

// listing continues a message about a folder with what it holds.
func (w *workspace) listing(folder string) string {
	names := w.entries(folder)
	if len(names) == 0 {
		return ""
	}
	return "; it holds " + listed(names)
}

// entries returns what the call may see in a folder, up to one more than is listed. A folder's name ends in a slash.
func (w *workspace) entries(folder string) []string {
	all, _ := fs.ReadDir(w.root.FS(), folder)
	var names []string
	for _, entry := range all {
		switch {
		case len(names) > maxListed:
			return names
		case !w.shows(path.Join(folder, entry.Name())):
		case entry.IsDir():
			names = append(names, entry.Name()+"/")
		default:
			names = append(names, entry.Name())
		}
	}
	return names
}

func listed(names []string) string {
	if len(names) > maxListed {
		return strings.Join(names[:maxListed], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
