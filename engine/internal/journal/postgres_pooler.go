package journal

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/agt/agt/resources"
)

// requireSessions refuses a pooler that lends a server's session for only a
// transaction. The schema and the locks that say who owns a run belong to the
// session, so behind such a pooler they would pass from client to client.
func requireSessions(ctx context.Context, conn *pgx.Conn) error {
	own, err := sessionOf(ctx, conn)
	// On a direct connection, the process id sent at start-up is the session's. A pooler invents one.
	if err != nil || own == conn.PgConn().PID() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	second, err := pgx.ConnectConfig(ctx, conn.Config())
	if err != nil {
		return err
	}
	defer second.Close(ctx)
	// Alternate between two connections. A pooler that reuses the latest session gives the
	// second one our session. A pooler that rotates its sessions gives the first one another.
	for _, c := range []*pgx.Conn{conn, second, conn, conn, second, conn} {
		session, err := sessionOf(ctx, c)
		if err != nil {
			return err
		}
		if (session == own) != (c == conn) {
			return resources.CodeInvalid.Errorf("the database URL leads to a pooler in transaction mode, where agt cannot hold its locks").
				WithHint("connect directly, or through a pool in session mode (in PgBouncer, pool_mode = session)")
		}
	}
	return nil
}

// sessionOf returns the process id of the server's session. It uses the simple
// protocol, so that it leaves no prepared statement in a pooled session.
func sessionOf(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid, err
}
