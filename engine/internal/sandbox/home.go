package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/resources"
)

// privateHome makes the home folder of this owner under these rules. A change of the rules
// gives a new one, so that nothing is carried from a wider sandbox into a narrower one.
//
// What the sandbox shows of the real home is linked into it, so that ~/go/pkg/mod means the same inside.
func (b *Box) privateHome(p *project, realHome string, readable []string) (string, error) {
	dir := filepath.Join(p.dataDir, "sandbox", "homes", digest.Of(b.Owner.String(), b.User, b.Rules)[:16])
	if realPath(dir) != dir {
		return "", resources.CodeInvalid.Errorf("refusing to use %s: it goes through a symlink", dir).WithHint("remove the link")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Earlier commands could write anything in this folder, so no link in it may be followed out.
	home, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer home.Close()
	// In this order a folder is linked before anything in it could take its name.
	for _, path := range slices.Sorted(slices.Values(readable)) {
		if path == realHome || !subpath.Within(path, realHome) || !exists(path) {
			continue
		}
		name := path[len(realHome)+1:]
		// A name that is taken stays as it is: by an earlier link, or by what a command put there.
		if home.MkdirAll(filepath.Dir(name), 0o700) == nil {
			_ = home.Symlink(path, name)
		}
	}
	return dir, nil
}
