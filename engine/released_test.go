package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

var record = flag.String("record", "", "write a journal and trust for this new folder of testdata/journal")

const releases = "../testdata/journal"

// openRelease opens a copy of a stored project. Its agent reads, then signs by calling write.
func openRelease(t *testing.T, name string, write func(context.Context, string) (string, error)) (f fixture, trustFile string) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(releases, name))))
	script := enginetest.Script(enginetest.Call("go.echo", `{"text":"read"}`), enginetest.Call("sign", "{}"), enginetest.Say("Done."))
	f = openFixture(t, dir, script, echoTool(), goTool("go.write", resources.WorkspaceWrite, write))
	return f, trust.NewStore(f.Snapshot().Project).Path()
}

// recordRelease leaves one run in each state that a later agt must go on from.
func recordRelease(t *testing.T, name string) {
	var outcome error
	f, trustFile := openRelease(t, name, func(_ context.Context, text string) (string, error) { return text, outcome })
	_, untrusted, err := f.Trust().List()
	must(t, cmp.Or(err, f.Trust().Grant(t.Context(), untrusted)))

	f.start(allowWrites())
	f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park", ApprovalLifetime: 100 * 365 * 24 * time.Hour}})
	outcome = tool.ErrUncertain
	f.start(allowWrites())
	_, _, err = f.Queue().Enqueue(t.Context(), "tester", "go", engine.EnqueueOptions{Key: "once", Approve: []string{"sign"}})
	must(t, cmp.Or(err, f.Close()))

	copyFile(t, filepath.Join(f.dir, "journal.db"), filepath.Join(releases, name, "journal.db"))
	trusted, err := os.ReadFile(trustFile)
	trusted = bytes.ReplaceAll(trusted, []byte(f.dir), []byte("/project"))
	must(t, cmp.Or(err, os.WriteFile(filepath.Join(releases, name, "trust.json"), trusted, 0o644)))
}

// kindOfRelease returns how the stored project of this name is made, and how it is checked.
func kindOfRelease(name string) (record, check func(*testing.T, string)) {
	switch {
	case strings.HasSuffix(name, toolsSuffix):
		return recordToolsRelease, checkToolsRelease
	case strings.HasSuffix(name, featuresSuffix):
		return recordFeaturesRelease, checkFeaturesRelease
	}
	return recordRelease, checkRelease
}

func TestWhatAReleaseStoredOpensAndGoesOn(t *testing.T) {
	if *record != "" {
		write, _ := kindOfRelease(*record)
		write(t, *record)
	}
	stored, err := os.ReadDir(releases)
	if len(stored) == 0 {
		t.Fatalf("no stored projects: %v", err)
	}
	for _, release := range stored {
		_, check := kindOfRelease(release.Name())
		t.Run(release.Name(), func(t *testing.T) { check(t, release.Name()) })
	}
}

func wantValidAndTrusted(t *testing.T, f fixture) {
	if diagnostics := f.Resources().Validate(); len(diagnostics) > 0 {
		t.Errorf("the files are no longer valid: %v", diagnostics)
	}
	trusted, untrusted, err := f.Trust().List()
	if len(trusted) == 0 || len(untrusted) > 0 {
		t.Errorf("%d items are still trusted, and %d are not: %v", len(trusted), len(untrusted), err)
	}
}

func checkRelease(t *testing.T, name string) {
	ctx, writes := t.Context(), 0
	f, trustFile := openRelease(t, name, func(_ context.Context, text string) (string, error) { writes++; return text, nil })
	copyFile(t, filepath.Join(f.dir, "trust.json"), trustFile)
	wantValidAndTrusted(t, f)

	runs, err := f.Runs().List(ctx, engine.RunFilter{})
	if len(runs) != 4 {
		t.Fatalf("%d runs, want 4: %v", len(runs), err)
	}
	queued, uncertain, parked, completed := runs[0], runs[1], runs[2], runs[3]
	wantStop(t, queued, "queued", "")
	wantStop(t, uncertain, "waiting", "uncertain_call")
	wantStop(t, parked, "waiting", "approval")

	_, err = f.Runs().Resolve(ctx, uncertain.ID, "", "done")
	must(t, err)
	_, err = f.Approvals().Decide(ctx, parked.Calls[1].Approval, true)
	must(t, err)
	again, _, err := f.Queue().Enqueue(ctx, "tester", "go", engine.EnqueueOptions{Key: "once"})
	must(t, cmp.Or(err, f.Queue().Work(ctx, engine.WorkerOptions{Drain: true})))
	if again.ID != queued.ID {
		t.Errorf("the key gave run %s, want %s", again.ID, queued.ID)
	}
	queued, _, err = f.Runs().Get(ctx, queued.ID)
	must(t, err)

	for _, run := range []*engine.Run{completed, f.resume(uncertain.ID), f.resume(parked.ID), queued} {
		wantStop(t, run, "completed", "")
		if run.Output != "Done." || run.Turns != 3 || run.Usage.InputTokens == 0 || run.Calls[0].Result.Text != "read" {
			t.Errorf("the run is not whole: %+v", run)
		}
	}
	if writes != 2 {
		t.Errorf("%d writes, want one for the parked run and one for the queued", writes)
	}
}

func copyFile(t *testing.T, from, to string) {
	data, err := os.ReadFile(from)
	must(t, cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644)))
}
