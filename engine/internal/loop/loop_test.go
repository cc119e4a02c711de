package loop

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// bench is a run with two tools: "read", and "write", which has side effects.
// Each logs its argument.
type bench struct {
	t       *testing.T
	journal *journal.Journal
	id      string
	model   model.Model

	mu  sync.Mutex
	log []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, turns ...enginetest.Turn) *bench {
	j, err := journal.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	must(t, err)
	t.Cleanup(func() { j.Close() })
	id, _, err := j.Enqueue(t.Context(), journal.Request{Kind: journal.KindQueued, Agent: "tester", Input: "go"}, policy.Grants{})
	must(t, err)
	return &bench{t: t, journal: j, id: id, model: enginetest.Script(turns...)}
}

func call(name string, n int) enginetest.Turn {
	return enginetest.Call(name, fmt.Sprintf(`{"n":%d}`, n))
}

func (b *bench) tool(name string, need resources.Capability) *gate.Tool {
	run := func(_ context.Context, _ tool.Call, in struct {
		N int `json:"n"`
	}) (tool.Result, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.log = append(b.log, fmt.Sprint(name, in.N))
		return tool.Result{Text: fmt.Sprint(name, in.N)}, nil
	}
	impl := tool.New(tool.Tool{Name: name, Needs: []resources.Capability{need}}, run)
	return gate.Bind(impl, layering.Tool{Name: name}, false, policy.Decision{Verdict: policy.Allow})
}

// advance claims the run as a new process would, and drains it after so many events.
func (b *bench) advance(events int) *journal.State {
	owner, state, err := b.journal.Claim(b.t.Context(), b.id)
	must(b.t, err)
	defer owner.Release()
	drain := make(chan struct{})
	supervisor := Supervisor{Owner: owner, Secrets: new(secret.Set), Timeout: time.Minute}
	supervisor.OnEvent = func(*journal.Record, journal.Event) {
		events--
		if events == 0 {
			close(drain)
		}
	}
	l := Loop{
		Gate:   &gate.Gate{Owner: owner, Secrets: supervisor.Secrets},
		Models: []*Model{{Model: b.model}},
		Tools:  gate.Tools{b.tool("read", resources.ReadOnly), b.tool("write", resources.WorkspaceWrite)},
		Limits: resources.Execution{MaxTurns: 20},
		Drain:  drain,
	}
	opening := []journal.Event{{Type: journal.EventStarted, Status: journal.Running}}
	advance := func(ctx context.Context) (Stop, error) { return l.Advance(ctx, state) }
	must(b.t, supervisor.Supervise(b.t.Context(), state, opening, advance))
	return state
}

const neverDrain = -1

// randomScript returns a few turns of reads and writes, and their calls in the model's order.
func randomScript(random *rand.Rand) (turns []enginetest.Turn, calls []string) {
	for range 1 + random.IntN(4) {
		var turn []enginetest.Turn
		for range 1 + random.IntN(4) {
			name := []string{"read", "write"}[random.IntN(2)]
			turn = append(turn, call(name, len(calls)))
			calls = append(calls, fmt.Sprint(name, len(calls)))
		}
		turns = append(turns, enginetest.Calls(turn...))
	}
	return append(turns, enginetest.Say("Done.")), calls
}

// However often a run is stopped and taken up again, each call is made once,
// nothing passes a write, and the model gets the results in its own order.
func TestAResumedRunDoesWhatAnUnbrokenOneWould(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		turns, want := randomScript(random)
		b := newBench(t, turns...)
		state := b.advance(2 + random.IntN(6))
		for state.Status == journal.Interrupted {
			state = b.advance(2 + random.IntN(6))
		}
		if state.Output != "Done." {
			t.Fatalf("seed %d: the run is %s: %s", seed, state.Status, state.Detail)
		}
		if !slices.Equal(slices.Sorted(slices.Values(b.log)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d: the calls were %v, want each of %v once", seed, b.log, want)
		}
		for i, name := range want {
			before := slices.Sorted(slices.Values(b.log[:i]))
			if strings.HasPrefix(name, "write") && (b.log[i] != name || !slices.Equal(before, slices.Sorted(slices.Values(want[:i])))) {
				t.Errorf("seed %d: a call passed %s: %v", seed, name, b.log)
			}
		}
		if got := results(state.Conversation().Messages()); !slices.Equal(got, want) {
			t.Errorf("seed %d: the model got %v, want %v", seed, got, want)
		}
	}
}

func results(messages []model.Message) (texts []string) {
	for _, message := range messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				texts = append(texts, part.Result.Text)
			}
		}
	}
	return texts
}

func TestTheCallsOfATurnThatWasCutOffAreNeverMade(t *testing.T) {
	for _, stop := range []model.Stop{model.StopLength, model.StopRefusal} {
		b := newBench(t, call("write", 1).Stopped(stop))
		state := b.advance(neverDrain)
		if state.Status != journal.Failed || state.Reason != string(stop) || len(state.Calls) > 0 || len(b.log) > 0 {
			t.Errorf("after %s the run is %s (%s), with the calls %v", stop, state.Status, state.Reason, b.log)
		}
	}
}

// windowFiller's every answer fills its context window.
type windowFiller struct{}

func (windowFiller) Generate(context.Context, model.Request) (model.Response, error) {
	return model.Response{Usage: model.Usage{InputTokens: 90, OutputTokens: 10, CostUSD: new(0.25)}}, model.ErrContextWindow
}

func TestAnAnswerThatFilledTheWindowIsPaidFor(t *testing.T) {
	b := newBench(t)
	b.model = windowFiller{}
	state := b.advance(neverDrain)
	used := state.Usage
	if state.Status != journal.Failed || used.InputTokens != 90 || used.CostUSD == nil || *used.CostUSD != 0.25 {
		t.Errorf("the run is %s, and used %+v", state.Status, used)
	}
}

func TestNothingGoesOnWhileACallIsUncertain(t *testing.T) {
	b := newBench(t, enginetest.Calls(call("write", 1), call("write", 2)), enginetest.Say("Done."))
	const startAndTurn = 2
	first := b.advance(startAndTurn).Calls[0]

	// A process records its intent, and dies.
	owner, _, err := b.journal.Claim(t.Context(), b.id)
	must(t, err)
	must(t, owner.Append(t.Context(), journal.Event{Type: journal.EventCallStarted, Call: first.ID, SideEffects: true}))
	owner.Release()

	state := b.advance(neverDrain)
	if state.Reason != journal.ReasonUncertain || len(b.log) > 0 || state.Turns != 1 {
		t.Errorf("the run is %s (%s) after %d turns, with the calls %v", state.Status, state.Reason, state.Turns, b.log)
	}
}

func TestARequestToCancelEndsARunBeforeItActs(t *testing.T) {
	b := newBench(t, call("write", 1), enginetest.Say("Done."))
	must(t, b.journal.RequestCancel(t.Context(), b.id))
	state := b.advance(neverDrain)
	if state.Status != journal.Cancelled || len(b.log) > 0 {
		t.Errorf("the run is %s, with the calls %v", state.Status, b.log)
	}
}
