package journal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/agt/agt/resources"
)

const (
	// outagePatience is how long an operation waits for a database that went away.
	outagePatience = time.Minute
	outageRetry    = 200 * time.Millisecond
	// silenceLimit is how long a process may be paused or cut off before
	// the server ends the sessions that hold its locks.
	silenceLimit = "30s"
)

// OpenPostgres opens a project's journal, creating it if need be. Each
// project has a schema of its own.
func OpenPostgres(ctx context.Context, url, project string) (*Journal, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's error quotes the URL, and may not find the password in a broken one.
		return nil, resources.CodeInvalid.Errorf("the database URL is not a PostgreSQL URL").
			WithHint("write it as postgres://user:password@host:5432/database")
	}
	d := &postgresDriver{schema: schemaName(project)}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 10*time.Second)
	params := config.ConnConfig.RuntimeParams
	params["application_name"] = cmp.Or(params["application_name"], "agt")
	config.AfterConnect = d.configure
	d.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	d.locks = newPostgresLocks(d.pool)
	if err := d.prepare(ctx); err != nil {
		d.pool.Close()
		return nil, fmt.Errorf("cannot open the journal in PostgreSQL: %w", err)
	}
	return &Journal{driver: d}, nil
}

// Postgres returns the pool and the schema of a journal in PostgreSQL, for the
// queue to share. The pool is nil for any other journal.
func (j *Journal) Postgres() (pool *pgxpool.Pool, schema string) {
	if d, ok := j.driver.(*postgresDriver); ok {
		return d.pool, d.schema
	}
	return nil, ""
}

// schemaName is readable, needs no quoting, and differs for every project.
func schemaName(project string) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, project)
	if plain == project && len(plain) <= 24 {
		return "agt_" + plain
	}
	hash := sha256.Sum256([]byte(project))
	return fmt.Sprintf("agt_%.24s_%x", plain, hash[:6])
}

type postgresDriver struct {
	pool   *pgxpool.Pool
	schema string
	locks  *postgresLocks
	// hasSessions is set once a connection is known to keep its session.
	hasSessions atomic.Bool
}

