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
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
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
	if err := soundConfig(snapshot, "db"); err != nil {
		return nil, err
	}
	err := e.Trust().require(ctx, trust.Database(snapshot))
	if err != nil {
		return nil, err
	}
	if db := snapshot.Config.DB; db.URLEnv != "" {
		url := e.getenv(db.URLEnv)
		if url == "" {
			return nil, refuse("invalid", "set it to a URL such as postgres://user:password@host:5432/database", "$%s is not set, and [db] url_env names it", db.URLEnv)
		}
		e.opened, err = journal.OpenPostgres(ctx, url, cmp.Or(db.Project, "default"))
		return e.opened, err
	}
	path := e.project.Abs(snapshot.Config.DB.Path)
	if strings.HasPrefix(path, e.project.DataDir()+string(filepath.Separator)) {
		_, err = e.project.EnsureDataDir()
	} else if layering.Tracked(path) {
		// It could have come with a clone, bringing grants and approvals that nobody here gave.
		err = refuse("invalid", "run `git rm --cached` on it if the runs in it are your own, and `git rm` if not",
			"refusing to use the journal %s: it is tracked by git", snapshot.Config.DB.Path)
	}
	if err != nil {
		return nil, err
	}
	e.opened, err = journal.OpenSQLite(ctx, path)
	return e.opened, err
}

// existingJournal is for readers: it returns nil rather than create a journal.
func (e *Engine) existingJournal(ctx context.Context) (*journal.Journal, error) {
	snapshot := e.Snapshot()
	if db := snapshot.Config.DB; db.URLEnv == "" && soundConfig(snapshot, "db") == nil {
		if _, err := os.Lstat(e.project.Abs(db.Path)); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	return e.journal(ctx)
}
