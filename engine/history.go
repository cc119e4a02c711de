package engine

import (
	"context"
	"io/fs"
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/history"
	"github.com/agt/agt/resources"
)

// AuthorityChange is one thing that an agent can newly do, or no longer do.
// Its JSON form is that of `agt diff --authority --json`.
type AuthorityChange = authority.Change

// What [History.Behaviour] returns. The JSON form is that of `agt diff --behaviour --json`.
type (
	// BehaviourDiff is how the tests' recordings and verdicts differ from those at a revision.
	BehaviourDiff = recording.Comparison
	// TestChange is how one test differs.
	TestChange = recording.TestChange
)

// History is the project's resources in its git repository. A revision is
// anything that git takes for a commit; "" is HEAD, and "REV..." is where HEAD
// branched from REV.
type History struct{ engine *Engine }

// History returns the history service.
func (e *Engine) History() History { return History{e} }

// Status lists the resources that differ from the current commit.
func (h History) Status(ctx context.Context) ([]history.Change, error) {
	return h.engine.repo.Status(ctx, h.engine.onDisk())
}

// Diff lists the resources that differ from a revision, with patches.
func (h History) Diff(ctx context.Context, revision string) ([]history.Change, error) {
	return h.engine.repo.Diff(ctx, h.engine.onDisk(), revision)
}

// Authority compares what the project's files grant with what they granted at
// a revision. It leaves out the host's policy and layers, so the answer is the
// same on every machine.
func (h History) Authority(ctx context.Context, revision string) ([]AuthorityChange, error) {
	changed, err := h.engine.repo.Changed(ctx, revision, "**")
	if err != nil {
		return nil, err
	}
	untracked, err := h.engine.repo.Untracked(ctx)
	if err != nil {
		return nil, err
	}
	changed = append(changed, untracked...)
	var before *authority.State
	err = h.engine.repo.At(ctx, revision, func(root fs.FS) error {
		before = authority.Of(h.engine.project.LoadShared(root, h.engine.catalog), root, changed...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	shared, err := h.engine.repo.Shared(ctx)
	if err != nil {
		return nil, err
	}
	now := authority.Of(shared, h.engine.repo.Worktree(ctx), changed...)
	return authority.Diff(before, now), nil
}

// Behaviour compares the recordings of the project's tests, and their verdicts,
// with those at a revision. It asks no model and starts no tool.
func (h History) Behaviour(ctx context.Context, revision string) (*BehaviourDiff, error) {
	var before *layering.Snapshot
	err := h.engine.repo.At(ctx, revision, func(root fs.FS) error {
		before = h.engine.project.LoadShared(root, h.engine.catalog)
		return nil
	})
	if err != nil {
		return nil, err
	}
	now, err := h.engine.repo.Shared(ctx)
	if err != nil {
		return nil, err
	}
	diff := recording.Compare(before, now)
	diff.Stale, err = h.engine.Tests().host.Stale(ctx, now)
	return diff, err
}

// Programs lists the files that resources' commands name and that differ from
// the current commit. Commit leaves them to git, so those of a shared layer or a skill, which it takes, are not listed.
func (h History) Programs(ctx context.Context) ([]string, error) {
	snapshot := h.engine.onDisk()
	programs := slices.DeleteFunc(authority.Programs(snapshot), func(file string) bool {
		return slices.ContainsFunc(snapshot.Entries, func(entry layering.Entry) bool { return slices.Contains(entry.Files, file) })
	})
	return h.engine.repo.Uncommitted(ctx, programs)
}

// Log lists the commits that changed resources, newest first: those that match
// accepts, if it is not nil, and at most limit, if that is positive.
func (h History) Log(ctx context.Context, match func(resources.ID) bool, limit int) ([]history.Commit, error) {
	return h.engine.repo.Log(ctx, h.engine.onDisk(), match, limit)
}

// Commit commits the changed resources and nothing else. It refuses invalid ones.
func (h History) Commit(ctx context.Context, message string) (history.Commit, error) {
	return h.engine.repo.Commit(ctx, message)
}

// CommitReviewed is Commit, but refuses changes that no longer have this [history.Revision].
func (h History) CommitReviewed(ctx context.Context, message, revision string) (history.Commit, error) {
	return h.engine.repo.CommitReviewed(ctx, message, revision)
}

// Earlier returns a resource as it was at a revision, and how restoring it would change authority.
func (h History) Earlier(ctx context.Context, id resources.ID, revision string) (history.Earlier, []AuthorityChange, error) {
	earlier, err := h.engine.repo.Earlier(ctx, id, revision)
	if err != nil {
		return earlier, nil, err
	}
	return earlier, authority.OfEdit(earlier.Before, earlier.After), nil
}

// Restore brings back a resource from a revision or from "trash"; from "", out
// of the current commit or else the trash. What it overwrites goes to the trash.
func (h History) Restore(ctx context.Context, id resources.ID, from string) (history.Restored, error) {
	defer h.engine.Reload()
	return h.engine.repo.Restore(ctx, id, from)
}
