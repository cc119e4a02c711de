package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"
)

const (
	busyTimeout = time.Minute
	// lockPatience outlasts someone who only looks whether a lock is held.
	lockPatience = 250 * time.Millisecond
	lockRetry    = 5 * time.Millisecond
)

// OpenSQLite opens the journal at path, creating it if need be. Its locks are
// files in a folder beside it.
func OpenSQLite(ctx context.Context, path string) (*Journal, error) {
	d := &sqliteDriver{locks: path + "-locks"}
	if err := d.open(ctx, path); err != nil {
		return nil, fmt.Errorf("cannot open the journal %s: %w", path, err)
	}
	return &Journal{driver: d}, nil
}

type sqliteDriver struct {
	locks string
	mu    sync.Mutex
	conn  *sqlite.Conn
}

func (d *sqliteDriver) open(ctx context.Context, path string) error {
	if err := os.MkdirAll(d.locks, 0o700); err != nil {
		return err
	}
	// SQLite does not wait its turn when several processes switch a new file to WAL.
	opening := flock.New(filepath.Join(d.locks, "open"))
	defer opening.Close()
	ctx, cancel := context.WithTimeout(ctx, busyTimeout)
	defer cancel()
	if _, err := opening.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	// Conversations are private. SQLite would make the file readable by all.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	conn, err := sqlite.OpenConn(path, sqlite.OpenReadWrite)
	if err != nil {
		return err
	}
	d.conn = conn
	conn.SetBusyTimeout(busyTimeout)
	if err = sqlitex.ExecuteTransient(conn, "PRAGMA journal_mode = WAL", nil); err == nil {
		err = migrate(ctx, d)
	}
	if err != nil {
		conn.Close()
	}
	return err
}

func (d *sqliteDriver) transact(ctx context.Context, mode access, fn func(tx) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.conn == nil {
		return os.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.begin(mode); err != nil {
		return err
	}
	err := fn(d)
	if err == nil {
		_, err = d.exec("COMMIT")
	}
	if err != nil && !d.conn.AutocommitEnabled() {
		_, rollbackErr := d.exec("ROLLBACK")
		err = errors.Join(err, rollbackErr)
	}
	return err
}

func (d *sqliteDriver) begin(mode access) error {
	if mode == read {
		return sqlitex.Execute(d.conn, "BEGIN", nil)
	}
	pragma := "PRAGMA synchronous = NORMAL"
	if mode == writeSynced {
		pragma = "PRAGMA synchronous = FULL"
	}
	// A pragma acts when it is prepared, so it cannot be a cached statement.
	if err := sqlitex.ExecuteTransient(d.conn, pragma, nil); err != nil {
		return err
	}
	return sqlitex.Execute(d.conn, "BEGIN IMMEDIATE", nil)
}

func (d *sqliteDriver) exec(query string, args ...any) (int64, error) {
	err := sqlitex.Execute(d.conn, query, &sqlitex.ExecOptions{Args: args})
	return int64(d.conn.Changes()), err
}

func (d *sqliteDriver) query(query string, args, dest []any, each func() error) error {
	return sqlitex.Execute(d.conn, query, &sqlitex.ExecOptions{Args: args, ResultFunc: func(row *sqlite.Stmt) error {
		for i, target := range dest {
			switch target := target.(type) {
			case *string:
				*target = row.ColumnText(i)
			case *int64:
				*target = row.ColumnInt64(i)
			}
		}
		if each == nil {
			return nil
		}
		return each()
	}})
}

func (d *sqliteDriver) lock(ctx context.Context, run string) (func(bool), error) {
	lock := flock.New(filepath.Join(d.locks, run))
	patient, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	// The first try comes outside the deadline, which a paused process may outsleep.
	held, err := lock.TryLock()
	if err == nil && !held {
		_, err = lock.TryLockContext(patient, lockRetry)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrOwned
	}
	if err != nil {
		return nil, err
	}
	return func(forGood bool) {
		lock.Close()
		if forGood {
			os.Remove(lock.Path())
		}
	}, nil
}

func (d *sqliteDriver) locked(_ context.Context, run string) (bool, error) {
	lock := flock.New(filepath.Join(d.locks, run), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

func (d *sqliteDriver) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	conn := d.conn
	d.conn = nil
	return conn.Close()
}
