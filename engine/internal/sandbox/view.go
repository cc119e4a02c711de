package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/subpath"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// access is what a program may do with a path, and with all below it that has no access of its own.
type access int

const (
	hidden access = iota
	readOnly
	readWrite
)

// view is the file system as a sandbox shows it. A path that it does not cover is hidden.
type view struct {
	// access is keyed by absolute paths that exist and have no symlinks.
	access map[string]access
	// links holds the other names of those paths, each with its target.
	links map[string]string
	// writable lists the parts of the project that the rules let the program write.
	writable []string
	// home is the private home folder, and dataDir the hidden folder that holds it.
	home, dataDir string
	root          string
}

// layOut decides what the sandbox shows.
func (b *Box) layOut(p *project, found *findings) (*view, error) {
	v := &view{access: map[string]access{}, links: map[string]string{}, dataDir: p.dataDir, root: p.root}
	home := b.Host.home()
	if isDir(home) {
		v.access[home] = hidden
	}
	named := b.readPaths(p.root, home)
	readable := slices.Concat(systemFolders(), p.installed, repositoryOf(p.root))
	for _, path := range append(slices.Clone(named), b.Program) {
		// What is in the project is in sight already, and a link there must lead nowhere new.
		if path != "" && !subpath.Within(path, p.root) {
			readable = append(readable, path)
		}
	}
	for _, path := range readable {
		v.show(path)
	}
	v.access[p.root] = readOnly
	for _, name := range b.Rules.Write {
		if err := v.allowWriting(name, b.Protected); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat(b.Protected, found.reserved, repositoryOf(p.root)) {
		v.restrict(path, readOnly)
	}
	for _, path := range slices.Concat(found.private, hostSockets(), systemSecrets()) {
		if !slices.Contains(named, path) {
			v.restrict(path, hidden)
		}
	}
	for _, path := range slices.Concat([]string{p.dataDir, b.Project.GlobalDir}, dataFolders(found), b.Hidden) {
		v.restrict(path, hidden)
	}
	// Around a checkout the data folder is out of sight already. Without a rule of
	// its own, one below /tmp would be a part of the sandbox's /tmp, and writable.
	v.access[p.dataDir] = hidden
	var err error
	v.home, err = b.privateHome(p, home, readable)
	return v, err
}

// readPaths returns the rules' read entries as absolute paths.
func (b *Box) readPaths(root, home string) (paths []string) {
	for _, name := range b.Rules.Read {
		rest, inHome := strings.CutPrefix(name, "~")
		switch {
		case inHome && home == "":
		case inHome:
			paths = append(paths, filepath.Join(home, rest))
		case filepath.IsAbs(name):
			paths = append(paths, filepath.Clean(name))
		default:
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

// repositoryOf returns git's own files for the project. They lie outside it in
// a linked work tree, and where the project is one folder of a repository.
func repositoryOf(root string) []string {
	repo := gitdir.Find(root)
	// A .git file may name any folder.
	if repo.Top == "" || !exists(filepath.Join(repo.GitDir, "HEAD")) || !isDir(filepath.Join(repo.CommonDir, "objects")) {
		return nil
	}
	return slices.Compact([]string{filepath.Join(repo.Top, ".git"), repo.CommonDir, repo.GitDir})
}

// dataFolders returns those of the projects that lie inside this one.
func dataFolders(found *findings) (paths []string) {
	for _, path := range found.reserved {
		if filepath.Base(path) == ".ctx" {
			paths = append(paths, filepath.Join(path, "data"))
		}
	}
	return paths
}

// systemSecrets are the files of the system's folders that only their permissions keep from a program.
func systemSecrets() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return []string{"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"}
}

// at returns the access that holds for a path without symlinks.
func (v *view) at(path string) access {
	for {
		if a, ok := v.access[path]; ok {
			return a
		}
		if path == filepath.Dir(path) {
			return hidden
		}
		path = filepath.Dir(path)
	}
}

// show makes a path readable, under the given name too.
func (v *view) show(path string) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	if resolved == "/" {
		entries, _ := os.ReadDir("/") // If it cannot be listed, nothing more is shown.
		for _, entry := range entries {
			v.show("/" + entry.Name())
		}
		return
	}
	// The sandbox has its own of these.
	if resolved == "/tmp" || withinAny(resolved, []string{"/proc", "/dev"}) {
		return
	}
	if v.at(resolved) == hidden {
		v.access[resolved] = readOnly
	}
	if resolved != path {
		v.links[path] = resolved
	}
}

// allowWriting applies a write entry. What is not there yet is made, since only
// what exists can be mounted: a file if its name has an extension, else a folder.
func (v *view) allowWriting(name string, protected []string) error {
	path := realPath(filepath.Join(v.root, name))
	if path != filepath.Join(v.root, name) {
		return resources.CodeDenied.Errorf("the sandbox cannot write %q, which goes through a symlink", name).
			WithHint("name the real folder or file, which must be in the project")
	}
	if withinAny(path, protected) {
		return resources.CodeDenied.Errorf("the sandbox cannot write %q, which is part of agt's configuration", name).
			WithHint("remove it from write")
	}
	if _, err := os.Stat(path); err != nil {
		if err := create(v.root, name); err != nil {
			return resources.CodeFailed.Errorf("the sandbox cannot make %q, which it may write: %v", name, err)
		}
	}
	if v.at(path) != readWrite {
		v.access[path] = readWrite
	}
	v.writable = append(v.writable, path)
	return nil
}

func create(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if filepath.Ext(strings.TrimPrefix(filepath.Base(name), ".")) == "" || strings.HasSuffix(name, "/") {
		return root.MkdirAll(name, 0o777)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, nil, 0o666)
}

// restrict lowers the access to whatever a path leads to.
func (v *view) restrict(path string, most access) {
	if !filepath.IsAbs(path) || most == readOnly && v.writable == nil {
		return
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return
	}
	// The project may itself lie in a data folder, or be what a link leads to.
	holdsProject := subpath.Within(v.root, path)
	if !holdsProject {
		maps.DeleteFunc(v.access, func(below string, a access) bool { return a > most && subpath.Within(below, path) })
	}
	if v.at(path) <= most || path == v.root {
		return
	}
	v.access[path] = most
	// A folder that is mounted cannot be renamed, which would put another file at the path.
	for dir := filepath.Dir(path); v.at(dir) == readWrite; dir = filepath.Dir(dir) {
		v.access[dir] = readWrite
	}
}

// paths returns the paths that need a rule of their own, each after those above it.
func (v *view) paths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.access)), func(path string) bool {
		return v.access[path] == readOnly && v.at(filepath.Dir(path)) == readOnly
	})
}
