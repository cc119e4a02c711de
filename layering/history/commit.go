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
	if strings.TrimSpace(message) == "" {
		return Commit{}, &resources.Error{Code: "usage", Message: "the commit message is empty", Hint: "say what changed, and why"}
	}
	snapshot := r.Project.Load(r.Catalog)
	var changes []Change
	var files []string
	err := r.at(ctx, "", func(t *tree) (err error) {
		if changes, err = r.pending(ctx, t, snapshot); err != nil {
			return err
		}
		if changes, err = committable(changes); err != nil {
			return err
		}
		if problems := newProblems(r.Project.LoadFS(t, r.Catalog), snapshot, changes); len(problems) > 0 {
			return problems
		}
		files = r.filesOf(t, changes)
		return nil
	})
	if err != nil {
		return Commit{}, err
	}
	if err := r.commitOnly(ctx, files, message); err != nil {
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

func committable(changes []Change) ([]Change, error) {
	kept := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Ignored })
	switch {
	case len(kept) > 0:
		return kept, nil
	case len(changes) > 0:
		return nil, &resources.Error{Code: "not_found", Message: "nothing to commit: git ignores " + changes[0].File, Hint: "`git check-ignore -v` shows the rule"}
	}
	return nil, &resources.Error{Code: "not_found", Message: "nothing to commit: no resource has changed", Hint: "other files are committed with git"}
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
		if was, _ := before.Entry(entry.ID); !entry.Valid && (was.Valid || slices.ContainsFunc(entry.Files, func(f string) bool { return changed[f] })) {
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

func (r Repo) commitOnly(ctx context.Context, files []string, message string) error {
	git := r.git()
	withFiles := func(files []string, args ...string) error {
		if len(files) == 0 {
			return nil
		}
		_, err := git.run(ctx, literal(files), append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		return err
	}
	listing, err := git.run(ctx, nil, "ls-files", "-z")
	if err != nil {
		return err
	}
	known := splitNUL(listing)
	slices.Sort(known)
	untracked := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, found := slices.BinarySearch(known, file)
		_, err := os.Lstat(r.Project.Abs(file))
		return found || err != nil
	})
	ignored, err := git.ignored(ctx, untracked)
	if err != nil {
		return err
	}
	isIgnored := func(file string) bool { return slices.Contains(ignored, file) }
	files, untracked = slices.DeleteFunc(files, isIgnored), slices.DeleteFunc(untracked, isIgnored)
	if len(files) == 0 {
		return &resources.Error{Code: "not_found", Message: "nothing to commit: git ignores " + strings.Join(ignored, ", "), Hint: "`git check-ignore -v` shows the rule"}
	}

	if err := withFiles(untracked, "add", "--intent-to-add"); err != nil {
		return err
	}
	if err = withFiles(files, "commit", "--quiet", "--only", "--message="+message); err != nil {
		// The failure to commit is the one to report.
		_, _ = git.run(context.WithoutCancel(ctx), untracked, "update-index", "--force-remove", "-z", "--stdin")
	}
	if failure, ok := errors.AsType[*resources.Error](err); ok && strings.Contains(failure.Message, "partial commit") {
		failure.Hint = "finish or abort that with git first"
	}
	return err
}
