package engine_test

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func TestAPanicInAPreviewFailsOnlyItsCall(t *testing.T) {
	broken := echoTool()
	broken.Preview = func(context.Context, tool.Call) (tool.Preview, error) { panic("oops") }
	run := newFixture(t, enginetest.Script(enginetest.Call("go.echo", "{}"), enginetest.Echo()), "", broken).start(engine.RunOptions{})
	if wantStop(t, run, "completed", ""); run.Calls[0].Status != engine.CallFailed || !strings.Contains(run.Output, "oops") {
		t.Errorf("the call is %s: %s", run.Calls[0].Status, run.Output)
	}
}

func TestADamagedRunHoldsUpNoOther(t *testing.T) {
	ctx, f := t.Context(), newFixture(t, enginetest.Script(enginetest.Say("Done.")), "")
	damaged, _, err := f.Queue().Enqueue(ctx, "tester", "one", engine.EnqueueOptions{})
	_, _, otherErr := f.Queue().Enqueue(ctx, "tester", "two", engine.EnqueueOptions{})
	must(t, cmp.Or(err, otherErr))
	conn, err := sqlite.OpenConn(filepath.Join(f.dir, f.Snapshot().Config.DB.Path))
	must(t, err)
	must(t, cmp.Or(sqlitex.Execute(conn, `UPDATE events SET event = '{' WHERE run = ?`, &sqlitex.ExecOptions{Args: []any{damaged.ID}}), conn.Close()))

	if err := f.Queue().Work(ctx, engine.WorkerOptions{Drain: true}); err == nil || !strings.Contains(err.Error(), damaged.ID+" is damaged") {
		t.Errorf("the drain ended with %v", err)
	}
	if runs, err := f.Runs().List(ctx, engine.RunFilter{}); len(runs) != 1 || runs[0].Output != "Done." {
		t.Errorf("runs = %v, %v", runs, err)
	}
}

func TestAReloadWhileWatchingKeepsTheLastGoodVersion(t *testing.T) {
	f := newFixture(t, enginetest.Script(), "")
	ctx, stop := context.WithCancel(t.Context())
	ready, done := make(chan struct{}), make(chan error)
	isReady := sync.OnceFunc(func() { close(ready) })
	go func() { done <- f.Watch(ctx, engine.WatchOptions{NoSync: true}, func(engine.WatchEvent) { isReady() }) }()
	<-ready
	f.write(".ctx/agents/tester.toml", "[agent")
	if f.Reload().Agents["tester"] == nil {
		t.Error("the agent is gone while watching")
	}
	stop()
	if must(t, <-done); f.Reload().Agents["tester"] != nil {
		t.Error("the broken agent is still there afterwards")
	}
}

func TestAReadOnlyCallerReachesNoWrite(t *testing.T) {
	write := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) { return "written", nil })
	box, err := newFixture(t, enginetest.Script(), "", write).Tools().Open(t.Context(), "tester", allowWrites().CallOptions)
	must(t, err)
	defer box.Close()
	if result, err := box.CallReadOnly(t.Context(), "go.write", nil); err == nil {
		t.Errorf("the call gave %q", result.Text)
	}
	if result, err := box.Call(t.Context(), "go.write", nil); result.Text != "written" {
		t.Errorf("the host's call gave %q, %v", result.Text, err)
	}
}
