//go:build unix

package harness

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/resources"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDriver returns a driver whose Codex notes that it started, prints these events and exits.
func newDriver(t *testing.T, events string, allowed ...resources.Capability) *Driver {
	dir := t.TempDir()
	script := "#!/bin/sh\ntouch started\ncat <<'END'\n" + events + "\nEND\n"
	must(t, os.WriteFile(filepath.Join(dir, "codex"), []byte(script), 0o777))
	return &Driver{
		Agent:      &resources.Agent{Name: "tester", Permissions: resources.Permissions{Allow: allowed}},
		Decide:     granting(append(allowed, resources.ProcessExecute)...),
		CheckTrust: func() error { return nil },
		Dir:        dir,
		Environ:    []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "CODEX_HOME=" + dir},
		Warn:       func(string) {},
	}
}

func granting(allowed ...resources.Capability) func(policy.Request) policy.Decision {
	host := policy.Host{Grants: policy.Grants{Allow: allowed}}
	return func(request policy.Request) policy.Decision { return policy.Decide(host, request) }
}

// advance takes a new run to its first stop.
func advance(t *testing.T, d *Driver, mode gate.Mode) *journal.State {
	j, err := journal.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	must(t, err)
	defer j.Close()
	owner, created, err := j.Create(t.Context(), journal.Request{Kind: journal.KindDirect, Agent: "tester", Input: "go"})
	must(t, err)
	defer owner.Release()
	state := journal.Fold(owner.ID, []journal.Event{created})
	g := &gate.Gate{Owner: owner, Secrets: new(secret.Set), Approvals: gate.Approvals{Mode: mode}}
	supervisor := loop.Supervisor{Owner: owner, Secrets: g.Secrets, Timeout: time.Minute}
	drive := func(ctx context.Context) (loop.Stop, error) { return d.Advance(ctx, g, state) }
	must(t, supervisor.Supervise(t.Context(), state, nil, drive))
	return state
}

func TestCodexDoesNotStartUnlessTheHostLetsIt(t *testing.T) {
	for mode, want := range map[gate.Mode]journal.Status{gate.Deny: journal.Failed, gate.Park: journal.Waiting} {
		d := newDriver(t, "")
		d.Decide = granting()
		state := advance(t, d, mode)
		_, err := os.Stat(filepath.Join(d.Dir, "started"))
		if state.Status != want || err == nil {
			t.Errorf("in mode %s the run is %s; Codex started: %v", mode, state.Status, err == nil)
		}
	}
}

func TestCodexDoesNotStartOnceTrustIsRevoked(t *testing.T) {
	d := newDriver(t, "")
	d.CheckTrust = func() error { return resources.CodeUntrusted.Errorf("revoked") }
	state := advance(t, d, gate.Deny)
	_, err := os.Stat(filepath.Join(d.Dir, "started"))
	if state.Reason != "untrusted" || err == nil {
		t.Errorf("the run is %s (%s); Codex started: %v", state.Status, state.Reason, err == nil)
	}
}

func TestACommandWithNoResultIsUncertainOnlyIfItCouldWrite(t *testing.T) {
	const cutOff = `{"type":"item.started","item":{"id":"1","type":"command_execution","command":"make"}}`
	if state := advance(t, newDriver(t, cutOff, resources.WorkspaceWrite), gate.Deny); state.Reason != journal.ReasonUncertain {
		t.Errorf("with a sandbox that writes, the run is %s (%s)", state.Status, state.Reason)
	}
	if state := advance(t, newDriver(t, cutOff), gate.Deny); state.Reason != journal.ReasonModelError {
		t.Errorf("with a read-only sandbox, the run is %s (%s)", state.Status, state.Reason)
	}
}

// Codex cannot ask about one call. So its sandbox opens only what the agent
// allows outright, and never what the host denies or cannot be asked for.
func TestTheSandboxIsNoWiderThanTheAgentAndTheHost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	const c = resources.WorkspaceWrite
	maybe := func() []resources.Capability { return []resources.Capability{c}[:random.IntN(2)] }
	opened := 0
	for range 500 {
		permissions := resources.Permissions{Allow: maybe(), RequireApproval: maybe()}
		host := &resources.Policy{Allow: maybe(), RequireApproval: maybe(), Deny: maybe()}
		trusted := random.IntN(2) == 0
		d := &Driver{
			Agent: &resources.Agent{Permissions: permissions},
			Decide: func(request policy.Request) policy.Decision {
				request.Trusted = trusted
				return policy.Decide(policy.Host{Policies: []*resources.Policy{host}}, request)
			},
			CanAsk: random.IntN(2) == 0,
			Warn:   func(string) {},
		}
		byAgent := len(permissions.Allow) > 0 && len(permissions.RequireApproval) == 0
		unasked := trusted && len(host.Allow) > 0 && len(host.RequireApproval) == 0
		want := byAgent && len(host.Deny) == 0 && (unasked || d.CanAsk)
		if d.opens(c) != want {
			t.Fatalf("opens = %v for %+v under %+v, trusted %v, can ask %v", !want, permissions, host, trusted, d.CanAsk)
		}
		if want {
			opened++
		}
	}
	if opened == 0 {
		t.Error("no case opened the sandbox")
	}
}
