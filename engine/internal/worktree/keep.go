package worktree

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agt/agt/engine/internal/safegit"
	"github.com/agt/agt/resources"
)

// keepWork sees to it that a branch has all the work in the checkout, or fails. message is for a killed run's work.
func (c *Checkout) keepWork(ctx context.Context, message string) (err error) {
	c.git, err = safegit.OpenWithFilters(ctx, c.top, c.repository.Environ)
	if err != nil {
		return err
	}
	if c.isOnBranch(ctx) {
		return c.Commit(ctx, message)
	}
	edits, err := c.git.Run(ctx, "status", "--porcelain", "--untracked-files=normal")
	if err != nil {
		return err
	}
	if edits != "" {
		return resources.CodeConflict.Errorf("it has edits that are not committed").
			WithHint("commit them there on a branch, or give them up with `git worktree remove --force " + c.top + "`")
	}
	return c.keepCommits(ctx)
}

// keepCommits moves the branch forward to the commits that a person has made on the detached HEAD.
// It fails if they do not follow from the branch, since nothing would lead to them once HEAD has moved.
func (c *Checkout) keepCommits(ctx context.Context) error {
	left, err := os.ReadFile(c.readyFile())
	if err != nil {
		return err
	}
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--not", "--branches", "--tags", "--remotes"}
	args = append(args, strings.Fields(string(left))...)
	commit, err := c.git.Run(ctx, append(args, "--")...)
	if commit == "" || err != nil {
		return err
	}
	if _, err := c.git.Run(ctx, "merge-base", "--is-ancestor", c.ref(), commit); err != nil {
		return resources.CodeConflict.Errorf("commit %.12s, made in %s, is on no branch and does not follow from %s", commit, c.top, c.branch).
			WithHint(fmt.Sprintf("keep it with `git branch NAME %.12s`", commit))
	}
	// Unlike update-ref, this refuses a branch that is checked out elsewhere.
	if _, err := c.git.Run(ctx, "branch", "--force", c.branch, commit); err != nil {
		return c.errNotTakenUp(err)
	}
	return nil
}

// Ignored lists what git ignores in an open checkout, which no commit has. The paths start at
// the checkout's top. A folder that is ignored as a whole is listed once, and ends with a slash.
func (c *Checkout) Ignored(ctx context.Context) ([]string, error) {
	status, err := c.git.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored", "--untracked-files=normal")
	var paths []string
	for entry := range strings.SplitSeq(status, "\x00") {
		path, isIgnored := strings.CutPrefix(entry, "!! ")
		if isIgnored {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Top returns the checkout's own folder, which is [Checkout.Root] or lies above it.
func (c *Checkout) Top() string { return c.top }