// configure sets up a new connection. It makes every commit durable: otherwise a crash of the
// server could lose events, and an owner that survived would append to a log with a gap in it.
func (d *postgresDriver) configure(ctx context.Context, conn *pgx.Conn) error {
	if !d.hasSessions.Load() {
		if err := requireSessions(ctx, conn); err != nil {
			return err
		}
		d.hasSessions.Store(true)
	}
	_, err := conn.Exec(ctx, `SET search_path = `+d.schema+`;
		SET default_transaction_isolation = 'read committed';
		SET idle_in_transaction_session_timeout = '`+silenceLimit+`';
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

func (d *postgresDriver) prepare(ctx context.Context) error {
	return Exclusively(ctx, d.pool, d.schema, func() error {
		// A role that was given its schema need not be allowed to create one.
		var hasSchema, hasLocks bool
		const query = `SELECT to_regnamespace($1) IS NOT NULL, to_regclass('locks') IS NOT NULL`
		err := d.pool.QueryRow(ctx, query, d.schema).Scan(&hasSchema, &hasLocks)
		if err == nil && !hasSchema {
			_, err = d.pool.Exec(ctx, `CREATE SCHEMA `+d.schema)
		}
		if err == nil && !hasLocks {
			_, err = d.pool.Exec(ctx, createLocks)
		}
		if err != nil {
			return err
		}
		return d.transact(ctx, write, migrate)
	})
}

// Exclusively runs a migration of schema while no other process does.
func Exclusively(ctx context.Context, pool *pgxpool.Pool, schema string, migration func() error) error {
	ctx, cancel := context.WithTimeout(ctx, busyTimeout)
	defer cancel()
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack() // closing it is what releases the lock
	defer conn.Close(ctx)
	lock := `SET idle_session_timeout = '` + silenceLimit + `'; SELECT pg_advisory_lock(hashtext('agt'), hashtext('` + schema + `'))`
	if _, err := conn.Exec(ctx, lock); err != nil {
		return err
	}
	return migration()
}

// patiently repeats attempt while the database is away.
func patiently(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, outagePatience)
	defer cancel()
	for {
		err := attempt(ctx)
		if !IsOutage(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("the database cannot be reached (%w): %w", ctx.Err(), err)
		case <-time.After(outageRetry):
		}
	}
}

// IsOutage reports whether err says that PostgreSQL is away, and may come back.
func IsOutage(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A broken connection, a server stopping or starting, too many clients, an idle transaction.
		return strings.HasPrefix(e.Code, "08") || strings.HasPrefix(e.Code, "57P") || e.Code == "53300" || e.Code == "25P03"
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// transact runs fn again if the server restarts meanwhile. It does not repeat a
// commit that got no answer, since that may have taken effect.
func (d *postgresDriver) transact(ctx context.Context, mode access, fn func(tx) error) error {
	if mode == read {
		return fn(postgresTx{ctx: ctx, db: d.pool, retry: true})
	}
	var commitErr error
	err := patiently(ctx, func(ctx context.Context) error {
		t, err := d.pool.Begin(ctx)
		if err != nil {
			return err
		}
		if err := fn(postgresTx{ctx: ctx, db: t}); err != nil {
			_ = t.Rollback(ctx)
			return err
		}
		commitErr = t.Commit(ctx)
		return nil
	})
	return cmp.Or(err, commitErr)
}

// postgresTx is a transaction or, for reads, the pool: each statement sees what
// was committed before it either way.
type postgresTx struct {
	ctx context.Context
	db  interface {
		Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
		Query(context.Context, string, ...any) (pgx.Rows, error)
	}
	retry bool
}

// translate rewrites a query for PostgreSQL: ?1 becomes $1, and text columns sort by their bytes, as in SQLite.
func translate(query string) string {
	if strings.HasPrefix(query, "CREATE TABLE") {
		query = strings.ReplaceAll(query, " TEXT", ` TEXT COLLATE "C"`)
	}
	return strings.ReplaceAll(query, "?", "$")
}

func (t postgresTx) exec(query string, args ...any) (int64, error) {
	tag, err := t.db.Exec(t.ctx, translate(query), args...)
	return tag.RowsAffected(), err
}

// query fetches all rows before it hands over the first, so that a retry shows none twice.
func (t postgresTx) query(query string, args, dest []any, each func() error) error {
	var all [][]any
	fetch := func(ctx context.Context) error {
		rows, err := t.db.Query(ctx, translate(query), args...)
		if err == nil {
			all, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		}
		return err
	}
	var err error
	if t.retry {
		err = patiently(t.ctx, fetch)
	} else {
		err = fetch(t.ctx)
	}
	if err != nil {
		return err
	}
	for _, values := range all {
		if err := assign(dest, values); err != nil {
			return err
		}
		if each == nil {
			continue
		}
		if err := each(); err != nil {
			return err
		}
	}
	return nil
}

func assign(dest, values []any) error {
	for i, value := range values {
		ok := false
		switch target := dest[i].(type) {
		case *string:
			*target, ok = value.(string)
		case *int64:
			*target, ok = value.(int64)
		}
		if !ok {
			return fmt.Errorf("column %d is a %T, which does not fit a %T", i+1, value, dest[i])
		}
	}
	return nil
}

func (d *postgresDriver) lock(ctx context.Context, run string) (func(bool), error) {
	return d.locks.take(ctx, run)
}

func (d *postgresDriver) locked(ctx context.Context, run string) (bool, error) {
	return d.locks.taken(ctx, run)
}

// shrink does nothing: autovacuum makes the space of deleted rows free for new ones.
func (d *postgresDriver) shrink(context.Context) error { return nil }

func (d *postgresDriver) close() error {
	d.locks.close()
	d.pool.Close()
	return nil
}
