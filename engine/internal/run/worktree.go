package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/changes"
	"github.com/agt/agt/engine/internal/excerpt"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/worktree"
)

// rootOf returns the folder whose files a run works on.
func (h *Host) rootOf(state *journal.State) string {
	if state.Branch == "" {
		return h.Worktrees.Project.Root
	}
	return h.Worktrees.Checkout(state.Branch).Root
}

// enter returns the host for a run. For one that has a branch, it opens the
// checkout, and the host's tools work there. Resources, trust and the journal stay the project's.
func (h *Host) enter(ctx context.Context, state *journal.State) (*Host, *worktree.Checkout, error) {
	if state.Branch == "" {
		return h, nil, nil
	}
	checkout := h.Worktrees.Checkout(state.Branch)
	if err := checkout.Open(ctx); err != nil {
		return nil, nil, err
	}
	moved := *h
	moved.Tools = h.Tools.In(checkout.Root)
	return &moved, checkout, nil
}

// commit puts a run's work on its branch. checkout may be nil.
func (h *Host) commit(ctx context.Context, checkout *worktree.Checkout, message string) error {
	if checkout == nil {
		return nil
	}
	if err := checkout.Commit(context.WithoutCancel(ctx), message); err != nil {
		return fmt.Errorf("the work in %s was not committed: %w", checkout.Root, err)
	}
	return nil
}

// commitAtStop commits the work of a run that has stopped, and warns of what stays off
// the branch. It reports whether the branch now has all that is worth keeping of the checkout, which may be nil.
func (h *Host) commitAtStop(ctx context.Context, checkout *worktree.Checkout, state *journal.State) bool {
	if checkout == nil {
		return false
	}
	if err := h.commit(ctx, checkout, commitMessage(state)); err != nil {
		h.Warn(err.Error())
		return false
	}
	if state.Schedule != "" {
		return true // Keeping each run's caches and build output would fill the disk.
	}
	ignored, err := checkout.Ignored(context.WithoutCancel(ctx))
	if len(ignored) > 0 {
		const warning = "branch %s does not have what git ignores: %s. That stays in %s, until `agt agent prune` deletes it"
		h.Warn(fmt.Sprintf(warning, state.Branch, excerpt.List(ignored, 5), checkout.Top()))
	}
	return len(ignored) == 0 && err == nil
}

// onBranch leaves out the changes in a checkout that no commit can have: folders, and files that git ignores.
func (h *Host) onBranch(ctx context.Context, state *journal.State, files []changes.File) []changes.File {
	var names []string
	for _, file := range files {
		names = append(names, file.File)
	}
	repo := h.Files.Repo
	repo.Project.Root = h.rootOf(state)
	ignored := map[string]bool{}
	for _, name := range repo.Ignored(ctx, names) {
		ignored[name] = true
	}
	return slices.DeleteFunc(files, func(file changes.File) bool {
		return ignored[file.File] || strings.HasSuffix(file.File, "/")
	})
}

func commitMessage(state *journal.State) string {
	const longestSubject = 72
	subject, _, _ := strings.Cut(strings.TrimSpace(state.Input), "\n")
	subject = strings.ReplaceAll(subject, "\x00", "")
	return fmt.Sprintf("%.*s\n\nAgent: %s\nRun: %s", longestSubject, subject, state.Agent, state.ID)
}

// leaveCheckout closes the attempt's checkout, and deletes it if nothing in it is worth keeping.
func (a *attempt) leaveCheckout() {
	ctx := context.Background()
	var err error
	switch state := a.state; {
	case a.checkout == nil:
	case a.checkout.New && state.Pin == nil:
		err = a.checkout.Discard(ctx)
	case a.allOnBranch && state.Status.Final() && state.Files == (journal.FileCounts{}) && !state.Continues() && a.spec.Servers == nil:
		// A schedule that finds nothing to do must not fill the disk.
		err = a.checkout.Remove(ctx)
	default:
		a.checkout.Close(ctx)
	}
	if err != nil {
		a.host.Warn("the run's checkout was not deleted: " + err.Error())
	}
}
