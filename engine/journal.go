package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/layering/gitignore"
	"github.com/agt/agt/resources"
)

// journal opens the project's journal, creating it if need be. It then stays
// open: a change of [db] takes a restart.
func (e *Engine) journal(ctx context.Context) (*journal.Journal, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.opened != nil {
		return e.opened, nil
	}
	snapshot := e.Snapshot()
	if err := problem.InTables(snapshot, "db"); err != nil {
		return nil, err
	}
	err := e.trust.Require(ctx, trust.Database(snapshot))
	if err != nil {
		return nil, err
	}
	if db := snapshot.Config.DB; db.URLEnv != "" {
		url := e.getenv(db.URLEnv)
		if url == "" {
			return nil, resources.CodeInvalid.Errorf("$%s is not set, and [db] url_env names it", db.URLEnv).
				WithHint("set it to a URL such as postgres://user:password@host:5432/database")
		}
		e.opened, err = journal.OpenPostgres(ctx, url, cmp.Or(db.Project, "default"))
		return e.opened, err
	}
	path := e.project.Abs(snapshot.Config.DB.Path)
	if strings.HasPrefix(path, e.project.DataDir()+string(filepath.Separator)) {
		_, err = e.project.EnsureDataDir()
	} else {
		err = e.guardJournal(snapshot)
	}
	if err != nil {
		return nil, err
	}
	e.opened, err = journal.OpenSQLite(ctx, path)
	return e.opened, err
}

// journalFiles returns the files of an SQLite journal, both as configured and where a link leads.
func journalFiles(snapshot *layering.Snapshot) []string {
	if snapshot.Config.DB.URLEnv != "" {
		return nil
	}
	path := snapshot.Project.Abs(snapshot.Config.DB.Path)
	files := journal.Files(path)
	if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
		files = append(files, journal.Files(target)...)
	}
	return files
}

// guardJournal keeps a journal outside the data folder out of git. One that git
// tracks could have come with a clone, bringing grants and approvals that nobody here gave.
func (e *Engine) guardJournal(snapshot *layering.Snapshot) error {
	files := journalFiles(snapshot)
	for _, file := range files {
		if layering.Tracked(file) {
			name := snapshot.Config.DB.Path
			if file != files[0] {
				name += ", with " + filepath.Base(file)
			}
			return resources.CodeInvalid.Errorf("refusing to use the journal %s: it is tracked by git", name).
				WithHint("run `git rm --cached` on it if the runs in it are your own, and `git rm` if not")
		}
	}
	for _, file := range files {
		if err := gitignore.Exclude(file); err != nil {
			e.warn("git may not ignore the journal: " + err.Error())
			break
		}
	}
	return nil
}

// existingJournal is for readers: it returns nil rather than create a journal.
func (e *Engine) existingJournal(ctx context.Context) (*journal.Journal, error) {
	snapshot := e.Snapshot()
	if db := snapshot.Config.DB; db.URLEnv == "" && problem.InTables(snapshot, "db") == nil {
		if _, err := os.Lstat(e.project.Abs(db.Path)); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	return e.journal(ctx)
}
