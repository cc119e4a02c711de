package journal

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/model"
)

func TestSQLite(t *testing.T) {
	testContract(t, func(t *testing.T) func() *Journal {
		path := filepath.Join(t.TempDir(), "journal.sqlite")
		return func() *Journal {
			j := must(OpenSQLite(t.Context(), path))
			t.Cleanup(func() { j.Close() })
			return j
		}
	})
}

// testContract holds what every driver must do. newStore makes an empty
// store, and returns a function that opens it as one more process would.
func testContract(t *testing.T, newStore func(*testing.T) func() *Journal) {
	for name, test := range map[string]func(*testing.T, func() *Journal){
		"events fold to the conversation":    testFold,
		"one owner at a time":                testOneOwner,
		"a former owner records nothing":     testFencing,
		"a run with no owner is interrupted": testInterrupted,
		"an approval works once":             testApprovalOnce,
		"an approval expires":                testApprovalExpiry,
		"a final stop withdraws approvals":   testWithdrawal,
		"a key names one run":                testKey,
		"listing, prefixes and deletion":     testListing,
		"cancel reaches the owner":           testCancel,
		"brief and whole loads agree":        testBrief,
		"filters select runs":                testFilters,
		"follow-ups form a chain":            testChain,
		"prompts are stored once":            testOffers,
		"notes keep to their scope":          testNoteScopes,
		"notes expire":                       testNoteExpiry,
		"a memory fills up":                  testNoteLimit,
		"usage adds up turns":                testUsage,
		"usage covers the first format":      testUsageAfterMigration,
	} {
		t.Run(name, func(t *testing.T) { test(t, newStore(t)) })
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t testing.TB, j *Journal) *Owner {
	t.Helper()
	owner, _, err := j.Create(t.Context(), Request{Kind: KindDirect, Agent: "scribe", Input: "go \x00 on"})
	check(t, err)
	return owner
}

func load(t testing.TB, j *Journal, id string) *State {
	t.Helper()
	run, _, err := j.Load(t.Context(), id)
	check(t, err)
	return run
}

func turn(ids ...string) Event {
	message := model.Message{Role: model.RoleAssistant}
	for _, id := range ids {
		message.Parts = append(message.Parts, model.Part{Call: &model.Call{ID: id, Tool: "echo", Arguments: "{}"}})
	}
	return Event{Type: EventTurn, Message: &message, Usage: model.Usage{InputTokens: 10, OutputTokens: 2}}
}

func finished(id string) Event {
	return Event{Type: EventCallFinished, Call: id, Outcome: CallCompleted, Result: &model.Result{CallID: id, Text: "from " + id}}
}

func ask(t *testing.T, owner *Owner, life time.Duration) Approval {
	now := time.Now()
	request := Approval{Call: "a", Tool: "echo", Arguments: json.RawMessage(`{}`), CreatedAt: now, ExpiresAt: now.Add(life)}
	return must(owner.Ask(t.Context(), request, "digest", policy.Decision{Verdict: policy.Ask}, true))
}

func testFold(t *testing.T, open func() *Journal) {
	owner := create(t, open())
	defer owner.Release()
	check(t, owner.Append(t.Context(), turn("a", "b"), finished("b"), finished("a")))
	check(t, owner.Stop(t.Context(), Completed, "", "done"))

	run := load(t, open(), owner.ID)
	if run.Status != Completed || run.Output != "done" || run.Turns != 1 || run.Usage.InputTokens != 10 {
		t.Errorf("run = %+v", run)
	}
	messages := run.Conversation().Messages()
	if len(messages) != 3 || messages[0].Text() != "go \x00 on" {
		t.Fatalf("conversation = %+v", messages)
	}
	if results := messages[2].Parts; results[0].Result.Text != "from a" || results[1].Result.Text != "from b" {
		t.Errorf("results are not in call order: %+v", results)
	}
}

func testOneOwner(t *testing.T, open func() *Journal) {
	first := create(t, open())
	if _, _, err := first.Journal().Claim(t.Context(), first.ID); !errors.Is(err, ErrOwned) {
		t.Fatalf("claim in the owner's process: %v", err)
	}
	first.Release()
	var wins atomic.Int32
	var claims sync.WaitGroup
	for range 4 {
		j := open()
		claims.Go(func() {
			owner, _, err := j.Claim(t.Context(), first.ID)
			if err == nil {
				wins.Add(1)
				t.Cleanup(owner.Release)
			} else if !errors.Is(err, ErrOwned) {
				t.Error(err)
			}
		})
	}
	claims.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d claims won", wins.Load())
	}
}

func testFencing(t *testing.T, open func() *Journal) {
	former := create(t, open())
	former.Release()
	owner, _, err := open().Claim(t.Context(), former.ID)
	check(t, err)
	defer owner.Release()
	if err := former.Append(t.Context(), turn("a")); !errors.Is(err, ErrLost) {
		t.Errorf("append by the former owner: %v", err)
	}
	if run := load(t, owner.Journal(), owner.ID); run.Turns != 0 {
		t.Errorf("turns = %d", run.Turns)
	}
}

