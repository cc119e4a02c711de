package journal

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"zombiezen.com/go/sqlite"

	"github.com/agt/agt/resources"
)

// diagnose returns an error with the cause of err and a hint, if the disk or the file is to blame. Otherwise it returns nil.
func (d *sqliteDriver) diagnose(err error) error {
	if err == nil {
		return nil
	}
	code := sqlite.ErrCode(err).ToPrimary()
	cause := err
	if code == sqlite.ResultIOErr || code == sqlite.ResultCantOpen { // SQLite keeps the system's error to itself
		cause = tryWriting(filepath.Dir(d.path))
	}
	switch {
	case code == sqlite.ResultFull || errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT):
		return resources.CodeUnavailable.Errorf("cannot write the journal %s: the disk is full", d.path).
			WithHint("free some space (.ctx/data/index can be deleted), then go on; `agt agent prune` makes the journal smaller")
	case code == sqlite.ResultReadOnly || errors.Is(cause, fs.ErrPermission) || errors.Is(cause, syscall.EROFS):
		return resources.CodeUnavailable.Errorf("cannot write the journal %s: it or its folder is read-only", d.path).
			WithHint("make both writable for this user, or name another place with [db] path in .ctx/config.local.toml")
	case code == sqlite.ResultCorrupt || code == sqlite.ResultNotADB:
		return resources.CodeInvalid.Errorf("the journal %s is damaged or cut short", d.path).
			WithHint("restore it from a backup, or move it and the files beside it that begin with its name away to start an empty one; " +
				"`sqlite3 FILE .recover` saves what is left")
	}
	return nil
}

// tryWriting returns what keeps a small file from being written in dir, if anything.
func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".agt-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 64<<10))
	return errors.Join(err, file.Close())
}

// openForReading opens a journal that cannot be written.
func (d *sqliteDriver) openForReading() error {
	err := d.openReadOnly("mode=ro")
	if err == nil {
		return nil
	}
	// mode=ro needs a file beside the journal, to index the write-ahead log.
	// immutable=1 does not, but it ignores the log, so the log must be empty.
	log, statErr := os.Stat(d.path + "-wal")
	if statErr == nil && log.Size() > 0 {
		return err
	}
	return d.openReadOnly("immutable=1")
}

func (d *sqliteDriver) openReadOnly(parameters string) (err error) {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(d.path), "/"), RawQuery: parameters}
	d.conn, err = sqlite.OpenConn(uri.String(), sqlite.OpenReadOnly|sqlite.OpenURI)
	if err != nil {
		return err
	}
	d.conn.SetBusyTimeout(busyTimeout)
	// With this, SQLite reads what is left of a file that is cut short.
	err = d.pragma("writable_schema = ON")
	if err == nil {
		_, err = formatOf(d)
	}
	if err != nil {
		d.disconnect()
	}
	return err
}

// migrateInMemory lets a read-only connection read a journal of an older format. It creates
// the missing tables as temporary ones, which last until the connection is closed.
func (d *sqliteDriver) migrateInMemory() error {
	version, err := formatOf(d)
	if err != nil {
		return err
	}
	if err := d.pragma("temp_store = MEMORY"); err != nil {
		return err
	}
	for _, step := range migrations()[version:] {
		// The stored tables cannot be given an index, and reading works without one.
		step.statements = slices.DeleteFunc(step.statements, func(statement string) bool {
			return strings.Contains(statement, " INDEX IF ")
		})
		for i, statement := range step.statements {
			step.statements[i] = strings.Replace(statement, "CREATE TABLE", "CREATE TEMP TABLE", 1)
		}
		if err := step.apply(d); err != nil {
			return err
		}
	}
	return nil
}
