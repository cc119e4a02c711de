package engine_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

func TestRetriesOfATreeWithAChangedChildRecordNothing(t *testing.T) {
	var writes atomic.Int32
	members := team{"tester": leadOf("middle"), "middle": leadOf("writer"), "writer": callerOf("go.write", "{}")}
	f := newTeam(t, members, countingWrite(&writes))
	run, _, err := f.Queue().Enqueue(t.Context(), "tester", "go", engine.EnqueueOptions{})
	must(t, err)
	var events atomic.Int32
	count := func(*engine.Run, engine.Event) { events.Add(1) }
	work := func() error {
		return f.Queue().Work(t.Context(), engine.WorkerOptions{Drain: true, OnEvent: count, OnChildEvent: count})
	}
	must(t, work())
	approvals, err := f.Approvals().List(t.Context())
	must(t, err)
	_, err = f.Approvals().Decide(t.Context(), approvals[0].ID, true)
	must(t, err)

	const file = ".ctx/agents/writer.toml"
	before := f.read(file)
	f.write(file, strings.Replace(before, "'go.write'", "'go.write', 'search'", 1))
	f.Reload()
	must(t, work())
	wantTree(t, f.get(run.ID), "tester:interrupted:changed middle:interrupted:changed writer:waiting:approval")
	events.Store(0)
	must(t, work())
	if _, err := f.Runs().Resume(t.Context(), run.ID, engine.RunOptions{OnEvent: count}); resources.CodeOf(err) != resources.CodeChanged {
		t.Errorf("resuming gave %v", err)
	}
	if events.Load() != 0 {
		t.Errorf("the retries recorded %d events", events.Load())
	}

	f.write(file, before)
	f.Reload()
	must(t, work())
	wantTree(t, f.get(run.ID), "tester:completed middle:completed writer:completed")
}
