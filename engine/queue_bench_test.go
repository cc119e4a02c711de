package engine_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// queued opens a project with n runs in its queue, in "sqlite" or "postgres".
func queued(b *testing.B, store string, m model.Model, n int) *engine.Engine {
	f, url := newFixture(b, m, "", echoTool()), os.Getenv("AGT_TEST_POSTGRES")
	if store == "postgres" {
		if url == "" {
			b.Skip("needs PostgreSQL: export AGT_TEST_POSTGRES=$(.ci/postgres start)")
		}
		project := "bench" + strings.ToLower(rand.Text()[:10])
		f.write(".ctx/config.local.toml", fmt.Sprintf("[db]\nurl_env = 'RUNS_URL'\nproject = %q\n", project))
		b.Cleanup(func() {
			if conn, err := pgx.Connect(context.Background(), url); err == nil {
				_, _ = conn.Exec(context.Background(), "DROP SCHEMA agt_"+project+" CASCADE")
				_ = conn.Close(context.Background())
			}
		})
	}
	e, err := engine.Open(f.dir, engine.Options{
		Trust: true, Tools: []tool.Tool{echoTool()}, Environ: []string{"CTX_CONFIG_DIR=" + b.TempDir(), "RUNS_URL=" + url},
		Providers: map[string]model.Provider{"test": func(model.Settings) (model.Model, error) { return m, nil }},
	})
	for i := 0; i < n && err == nil; i++ {
		_, _, err = e.Queue().Enqueue(b.Context(), "tester", "go", engine.EnqueueOptions{})
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { e.Close() })
	return e
}

// BenchmarkWorker drains runs of two turns and one call, with a model that answers at once.
func BenchmarkWorker(b *testing.B) {
	for _, store := range []string{"sqlite", "postgres"} {
		b.Run(store, func(b *testing.B) {
			e := queued(b, store, enginetest.Script(enginetest.Call("go.echo", `{"text":"hi"}`), enginetest.Say("Done.")), b.N)
			b.ResetTimer()
			err := e.Queue().Work(b.Context(), engine.WorkerOptions{Concurrency: 16, Drain: true})
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
			runs, _ := e.Runs().List(b.Context(), engine.RunFilter{})
			if err != nil || len(runs) != b.N {
				b.Fatal(len(runs), err)
			}
			for _, run := range runs {
				wantStop(b, run, "completed", "")
			}
		})
	}
}
