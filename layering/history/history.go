// Package history reads and records a project's resources in the project's own
// git repository. It touches nothing else there.
//
// It reads objects with go-git where that can, and asks the git program about
// the index. It commits through git, so that hooks, signing and the user's
// settings apply.
package history

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// Repo is the repository that a project lies in. It holds nothing open, and is
// safe for concurrent use.
type Repo struct {
	Project layering.Project
	Catalog layering.Catalog
	// Environ is the git program's environment; the process's if nil.
	Environ []string
}

// Init makes the project's root a repository, unless it already lies in one.
func (r Repo) Init(ctx context.Context) (created bool, err error) {
	if r.exists() {
		return false, nil
	}
	_, err = r.git().run(ctx, nil, "init", "--quiet")
	return err == nil, err
}

// Head returns the current commit, and whether the project's resource files,
// as listed in snapshot, differ from it. The commit is empty before the first
// one, and outside a repository.
func (r Repo) Head(ctx context.Context, snapshot *layering.Snapshot) (commit string, dirty bool, err error) {
	if !r.exists() {
		return "", false, nil
	}
	err = r.at(ctx, "", func(t *tree) error {
		commit = t.commit
		dirty = r.differs(t, r.whole(ctx, t, snapshot))
		return nil
	})
	return commit, dirty, err
}

// At calls read with the project's root as it was at a revision. It fails if the
// repository could not supply something that read asked for, even if read returns nil.
//
// A revision is anything that git takes for a commit. "REV..." is where HEAD
// branched from REV. "" is HEAD, or an empty tree before the first commit.
func (r Repo) At(ctx context.Context, revision string, read func(root fs.FS) error) error {
	return r.at(ctx, revision, func(t *tree) error { return read(t) })
}

func (r Repo) at(ctx context.Context, revision string, read func(*tree) error) error {
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	commit, err := s.resolve(revision)
	if err != nil {
		return err
	}
	t := s.tree(commit, r.Project.Root)
	err = read(t)
	if t.err != nil {
		return t.err
	}
	return err
}

func (r Repo) open(ctx context.Context) (*store, error) {
	repo := gitdir.Find(r.Project.Root)
	if repo.Top == "" {
		return nil, resources.CodeNotFound.Errorf("%s is not in a git repository", r.Project.Root).
			WithHint("make one with `git init`")
	}
	return openStore(ctx, repo, r.Environ)
}

// exists reports whether the project lies in a repository.
func (r Repo) exists() bool { return gitdir.Find(r.Project.Root).Top != "" }

func (r Repo) git() program { return program{r.Project.Root, r.Environ} }

// load resolves the project layer of a tree.
func (r Repo) load(root fs.FS) *layering.Snapshot { return r.Project.LoadShared(root, r.Catalog) }

// tracked returns the resources that belong in the repository.
func tracked(snapshot *layering.Snapshot) []layering.Entry {
	local := snapshot.Project.File(resources.LayerProject, "config.local.toml")
	return slices.DeleteFunc(slices.Clone(snapshot.Entries), func(e layering.Entry) bool {
		return e.Layer == resources.LayerGlobal || e.File == local && !layering.Tracked(snapshot.Project.Abs(local))
	})
}

// relative names a path in the project as [resources.Origin] does.
func (r Repo) relative(abs string) (string, bool) {
	rel, err := filepath.Rel(r.Project.Root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// resourceDirs names the project layer's folders of resources.
func (r Repo) resourceDirs() []string {
	project := r.Project
	project.UseGlobal = false
	var dirs []string
	for _, abs := range project.ResourceDirs() {
		if dir, ok := r.relative(abs); ok {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// configs names the files that can be the project's config.
func (r Repo) configs() []string {
	if r.Project.Explicit {
		config, _ := r.relative(r.Project.ConfigFile)
		return []string{config}
	}
	return []string{r.Project.File(resources.LayerProject, "config.toml"), "config/ctx.toml"}
}
