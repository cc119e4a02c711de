package engine

import (
	"context"
	"io/fs"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// AuthorityChange is one thing that an agent can newly do, or no longer do.
// Its JSON form is that of `agt diff --authority --json`.
type AuthorityChange = authority.Change

// History is the project's resources in its git repository. A revision is
// anything that git takes for a commit; "" is HEAD, and "REV..." is where HEAD
// branched from REV.
type History struct{ engine *Engine }

// History returns the history service.
func (e *Engine) History() History { return History{e} }

func (h History) repo() history.Repo {
	return history.Repo{Project: h.engine.project, Catalog: h.engine.catalog, Environ: h.engine.options.Environ}
}

// Status lists the resources that differ from the current commit.
func (h History) Status(ctx context.Context) ([]history.Change, error) {
	return h.repo().Status(ctx, h.engine.onDisk())
}

// Diff lists the resources that differ from a revision, with patches.
func (h History) Diff(ctx context.Context, revision string) ([]history.Change, error) {
	return h.repo().Diff(ctx, h.engine.onDisk(), revision)
}

// Authority compares what the project's files grant with what they granted at
// a revision. It leaves out the host's policy and layers, so the answer is the
// same on every machine.
func (h History) Authority(ctx context.Context, revision string) ([]AuthorityChange, error) {
	ignoreFiles, err := h.repo().Changed(ctx, revision, "**/.gitignore")
	if err != nil {
		return nil, err
	}
	var before *authority.State
	err = h.repo().At(ctx, revision, func(root fs.FS) error {
		before = authority.Of(h.engine.project.LoadShared(root, h.engine.catalog), root, ignoreFiles...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	now := authority.Of(h.engine.project.LoadShared(nil, h.engine.catalog), h.repo().Worktree(ctx), ignoreFiles...)
	return authority.Diff(before, now), nil
}

// Programs lists the files that resources' commands name and that differ from
// the current commit. They are no resources, so Commit leaves them to git.
func (h History) Programs(ctx context.Context) ([]string, error) {
	return h.repo().Uncommitted(ctx, authority.Programs(h.engine.onDisk()))
}

// Log lists the commits that changed resources, newest first: those that match
// accepts, if it is not nil, and at most limit, if that is positive.
func (h History) Log(ctx context.Context, match func(resources.ID) bool, limit int) ([]history.Commit, error) {
	return h.repo().Log(ctx, h.engine.onDisk(), match, limit)
}

// Commit commits the changed resources and nothing else. It refuses invalid ones.
func (h History) Commit(ctx context.Context, message string) (history.Commit, error) {
	return h.repo().Commit(ctx, message)
}

// Restore brings back a resource from a revision or from "trash"; from "", out
// of the current commit or else the trash. What it overwrites goes to the trash.
func (h History) Restore(ctx context.Context, id resources.ID, from string) (history.Restored, error) {
	defer h.engine.Reload()
	return h.repo().Restore(ctx, id, from)
}
