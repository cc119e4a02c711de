package gate

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// rig is a gate with one tool that has side effects, and a host whose word the test can change.
type rig struct {
	*Gate
	t        *testing.T
	tool     *Tool
	standing Standing
	runs     atomic.Int32
	// during, if set, is called while the tool runs.
	during func()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, verdict policy.Verdict, mode Mode) *rig {
	j, err := journal.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	must(t, err)
	t.Cleanup(func() { j.Close() })
	owner, _, err := j.Create(t.Context(), journal.Request{Kind: journal.KindDirect, Agent: "tester"})
	must(t, err)
	t.Cleanup(func() { owner.Release() })

	r := &rig{t: t, Gate: &Gate{Owner: owner, Secrets: new(secret.Set), Approvals: Approvals{Mode: mode}}}
	if mode == Refer {
		r.Served = "served/tester"
	}
	r.standing.Decision.Verdict = verdict
	impl := tool.Tool{
		InputSchema: json.RawMessage(`{"type":"object"}`),
		Needs:       []resources.Capability{resources.WorkspaceWrite},
		Run: func(context.Context, tool.Call) (tool.Result, error) {
			r.runs.Add(1)
			if r.during != nil {
				r.during()
			}
			return tool.Result{Text: "done"}, nil
		},
	}
	r.tool = Bind(impl, layering.Tool{Name: "write"}, false, r.standing.Decision)
	r.tool.Recheck = func(tool.Call) Standing { return r.standing }
	return r
}

func (r *rig) request(id, arguments string) Request {
	event := journal.Event{Type: journal.EventRequested, Call: id, Tool: "write", Arguments: arguments}
	must(r.t, r.Owner.Append(r.t.Context(), event))
	return Request{Call: model.Call{ID: id, Tool: "write", Arguments: arguments}}
}

func (r *rig) call(req Request) (Outcome, error) { return r.Call(r.t.Context(), Tools{r.tool}, req) }

func (r *rig) events() []journal.Event {
	events, err := r.Owner.Journal().Events(r.t.Context(), r.Owner.ID)
	must(r.t, err)
	return events
}

// decide makes a call that must stop for a person, and gives that person's answer.
func (r *rig) decide(req Request, state journal.ApprovalState) Request {
	r.t.Helper()
	if outcome, err := r.call(req); !errors.Is(err, ErrParked) && outcome.Status != journal.CallDenied {
		r.t.Fatalf("the call did not stop: %+v, %v", outcome, err)
	}
	for _, event := range r.events() {
		if event.Type == journal.EventAsked {
			req.Asked = event.Approval
		}
	}
	_, err := r.Owner.Journal().Decide(r.t.Context(), req.Asked, state)
	must(r.t, err)
	return req
}

func (r *rig) wantRuns(want int32) {
	r.t.Helper()
	if got := r.runs.Load(); got != want {
		r.t.Fatalf("the tool ran %d times, want %d", got, want)
	}
}

func TestIntentIsRecordedBeforeTheEffect(t *testing.T) {
	r := newRig(t, policy.Allow, Deny)
	r.during = func() {
		events := r.events()
		if last := events[len(events)-1]; last.Type != journal.EventCallStarted || !last.SideEffects {
			t.Errorf("while the tool runs, the journal ends with %+v", last)
		}
	}
	_, err := r.call(r.request("1", "{}"))
	must(t, err)
	r.wantRuns(1)
}

func TestNothingRunsIfTheIntentCannotBeRecorded(t *testing.T) {
	r := newRig(t, policy.Allow, Deny)
	req := r.request("1", "{}")
	must(t, r.Owner.Journal().Close())
	if _, err := r.call(req); err == nil {
		t.Error("the call has an outcome")
	}
	r.wantRuns(0)
}

func TestAnApprovalIsUsedOnce(t *testing.T) {
	r := newRig(t, policy.Ask, Refer)
	r.decide(r.request("first", "{}"), journal.Approved)
	var calls sync.WaitGroup
	for _, id := range []string{"a", "b", "c", "d"} {
		req := r.request(id, "{}")
		calls.Go(func() {
			if _, err := r.call(req); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	r.wantRuns(1)
}

func TestAnApprovalCoversExactlyOneCall(t *testing.T) {
	for name, change := range map[string]func(*rig, *Request){
		"nothing":        nil,
		"the arguments":  func(_ *rig, req *Request) { req.Arguments = `{"n":2}` },
		"the call":       func(r *rig, req *Request) { *req = r.request("2", req.Arguments) },
		"the tool":       func(r *rig, _ *Request) { r.tool.Versions["its code"] = "other" },
		"a named script": func(r *rig, _ *Request) { r.standing.Programs = map[string]string{"check.sh": "hash"} },
		"the diff": func(r *rig, _ *Request) {
			r.tool.impl.Preview = func(context.Context, tool.Call) (tool.Preview, error) { return tool.Preview{Diff: "+x"}, nil }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policy.Ask, Park)
			r.standing.Programs = map[string]string{}
			req := r.decide(r.request("1", `{"n":1}`), journal.Approved)
			if change != nil {
				change(r, &req)
			}
			_, err := r.call(req)
			if asksAgain := errors.Is(err, ErrParked); asksAgain != (change != nil) || asksAgain == (r.runs.Load() == 1) {
				t.Errorf("the tool ran %d times: %v", r.runs.Load(), err)
			}
		})
	}
}

func TestAPersonsNoOutranksLaterGrants(t *testing.T) {
	for name, grant := range map[string]func(*rig, *Request){
		"allowed":        func(r *rig, _ *Request) { r.standing.Decision.Verdict = policy.Allow },
		"approved ahead": func(r *rig, _ *Request) { r.standing.Decision.ApprovedBy = "--approve *" },
		"always":         func(_ *rig, req *Request) { req.ApprovedBy = "a person" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policy.Ask, Park)
			req := r.decide(r.request("1", "{}"), journal.Denied)
			grant(r, &req)
			if outcome, err := r.call(req); err != nil || outcome.Status != journal.CallDenied {
				t.Errorf("got %+v, %v", outcome, err)
			}
			r.wantRuns(0)
		})
	}
}

func TestWhatChangesWhileAPersonDecidesOutranksTheYes(t *testing.T) {
	for name, change := range map[string]func(*Standing){
		"a denial":     func(s *Standing) { s.Decision.Verdict = policy.Deny },
		"a revocation": func(s *Standing) { s.Refusal = errors.New("revoked") },
		"a new script": func(s *Standing) { s.Programs = map[string]string{"check.sh": "hash"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, policy.Ask, Ask)
			r.Approvals.Prompt = func(context.Context, journal.Approval) Reply {
				change(&r.standing)
				return Reply{Answer: Yes}
			}
			_, err := r.call(r.request("1", "{}"))
			must(t, err)
			r.wantRuns(0)
			if slices.ContainsFunc(r.events(), func(e journal.Event) bool { return e.Type == journal.EventCallStarted }) {
				t.Error("the journal says that the call started")
			}
		})
	}
}

// A caller who may only read is left the denied tools, so that the error can say why.
func TestAToolThatBeganDeniedStaysDenied(t *testing.T) {
	r := newRig(t, policy.Deny, Deny)
	r.standing.Decision.Verdict = policy.Allow
	_, err := r.call(r.request("1", "{}"))
	must(t, err)
	r.wantRuns(0)
}
