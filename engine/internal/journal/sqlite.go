package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"
)

const (
	busyTimeout = time.Minute
	// lockPatience is how long to wait for a run's lock. A process that only checks the lock holds it briefly too.
	lockPatience = 250 * time.Millisecond
	lockRetry    = 5 * time.Millisecond
)

// OpenSQLite opens the journal at path, creating it if need be. Its locks are
// files in a folder beside it. A journal that exists and cannot be written
// still opens, and each write then fails with the cause.
func OpenSQLite(ctx context.Context, path string) (*Journal, error) {
	d := &sqliteDriver{path: path, locks: path + "-locks"}
	if err := d.connect(ctx); err != nil {
		return nil, err
	}
	return &Journal{driver: d}, nil
}

type sqliteDriver struct {
	path, locks string

	mu     sync.Mutex
	conn   *sqlite.Conn
	closed bool
	// synchronous is the pragma that conn last ran to say whether commits are synced.
	synchronous string
	// trouble says why conn can only read, or is nil.
	trouble error
}

// connect opens the file for writing or, failing that, for reading.
func (d *sqliteDriver) connect(ctx context.Context) error {
	d.disconnect()
	err := d.open(ctx)
	if err == nil {
		d.trouble = nil
		return nil
	}
	d.trouble = d.diagnose(err)
	if d.trouble == nil {
		return fmt.Errorf("cannot open the journal %s: %w", d.path, err)
	}
	if d.openForReading() != nil {
		return d.trouble
	}
	return nil
}

func (d *sqliteDriver) disconnect() {
	if d.conn != nil {
		d.conn.Close()
		d.conn = nil
	}
	d.synchronous = ""
}

func (d *sqliteDriver) open(ctx context.Context) error {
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
	// On macOS only fullfsync gets data past the drive's cache. Without secure_delete, a deleted note stays in the file.
	pragmas := []string{"fullfsync = ON", "secure_delete = ON", "journal_mode = WAL"}
	// Conversations are private. SQLite would make the file readable by all.
	if file, err := os.OpenFile(d.path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
		pragmas = slices.Insert(pragmas, 0, incrementalVacuum)
	}
	var err error
	d.conn, err = sqlite.OpenConn(d.path, sqlite.OpenReadWrite)
	if err != nil {
		return err
	}
	d.conn.SetBusyTimeout(busyTimeout)
	err = d.pragma(pragmas...)
	if err == nil {
		err = d.inTransaction(write, migrate)
	}
	if err != nil {
		d.disconnect()
	}
	return err
}

// pragma does not cache its statements, since a pragma acts when it is prepared.
func (d *sqliteDriver) pragma(pragmas ...string) error {
	for _, pragma := range pragmas {
		if err := sqlitex.ExecuteTransient(d.conn, "PRAGMA "+pragma, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *sqliteDriver) transact(ctx context.Context, mode access, fn func(tx) error) error {
	return d.use(ctx, mode, func() error { return d.inTransaction(mode, fn) })
}

// use runs work with sole use of the connection. If the disk or the file
// causes an error, it returns one that says so and gives a hint.
func (d *sqliteDriver) use(ctx context.Context, mode access, work func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return os.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// The trouble may be over, and a connection for reading may not see later writes.
	if d.trouble != nil || d.conn == nil {
		if err := d.connect(ctx); err != nil {
			return err
		}
	}
	if d.trouble != nil && mode != read {
		return d.trouble
	}
	err := work()
	if d.trouble != nil && err != nil && strings.Contains(err.Error(), "no such table") {
		// The trouble kept a migration from running.
		if d.migrateInMemory() != nil {
			return d.trouble
		}
		err = work()
	}
	return cmp.Or(d.diagnose(err), err)
}

func (d *sqliteDriver) inTransaction(mode access, fn func(tx) error) error {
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
	pragma := "synchronous = NORMAL"
	if mode == writeSynced {
		pragma = "synchronous = FULL"
	}
	if pragma != d.synchronous {
		d.synchronous = ""
		if err := d.pragma(pragma); err != nil {
			return err
		}
		d.synchronous = pragma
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
	// Try once without the deadline. If this process was paused, the deadline may have passed before any try.
	held, err := lock.TryLock()
	if err == nil && !held {
		_, err = lock.TryLockContext(patient, lockRetry)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrOwned
	}
	if err != nil {
		return nil, cmp.Or(d.diagnose(err), err)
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
	d.closed = true
	if conn == nil {
		return nil
	}
	return conn.Close()
}

// incrementalVacuum lets a file give back its free pages a few at a time. It
// takes effect in a new file, or at the next VACUUM.
const incrementalVacuum = "auto_vacuum = INCREMENTAL"

// shrink works in short steps, between which runs can write.
func (d *sqliteDriver) shrink(ctx context.Context) error {
	for free := int64(1); free > 0; {
		err := d.use(ctx, write, func() error {
			var mode int64
			err := d.query(`SELECT * FROM pragma_auto_vacuum, pragma_freelist_count`, nil, []any{&mode, &free}, nil)
			switch {
			case err != nil || free == 0:
				return err
			case mode != 0:
				return d.pragma("incremental_vacuum(2000)")
			}
			if err := d.pragma(incrementalVacuum); err != nil {
				return err
			}
			return sqlitex.ExecuteTransient(d.conn, "VACUUM", nil)
		})
		if err != nil {
			return err
		}
	}
	return d.use(ctx, write, func() error { return d.pragma("wal_checkpoint(TRUNCATE)") })
}
