package engine_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

const rememberingAgent = "[agent]\nname = 'tester'\n[agent.memory]\nenabled = true\n"

// openWorker opens a trusted project, as one more process would.
func openWorker(t *testing.T, dir string, m model.Model) fixture {
	t.Helper()
	e, err := engine.Open(dir, engine.Options{
		Trust:     true,
		Environ:   []string{"CTX_CONFIG_DIR=" + t.TempDir(), "RUNS_URL=" + os.Getenv("AGT_TEST_POSTGRES"), "SERVICE_API_KEY=" + apiKey},
		Providers: map[string]model.Provider{"test": func(model.Settings) (model.Model, error) { return m, nil }},
	})
	must(t, err)
	t.Cleanup(func() { e.Close() })
	return fixture{e, t, dir}
}

func rememberingProject(t *testing.T, db string) string {
	f := fixture{t: t, dir: t.TempDir()}
	f.write(".ctx/config.toml", "[models.default]\nprovider = 'test'\nmodel = 'one'\n"+db)
	f.write(".ctx/agents/tester.toml", rememberingAgent)
	return f.dir
}

// postgresTable returns the [db] table of a new project in PostgreSQL.
func postgresTable(t *testing.T) string {
	url := os.Getenv("AGT_TEST_POSTGRES")
	if url == "" {
		t.Skip("needs PostgreSQL: export AGT_TEST_POSTGRES=$(.ci/postgres start)")
	}
	project := "notes" + strings.ToLower(rand.Text()[:10])
	t.Cleanup(func() {
		conn, err := pgx.Connect(context.Background(), url)
		must(t, err)
		_, _ = conn.Exec(context.Background(), "DROP SCHEMA agt_"+project+" CASCADE")
		_ = conn.Close(context.Background())
	})
	return fmt.Sprintf("[db]\nurl_env = 'RUNS_URL'\nproject = %q\n", project)
}

// answerOfWorker has a worker take a run that makes one call, and returns that call's result.
func answerOfWorker(t *testing.T, dir, tool, arguments string) string {
	t.Helper()
	f := openWorker(t, dir, enginetest.Script(enginetest.Call(tool, arguments), enginetest.Echo()))
	queued, _, err := f.Queue().Enqueue(t.Context(), "tester", "go", engine.EnqueueOptions{})
	must(t, err)
	must(t, f.Queue().Work(t.Context(), engine.WorkerOptions{Drain: true}))
	run, _, err := f.Runs().Get(t.Context(), queued.ID)
	must(t, err)
	wantStop(t, run, "completed", "")
	return run.Output
}

func TestWorkersShareAMemory(t *testing.T) {
	const save, search = `{"text":"Deploy on Tuesdays."}`, `{"query":"deploy"}`
	share := func(t *testing.T, first, second, stranger string) {
		answerOfWorker(t, first, "memory.save", save)
		if found := answerOfWorker(t, second, "memory.search", search); !strings.Contains(found, "Tuesdays") {
			t.Errorf("the second worker found %q", found)
		}
		if found := answerOfWorker(t, stranger, "memory.search", search); strings.Contains(found, "Tuesdays") {
			t.Errorf("another project found %q", found)
		}
		memory := openWorker(t, second, nil).Memory()
		notes, err := memory.List(t.Context(), "tester")
		if err != nil || len(notes) != 1 || notes[0].Run == "" {
			t.Fatal(notes, err)
		}
		_, err = memory.Delete(t.Context(), notes[0].ID[:6])
		must(t, err)
		if found := answerOfWorker(t, first, "memory.search", search); strings.Contains(found, "Tuesdays") {
			t.Errorf("a deleted note was found: %q", found)
		}
	}
	t.Run("sqlite", func(t *testing.T) {
		dir := rememberingProject(t, "")
		share(t, dir, dir, rememberingProject(t, ""))
	})
	t.Run("postgres", func(t *testing.T) {
		db := postgresTable(t)
		share(t, rememberingProject(t, db), rememberingProject(t, db), rememberingProject(t, postgresTable(t)))
	})
}

func TestServedMemory(t *testing.T) {
	f := openWorker(t, rememberingProject(t, ""), nil)
	box, err := f.Tools().Open(t.Context(), "tester", engine.CallOptions{})
	must(t, err)
	defer box.Close()
	for _, info := range box.List() {
		if info.ReadOnly != (info.Name == "memory.search") {
			t.Errorf("%s is read-only: %t", info.Name, info.ReadOnly)
		}
	}
	if _, err := box.CallReadOnly(t.Context(), "memory.save", json.RawMessage(`{"text":"x"}`)); err == nil {
		t.Error("a client that may only read has saved a note")
	}
	for _, text := range []string{"the key is " + apiKey, "-----BEGIN OPENSSH PRIVATE KEY-----", strings.Repeat("é", 2001)} {
		if _, err := box.Call(t.Context(), "memory.save", fmt.Appendf(nil, `{"text":%q}`, text)); err == nil {
			t.Errorf("saved %.40q", text)
		}
	}
	_, err = box.Call(t.Context(), "memory.save", json.RawMessage(`{"text":"The token: ask the owner."}`))
	must(t, err)
	if notes, err := f.Memory().List(t.Context(), ""); err != nil || len(notes) != 1 {
		t.Error(notes, err)
	}
}