func testInterrupted(t *testing.T, open func() *Journal) {
	owner, onlooker := create(t, open()), open()
	check(t, owner.Append(t.Context(), turn("read", "write"),
		Event{Type: EventCallStarted, Call: "read"}, Event{Type: EventCallStarted, Call: "write", SideEffects: true}))
	if run := load(t, onlooker, owner.ID); run.Status != Running || run.Call("write").Status != CallRunning {
		t.Errorf("while owned: %s, %s", run.Status, run.Call("write").Status)
	}
	owner.Release()
	run := load(t, onlooker, owner.ID)
	if run.Status != Interrupted || run.Call("read").Status != CallPending || run.Call("write").Status != CallUncertain {
		t.Errorf("once abandoned: %s, %s, %s", run.Status, run.Call("read").Status, run.Call("write").Status)
	}
}

func testApprovalOnce(t *testing.T, open func() *Journal) {
	owner, other := create(t, open()), open()
	defer owner.Release()
	a := ask(t, owner, time.Hour)
	start := Event{Type: EventCallStarted, Call: "a", Approval: a.ID, SideEffects: true}
	if err := owner.Append(t.Context(), start); !errors.Is(err, ErrApprovalSpent) {
		t.Errorf("start before the decision: %v", err)
	}
	if pending := must(other.PendingApprovals(t.Context())); len(pending) != 1 || pending[0].Run != owner.ID {
		t.Fatalf("pending = %+v", pending)
	}
	must(other.Decide(t.Context(), a.ID[:6], Approved))
	if _, err := other.Decide(t.Context(), a.ID, Denied); err == nil || !strings.Contains(err.Error(), "already approved") {
		t.Errorf("second decision: %v", err)
	}
	check(t, owner.Append(t.Context(), start))
	if err := owner.Append(t.Context(), start); !errors.Is(err, ErrApprovalSpent) {
		t.Errorf("second start: %v", err)
	}
	if events := must(other.Events(t.Context(), owner.ID)); len(events) != 3 {
		t.Errorf("%d events, want created, asked and one start", len(events))
	}
}

func testApprovalExpiry(t *testing.T, open func() *Journal) {
	j := open()
	owner := create(t, j)
	defer owner.Release()
	a := ask(t, owner, -time.Second)
	if pending := must(j.PendingApprovals(t.Context())); len(pending) != 0 {
		t.Errorf("pending = %+v", pending)
	}
	if _, err := j.Decide(t.Context(), a.ID, Approved); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("decision: %v", err)
	}
}

func testWithdrawal(t *testing.T, open func() *Journal) {
	j := open()
	owner := create(t, j)
	defer owner.Release()
	ask(t, owner, time.Hour)
	check(t, owner.Stop(t.Context(), Cancelled, ReasonCancelled, ""))
	if a := must(j.LatestApproval(t.Context(), "digest")); a.State != Withdrawn {
		t.Errorf("state = %s", a.State)
	}
}

func testKey(t *testing.T, open func() *Journal) {
	j := open()
	enqueue := func(key string) (string, bool) {
		id, added, err := j.Enqueue(t.Context(), Request{Kind: KindQueued, Agent: "scribe", Key: key}, policy.Grants{})
		check(t, err)
		return id, added
	}
	first, _ := enqueue("nightly")
	if again, added := enqueue("nightly"); again != first || added {
		t.Errorf("repeated key gave %s, added %v; want %s", again, added, first)
	}
	enqueue("")
	if _, added := enqueue(""); !added {
		t.Error("runs without a key collide")
	}
	if run := load(t, j, first); run.Status != Queued {
		t.Errorf("status = %s", run.Status)
	}
}

func testListing(t *testing.T, open func() *Journal) {
	j := open()
	older, newer := create(t, j), create(t, j)
	defer newer.Release()
	check(t, older.Stop(t.Context(), Failed, ReasonTimeout, ""))
	older.Release()

	if runs := must(j.List(t.Context(), Filter{Agent: "scribe"})); len(runs) != 2 || runs[0].ID != newer.ID || runs[1].Reason != ReasonTimeout {
		t.Errorf("runs = %+v", runs)
	}
	if runs := must(j.List(t.Context(), Filter{Open: true})); len(runs) != 1 {
		t.Errorf("open runs = %+v", runs)
	}
	if id := must(j.Find(t.Context(), older.ID[:10])); id != older.ID {
		t.Errorf("found %s", id)
	}
	if err := j.Delete(t.Context(), newer.ID); !errors.Is(err, ErrOwned) {
		t.Errorf("deleting a live run: %v", err)
	}
	check(t, j.Delete(t.Context(), older.ID))
	if _, err := j.Find(t.Context(), older.ID); err == nil {
		t.Error("found a deleted run")
	}
}

func testCancel(t *testing.T, open func() *Journal) {
	owner := create(t, open())
	defer owner.Release()
	if must(owner.CancelRequested(t.Context())) {
		t.Error("cancelled before anyone asked")
	}
	check(t, open().RequestCancel(t.Context(), owner.ID))
	if !must(owner.CancelRequested(t.Context())) {
		t.Error("the request did not arrive")
	}
}

func TestTimeSpentDeadIsNotActive(t *testing.T) {
	began := time.Now()
	run := Fold("a", []Event{
		{Type: EventCreated, Time: began, Status: Running, Request: &Request{}},
		{Type: EventStopped, Time: began.Add(time.Hour), Status: Waiting, Reason: ReasonUncertain},
	})
	if run.Active != 0 {
		t.Errorf("active for %s", run.Active)
	}
}
