//go:build unix

package journal

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// startPgBouncer returns the URL of a real PgBouncer in front of the test database.
func startPgBouncer(t *testing.T, settings string) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil || os.Getenv("AGT_TEST_POSTGRES") == "" {
		t.Skip("needs pgbouncer on PATH, and AGT_TEST_POSTGRES")
	}
	database := must(url.Parse(os.Getenv("AGT_TEST_POSTGRES")))
	password, _ := database.User.Password()
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	free.Close()
	config := fmt.Sprintf(`[databases]
* = host=%s port=%s user=%s password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
%s
`, database.Hostname(), database.Port(), database.User.Username(), password, free.Addr().(*net.TCPAddr).Port, settings)
	if os.Geteuid() == 0 { // it refuses to run as root
		config += "user = nobody\n"
	}
	file := filepath.Join(t.TempDir(), "pgbouncer.ini")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	pooler := exec.Command(program, file)
	if err := pooler.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})

	database.Host = free.Addr().String()
	for range 600 {
		if conn, err := net.Dial("tcp", database.Host); err == nil {
			conn.Close()
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return database.String()
}

func TestPostgresThroughASessionPooler(t *testing.T) {
	t.Setenv("AGT_TEST_POSTGRES", startPgBouncer(t, "pool_mode = session"))
	open := newPostgres(t)
	owner := create(t, open())
	awaitOwned(t, open(), owner.ID, true)
	owner.Release()
	awaitOwned(t, open(), owner.ID, false)
}

func TestPostgresRefusesATransactionPooler(t *testing.T) {
	for _, settings := range []string{
		"pool_mode = transaction",
		"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3",
		"pool_mode = statement",
	} {
		address := startPgBouncer(t, settings)
		for range 5 {
			j, err := OpenPostgres(t.Context(), address, "pooled")
			if err == nil {
				j.Close()
			}
			if err == nil || !strings.Contains(err.Error(), "pooler in transaction mode") {
				t.Fatalf("with %q: %v", settings, err)
			}
			time.Sleep(100 * time.Millisecond) // lets the pool grow
		}
	}
}
