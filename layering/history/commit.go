package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Commit commits the changed resources, and only them: whatever else is staged
// stays staged. It refuses, with [resources.Diagnostics], a change that is
// invalid or that makes another resource so. If git fails, as when a hook
// refuses, the index is as it was.
func (r Repo) Commit(ctx context.Context, message string) (Commit, error) {
	return r.CommitReviewed(ctx, message, "")
}

// CommitReviewed is [Repo.Commit] for changes that a person has reviewed. Unless
// revision is empty, it is refused if the changes no longer have that [Revision].
func (r Repo) CommitReviewed(ctx context.Context, message, revision string) (Commit, error) {
	if strings.TrimSpace(message) == "" {
		return Commit{}, resources.CodeUsage.Errorf("the commit message is empty").WithHint("say what changed, and why")
	}
	snapshot := r.Project.Load(r.Catalog)
	var changes []Change
	var files []string
	var head objectID
	err := r.at(ctx, "", func(t *tree) (err error) {
		snapshot = r.whole(ctx, t, snapshot)
		changes, err = r.pending(ctx, t, snapshot)
		if err != nil {
			return err
		}
		if revision != "" && revision != Revision(changes...) {
			return resources.CodeConflict.Errorf("nothing was committed: the files have changed since you reviewed them").
				WithHint("review the changes as they are now, and commit again")
		}
		if len(changes) == 0 {
			return nothingToCommit(r.onlyStaged(ctx, t, r.pathspecs(snapshot)))
		}
		changes, err = committable(changes)
		if err != nil {
			return err
		}
		before := r.Project.LoadFS(t, r.Catalog)
		if problems := newProblems(before, snapshot, changes); len(problems) > 0 {
			return problems
		}
		files = r.filesOf(t, changes)
		head = t.base()
		return nil
	})
	if err != nil {
		return Commit{}, err
	}
	if err := r.commitOnly(ctx, head, files, message); err != nil {
		return Commit{}, err
	}
	line, err := r.git().run(ctx, nil, "log", "--no-show-signature", "--encoding=UTF-8", logFormat, "-1")
	if err != nil {
		return Commit{}, err
	}
	commit, _, err := parseCommit(line)
	commit.Changes = changes
	return commit, err
}

func nothingToCommit(staged []layering.Change) error {
	if len(staged) > 0 {
		return resources.CodeNotFound.Errorf("nothing to commit: the change to %s is only staged", staged[0].File).
			WithHint("`git commit` commits it, and `git restore --staged` drops it")
	}
	return resources.CodeNotFound.Errorf("nothing to commit: no resource has changed").
		WithHint("other files are committed with git")
}

// committable returns the changes that git does not ignore, and fails if that is none.
func committable(changes []Change) ([]Change, error) {
	kept := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Ignored })
	if len(kept) == 0 {
		return nil, errAllIgnored(changes[0].File)
	}
	return kept, nil
}

func errAllIgnored(files ...string) error {
	return resources.CodeNotFound.Errorf("nothing to commit: git ignores %s", strings.Join(files, ", ")).
		WithHint("`git check-ignore -v` shows the rule")
}

// newProblems returns the errors of the changed resources, and of those that
// the change breaks. What was already broken, and is left alone, is no obstacle.
func newProblems(before, after *layering.Snapshot, changes []Change) (problems resources.Diagnostics) {
	changed := map[string]bool{}
	for _, change := range changes {
		for _, file := range change.files {
			changed[file] = true
		}
	}
	add := func(found resources.Diagnostics) {
		for _, d := range found {
			if d.Severity == resources.SeverityError && !slices.Contains(problems, d) {
				problems = append(problems, d)
			}
		}
	}
	add(slices.DeleteFunc(slices.Clone(after.Diagnostics), func(d resources.Diagnostic) bool { return !changed[d.File] }))
	for _, entry := range tracked(after) {
		if entry.Valid {
			continue
		}
		was, _ := before.Entry(entry.ID)
		edited := slices.ContainsFunc(entry.Files, func(file string) bool { return changed[file] })
		if was.Valid || edited {
			add(after.Problems(entry.ID))
		}
	}
	return problems
}

// filesOf names the files to commit, as git knows them.
func (r Repo) filesOf(t *tree, changes []Change) []string {
	var files []string
	for _, change := range changes {
		files = append(files, change.files...)
	}
	// What agt writes beside resources goes with them: the rule that ignores
	// config.local.toml, and the schemas that files name for editors.
	schemas, _ := fs.Glob(os.DirFS(r.Project.Root), ".ctx/schemas/*.json")
	for _, file := range append(schemas, ".ctx/.gitignore") {
		if !r.unchanged(t, file) {
			files = append(files, file)
		}
	}
	for i, file := range files {
		abs := r.Project.Abs(file)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
			files[i], _ = r.relative(filepath.Join(dir, filepath.Base(abs)))
		}
		if target, err := filepath.EvalSymlinks(abs); err == nil {
			if target, ok := r.relative(target); ok {
				files = append(files, target)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// commitOnly commits these files and no others, except those that git ignores.
// If the commit fails, it takes the files that it added out of the index again.
func (r Repo) commitOnly(ctx context.Context, head objectID, files []string, message string) error {
	git := r.git()
	withPathspecs := func(specs []string, args ...string) error {
		if len(specs) == 0 {
			return nil
		}
		return git.change(ctx, specs, append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
	}
	listing, err := git.run(ctx, nil, "ls-files", "-z")
	if err != nil {
		return err
	}
	known := setOf(splitNUL(listing))
	untracked := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, err := os.Lstat(r.Project.Abs(file))
		return known[file] || err != nil
	})
	ignored, err := git.ignored(ctx, untracked)
	if err != nil {
		return err
	}
	ignoredSet := setOf(ignored)
	isIgnored := func(file string) bool { return ignoredSet[file] }
	files = slices.DeleteFunc(files, isIgnored)
	untracked = slices.DeleteFunc(untracked, isIgnored)
	if len(files) == 0 {
		return errAllIgnored(ignored...)
	}

	specs := r.naming(ctx, untracked, "--others", "--exclude-standard")
	if err := withPathspecs(specs, "add", "--intent-to-add", "--ignore-removal"); err != nil {
		return err
	}
	// Given a folder, git commits the files in it that the index or the last commit has.
	specs = r.naming(ctx, files, "--with-tree="+string(head))
	err = withPathspecs(specs, "commit", "--quiet", "--only", "--message="+message)
	if err != nil {
		// The failure to commit is the one to report.
		_ = git.change(context.WithoutCancel(ctx), untracked, "update-index", "--force-remove", "-z", "--stdin")
	}
	if failure, ok := errors.AsType[*resources.Error](err); ok && strings.Contains(failure.Message, "partial commit") {
		failure.Hint = "finish or abort that with git first"
	}
	return err
}
