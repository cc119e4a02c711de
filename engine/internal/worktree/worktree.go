// Package worktree gives a conversation its own branch and its own checkout of it.
//
// A checkout is on its branch only while it is open. At other times its HEAD is
// detached, so that a person can check out, merge or delete the branch as any other.
package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agt/agt/engine/internal/safegit"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitdir"
	"github.com/agt/agt/resources"
)

// branchFolder begins the name of every run's branch.
const branchFolder = "agt"

// NewBranch returns a name for the branch of an agent's new run.
func NewBranch(agent string) string {
	id := make([]byte, 4)
	rand.Read(id)
	// A dot is the only character of an agent's name that git can refuse.
	return fmt.Sprintf("%s/%s-%x", branchFolder, strings.ReplaceAll(agent, ".", "-"), id)
}

// Repository is the one that a project lies in.
type Repository struct {
	Project layering.Project
	Environ []string
}

func (r Repository) dir() string { return filepath.Join(r.Project.DataDir(), "worktrees") }

// Check fails if the repository cannot give a run a new branch.
func (r Repository) Check(ctx context.Context) error {
	g, err := r.git(ctx)
	if err != nil {
		return err
	}
	return checkBranchFolder(ctx, g)
}

// checkBranchFolder fails if a branch has the folder's name, since git cannot have both.
func checkBranchFolder(ctx context.Context, g *safegit.Git) error {
	if !hasBranch(ctx, g, branchFolder) {
		return nil
	}
	return resources.CodeConflict.Errorf("git cannot make a branch %s/… for the run while there is a branch %[1]s", branchFolder).
		WithHint("rename that one: `git branch -m " + branchFolder + " NEW-NAME`")
}

