package journal

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Each process picks a random holder number. It shows that it is alive by holding the
// advisory lock of that number, on a connection of its own. A run is locked while its
// row in the table of locks names a holder that is alive.
//
// A killed process thus loses its locks at once, and one that is paused or cut off loses
// them after silenceLimit. When the server restarts, holders have ten seconds to reconnect.
const (
	createLocks = `CREATE TABLE locks (run TEXT PRIMARY KEY, holder BIGINT NOT NULL, since TIMESTAMPTZ NOT NULL)`
	holderLives = `(NOT pg_try_advisory_xact_lock_shared(locks.holder)
		OR locks.since < pg_postmaster_start_time() AND now() < pg_postmaster_start_time() + interval '10 seconds')`

	heartbeat     = time.Second
	answerTimeout = 10 * time.Second
)

type postgresLocks struct {
	pool   *pgxpool.Pool
	holder int64

	// starting guards stop, which is nil until the first lock is taken.
	starting sync.Mutex
	stop     func()

	mu sync.Mutex
	// runs holds the runs that this process has a row for: true while it is
	// wanted, and false once it only remains to be deleted.
	runs map[string]bool
}

func newPostgresLocks(pool *pgxpool.Pool) *postgresLocks {
	return &postgresLocks{pool: pool, holder: rand.Int64(), runs: map[string]bool{}}
}

func (l *postgresLocks) take(ctx context.Context, run string) (func(bool), error) {
	if err := l.start(ctx); err != nil {
		return nil, err
	}
	l.mu.Lock()
	_, held := l.runs[run]
	if !held {
		l.runs[run] = true
	}
	l.mu.Unlock()
	if held {
		return nil, ErrOwned
	}
	err := patiently(ctx, func(ctx context.Context) error {
		tag, err := l.pool.Exec(ctx, `INSERT INTO locks VALUES ($1, $2, now())
			ON CONFLICT (run) DO UPDATE SET holder = $2, since = now() WHERE locks.holder = $2 OR NOT `+holderLives, run, l.holder)
		if err == nil && tag.RowsAffected() == 0 {
			return ErrOwned
		}
		return err
	})
	release := sync.OnceFunc(func() { l.release(context.Background(), run) })
	if err != nil {
		release()
		return nil, err
	}
	return func(bool) { release() }, nil
}

// release deletes a run's row. If that fails, the next heartbeat tries again.
func (l *postgresLocks) release(ctx context.Context, run string) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := l.pool.Exec(ctx, `DELETE FROM locks WHERE run = $1 AND holder = $2`, run, l.holder)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.runs[run] = false
		return
	}
	delete(l.runs, run)
}

func (l *postgresLocks) taken(ctx context.Context, run string) (taken bool, err error) {
	err = patiently(ctx, func(ctx context.Context) error {
		return l.pool.QueryRow(ctx, `SELECT COALESCE((SELECT `+holderLives+` FROM locks WHERE run = $1), false)`, run).Scan(&taken)
	})
	return taken, err
}

func (l *postgresLocks) start(ctx context.Context) error {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.stop != nil {
		return nil
	}
	var conn *pgx.Conn
	err := patiently(ctx, func(ctx context.Context) (err error) {
		conn, err = l.connect(ctx)
		return err
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() { l.stayAlive(ctx, conn) })
	l.stop = func() {
		cancel()
		beating.Wait()
	}
	return nil
}

func (l *postgresLocks) connect(ctx context.Context) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, l.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	_, err = conn.Exec(ctx, `SET idle_session_timeout = '`+silenceLimit+`'`)
	if err == nil {
		_, err = conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, l.holder)
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func (l *postgresLocks) stayAlive(ctx context.Context, conn *pgx.Conn) {
	for {
		select {
		case <-time.After(heartbeat):
			conn = l.beat(ctx, conn)
		case <-ctx.Done():
			if conn != nil {
				_ = conn.Close(ctx)
			}
			return
		}
	}
}

// beat keeps the holder's session alive, reconnecting if need be, and retries the releases
// that failed. It returns the connection that now holds the advisory lock, or nil.
func (l *postgresLocks) beat(ctx context.Context, conn *pgx.Conn) *pgx.Conn {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if conn != nil && conn.Ping(ctx) != nil {
		_ = conn.Close(ctx)
		conn = nil
	}
	if conn == nil {
		conn, _ = l.connect(ctx)
	}
	var unwanted []string
	l.mu.Lock()
	for run, wanted := range l.runs {
		if !wanted {
			unwanted = append(unwanted, run)
		}
	}
	l.mu.Unlock()
	for _, run := range unwanted {
		l.release(ctx, run)
	}
	return conn
}

func (l *postgresLocks) close() {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.stop != nil {
		l.stop()
	}
}
