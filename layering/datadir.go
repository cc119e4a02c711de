package layering

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agt/agt/resources"
)

// DataDir returns the folder of the journal, index and trash. It may not exist.
func (p Project) DataDir() string { return p.dataDir(resources.LayerProject) }

// keeper returns the layer whose data folder holds a layer's trash and write lock. Shared layers use the project's.
func keeper(layer resources.Layer) resources.Layer {
	if layer == resources.LayerGlobal {
		return layer
	}
	return resources.LayerProject
}

func (p Project) dataDir(layer resources.Layer) string {
	if layer == resources.LayerGlobal {
		return filepath.Join(p.GlobalDir, "data")
	}
	return filepath.Join(p.Root, ".ctx", "data")
}

// EnsureDataDir checks the data folder, then makes it, private and ignored by git.
func (p Project) EnsureDataDir() (string, error) { return p.ensureData(resources.LayerProject) }

func (p Project) ensureData(layer resources.Layer) (string, error) {
	if layer == resources.LayerProject {
		if err := p.CheckDataDir(); err != nil {
			return "", err
		}
	}
	dir := p.dataDir(layer)
	ignore := filepath.Join(dir, ".gitignore")
	if exists(ignore) {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Another process may be doing the same.
	if err := WriteFile(ignore, []byte("*\n"), 0o644); err != nil && !exists(ignore) {
		return "", err
	}
	return dir, nil
}

// CheckDataDir refuses a data folder that is a link or is tracked by git, and
// writes nothing. Either could have come with a clone, bringing runs and
// approvals that never happened here.
func (p Project) CheckDataDir() error {
	dir := p.DataDir()
	refuse := func(why, hint string) error {
		return resources.CodeInvalid.Errorf("refusing to use %s: %s", p.rel(dir), why).WithHint(hint)
	}
	if err := newDisk(p).confineDir(filepath.Dir(dir)); err != nil {
		return refuse(err.Error(), "make .ctx a real folder")
	}
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return refuse("it is a symlink", "remove the link; agt makes the folder again")
	case !info.IsDir():
		return refuse("it is not a folder", "remove it; agt makes the folder again")
	case Tracked(dir):
		return refuse("it is tracked by git", "run `git rm -r .ctx/data`, with --cached if the runs in it are your own")
	}
	return nil
}