func hasBranch(ctx context.Context, g *safegit.Git, branch string) bool {
	_, err := g.Run(ctx, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return err == nil
}

func (r Repository) git(ctx context.Context) (*safegit.Git, error) {
	top := gitdir.Find(r.Project.Root).Top
	if top == "" {
		return nil, resources.CodeNotFound.Errorf("a worktree needs a git repository, and the project is in none").
			WithHint("run `git init` and commit, or do without: `agt agent undo` works outside git")
	}
	g, err := safegit.OpenWithFilters(ctx, top, r.Environ)
	if err != nil {
		return nil, err
	}
	if _, err := g.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err != nil {
		return nil, resources.CodeNotFound.Errorf("a worktree starts from HEAD, and the repository has no commit yet").
			WithHint("commit first")
	}
	return g, nil
}

// Checkout is a branch's work tree. One run at a time has it.
type Checkout struct {
	// Root is the project's root in the checkout.
	Root string
	// New says that Open made the branch.
	New bool

	repository Repository
	branch     string
	top        string
	lock       *flock.Flock
	main, git  *safegit.Git
}

// Checkout returns where a branch's checkout is, or would be. Open it before its other methods.
func (r Repository) Checkout(branch string) *Checkout {
	top := filepath.Join(r.dir(), path.Base(branch))
	below, _ := filepath.Rel(gitdir.Find(r.Project.Root).Top, r.Project.Root) // Outside git it is "", and Open fails.
	return &Checkout{Root: filepath.Join(top, below), repository: r, branch: branch, top: top, lock: flock.New(top + ".lock")}
}

// readyFile exists once the checkout is whole. Without it, half a checkout would be committed as deletions.
// It holds the commit at which agt last left the checkout, which tells a person's commits from agt's.
func (c *Checkout) readyFile() string { return c.top + ".ready" }

// Exists reports whether the checkout is there, and is still a linked work tree of the project's repository.
// Otherwise git commands in that folder would act on the repository around it, or on the one that it was copied from.
func (c *Checkout) Exists() bool {
	repo := gitdir.At(c.top)
	if !exists(c.readyFile()) || repo.GitDir == repo.CommonDir {
		return false
	}
	return sameFolder(repo.CommonDir, gitdir.Find(c.repository.Project.Root).CommonDir)
}

func sameFolder(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// checkLinked fails for a whole checkout that the repository no longer knows. It may hold work that no commit has.
func (c *Checkout) checkLinked() error {
	if c.Exists() || !exists(c.readyFile()) || !exists(c.top) {
		return nil
	}
	return resources.CodeInvalid.Errorf("%s is no longer a work tree of this repository", c.top).
		WithHint("if the project has moved, run `git worktree repair` with that full path; else delete the folder")
}

// Open takes the checkout and puts it on its branch, and makes either if it is missing. A new branch starts from HEAD.
func (c *Checkout) Open(ctx context.Context) error {
	leftOpen := c.LeftOpen()
	if err := c.take(ctx); err != nil {
		return err
	}
	err := c.attach(ctx)
	switch {
	case err == nil:
	case leftOpen:
		_ = c.lock.Close() // It stays marked as left open, so that its work is committed another time.
	default:
		c.release()
	}
	return err
}

func (c *Checkout) take(ctx context.Context) (err error) {
	c.main, err = c.repository.git(ctx)
	if err != nil {
		return err
	}
	if _, err := c.repository.Project.EnsureDataDir(); err != nil {
		return err
	}
	if err := os.MkdirAll(c.repository.dir(), 0o700); err != nil {
		return err
	}
	locked, err := c.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return resources.CodeBusy.Errorf("another run is working on branch %s", c.branch).WithHint("wait for it to stop")
	}
	if exists(c.takenFile()) {
		c.removeGitLocks()
	}
	if err := os.WriteFile(c.takenFile(), nil, 0o600); err != nil {
		_ = c.lock.Close()
		return err
	}
	return nil
}

// takenFile exists while a process has the checkout, and so still does if that process was killed.
func (c *Checkout) takenFile() string { return c.top + ".taken" }

// LeftOpen reports whether a process has opened the checkout and not closed it. That process may have been killed.
func (c *Checkout) LeftOpen() bool { return c.Exists() && exists(c.takenFile()) }

// removeGitLocks removes what a git that was killed along with agt has left, and would stop every later git.
// These locks are the checkout's and the branch's alone.
func (c *Checkout) removeGitLocks() {
	common := gitdir.Find(c.repository.Project.Root).CommonDir
	_ = os.Remove(filepath.Join(common, c.ref()+".lock"))
	if c.Exists() {
		own := gitdir.At(c.top).GitDir
		_ = os.Remove(filepath.Join(own, "index.lock"))
		_ = os.Remove(filepath.Join(own, "HEAD.lock"))
	}
}

// release undoes take. It may be called again.
func (c *Checkout) release() {
	if c.lock.Locked() {
		_ = os.Remove(c.takenFile())
		_ = c.lock.Close()
	}
}

func (c *Checkout) attach(ctx context.Context) error {
	if err := checkBranchFolder(ctx, c.main); err != nil {
		return err
	}
	if c.Exists() {
		return c.switchToBranch(ctx)
	}
	c.New = !hasBranch(ctx, c.main, c.branch)
	if err := c.create(ctx); err != nil {
		return err
	}
	err := c.switchToBranch(ctx)
	if err != nil {
		// Nothing has used the checkout, and there may be no run that prune would find it by.
		_ = c.Remove(context.WithoutCancel(ctx))
	}
	return err
}

// switchToBranch takes uncommitted edits along, so the next commit has them.
func (c *Checkout) switchToBranch(ctx context.Context) (err error) {
	c.git, err = safegit.OpenWithFilters(ctx, c.top, c.repository.Environ)
	if err != nil {
		return err
	}
	if err := c.keepCommits(ctx); err != nil {
		return err
	}
	args := []string{"switch", "--quiet", "--no-guess", c.branch}
	if !hasBranch(ctx, c.main, c.branch) {
		args = []string{"switch", "--quiet", "--no-track", "--create", c.branch}
	}
	if _, err := c.git.Run(ctx, args...); err != nil {
		return c.errNotTakenUp(err)
	}
	// A project that is one folder of its repository may have no file in the commit.
	return os.MkdirAll(c.Root, 0o755)
}

// errNotTakenUp passes on git's refusal to use the branch.
func (c *Checkout) errNotTakenUp(refusal error) error {
	return resources.CodeConflict.Errorf("branch %s cannot be taken up: %v", c.branch, refusal).
		WithHint("if you have it checked out, switch to another branch first; if git names edits in " + c.top + ", stash them there")
}

func (c *Checkout) ref() string { return "refs/heads/" + c.branch }

func (c *Checkout) create(ctx context.Context) error {
	if err := c.checkLinked(); err != nil {
		return err
	}
	from := c.ref()
	if c.New {
		from = "HEAD"
	}
	start, err := c.main.Run(ctx, "rev-parse", "--verify", from)
	if err != nil {
		return err
	}
	err = c.inTurn(ctx, func() error {
		if err := c.deleteFiles(); err != nil {
			return err
		}
		// Twice --force takes over what git remembers of a checkout that was deleted or cut off.
		_, err := c.main.Run(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", c.top, start)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(c.readyFile(), []byte(start), 0o600)
}

// inTurn waits for other processes, since git fails on a work tree that another git has half made.
func (c *Checkout) inTurn(ctx context.Context, change func() error) error {
	turn := flock.New(filepath.Join(c.repository.dir(), "turn"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	return change()
}

func (c *Checkout) deleteFiles() error {
	return errors.Join(os.RemoveAll(c.readyFile()), os.RemoveAll(c.top))
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// Commit commits all that has changed in the checkout, if anything has. It runs no hook, and signs nothing.
func (c *Checkout) Commit(ctx context.Context, message string) error {
	if !c.isOnBranch(ctx) {
		return fmt.Errorf("%s is no longer on branch %s", c.top, c.branch)
	}
	if _, err := c.git.Run(ctx, "add", "--all"); err != nil {
		return err
	}
	staged, err := c.git.Run(ctx, "diff-index", "--cached", "--name-only", "HEAD")
	if staged == "" {
		return err
	}
	args := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	if _, err := c.git.Run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		args = append(args, "-c", "user.name=agt", "-c", "user.email=agt@localhost")
	}
	_, err = c.git.Run(ctx, append(args, "commit", "--quiet", "--no-gpg-sign", "--message", message)...)
	return err
}

func (c *Checkout) isOnBranch(ctx context.Context) bool {
	if !c.Exists() {
		return false
	}
	head, _ := c.git.Run(ctx, "symbolic-ref", "--quiet", "HEAD") // It fails for a detached HEAD.
	return head == c.ref()
}

// Close lets go of the branch and of the checkout.
func (c *Checkout) Close(ctx context.Context) {
	if c.isOnBranch(ctx) {
		// Without this note, agt's own commits would pass for a person's once the branch is deleted or rewritten.
		head, _ := c.git.Run(ctx, "rev-parse", "--verify", "HEAD")
		_ = os.WriteFile(c.readyFile(), []byte(head), 0o600)
		// If this fails, git will tell a person where the branch is checked out.
		_, _ = c.git.Run(ctx, "update-ref", "--no-deref", "HEAD", "HEAD")
	}
	c.release()
}

// Remove deletes an open checkout, and closes it. The branch stays.
func (c *Checkout) Remove(ctx context.Context) error {
	defer c.release()
	return c.inTurn(ctx, func() error {
		if err := c.deleteFiles(); err != nil {
			return err
		}
		_, err := c.main.Run(ctx, "worktree", "remove", "--force", c.top)
		return errors.Join(err, os.Remove(c.lock.Path()))
	})
}

// Discard is Remove, and also deletes the branch. It is for a new one that nothing has used.
func (c *Checkout) Discard(ctx context.Context) error {
	if err := c.Remove(ctx); err != nil {
		return err
	}
	_, err := c.main.Run(ctx, "update-ref", "-d", c.ref())
	return err
}

// Retire commits what a killed run has left in the checkout, and deletes the
// checkout. Unlike Open, it needs no branch: that may be merged and gone.
// It fails, and deletes nothing, if a person's work would be lost.
func (c *Checkout) Retire(ctx context.Context, message string) error {
	if !exists(c.top) {
		return nil
	}
	if err := c.take(ctx); err != nil {
		return err
	}
	defer c.release()
	if err := c.checkLinked(); err != nil {
		return err
	}
	if c.Exists() {
		if err := c.keepWork(ctx, message); err != nil {
			return err
		}
	}
	return c.Remove(ctx)
}
