package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// member is an agent of a test's team. The one named "tester" is the root.
type member struct {
	model     model.Model
	tools     []string
	delegates []string
	// permissions replaces the default, which allows all that the tests use. extra is further TOML.
	permissions, extra string
}

type team map[string]member

func tomlList(items []string) string {
	if len(items) == 0 {
		return "[]"
	}
	return "['" + strings.Join(items, "', '") + "']"
}

func (m member) file(name string) string {
	tools := m.tools
	if m.delegates != nil {
		tools = append(slices.Clip(tools), "agent.invoke")
		m.extra += "\n[agent.delegation]\nallow = " + tomlList(m.delegates)
	}
	if m.permissions == "" {
		m.permissions = "allow = ['read_only', 'workspace_write', 'agent_delegate']"
	}
	const format = "[agent]\nname = %q\ntools = %s\n[agent.permissions]\n%s\n[prompt]\nsystem = %q\n%s\n"
	return fmt.Sprintf(format, name, tomlList(tools), m.permissions, name, m.extra)
}

// Generate asks the model of the agent whose prompt the request has.
func (members team) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	return members[req.System].model.Generate(ctx, req)
}

func newTeam(t testing.TB, members team, tools ...tool.Tool) fixture {
	t.Helper()
	f := fixture{t: t, dir: t.TempDir()}
	f.write(".ctx/config.toml", "[models.default]\nprovider = 'test'\nmodel = 'one'\n[models.default.price]\ninput = 1000\noutput = 0\n")
	for name, m := range members {
		f.write(".ctx/agents/"+name+".toml", m.file(name))
	}
	return openFixture(t, f.dir, members, tools...)
}

func invoke(agents ...string) enginetest.Turn {
	var calls []enginetest.Turn
	for _, agent := range agents {
		calls = append(calls, enginetest.Call("agent.invoke", fmt.Sprintf(`{"agent":%q,"input":"do it"}`, agent)))
	}
	return enginetest.Calls(calls...)
}

// leadOf is an agent that calls these agents in one turn, and answers with what they say.
func leadOf(agents ...string) member {
	return member{model: enginetest.Script(invoke(agents...), enginetest.Echo()), delegates: slices.Compact(slices.Clone(agents))}
}

// callerOf is an agent that makes one call, and answers with its result.
func callerOf(name, arguments string) member {
	return member{model: enginetest.Script(enginetest.Call(name, arguments), enginetest.Echo()), tools: []string{name}}
}

func (m member) with(extra string) member {
	m.extra += extra
	return m
}

func countingWrite(count *atomic.Int32) tool.Tool {
	return goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) {
		count.Add(1)
		return "written", nil
	})
}

func (f fixture) get(id string) *engine.Run {
	f.t.Helper()
	run, _, err := f.Runs().Get(f.t.Context(), id)
	must(f.t, err)
	return run
}

func wantTree(t *testing.T, root *engine.Run, want string) {
	t.Helper()
	var got []string
	for _, run := range root.Tree() {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s:%s:%s", run.Agent, run.Status, run.Reason), ":"))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the tree is %s (%s)\nwant        %s", strings.Join(got, " "), root.Detail, want)
	}
}

func TestAChildIsARunOfItsOwn(t *testing.T) {
	f := newTeam(t, team{"tester": leadOf("middle"), "middle": leadOf("leaf"), "leaf": {model: enginetest.Script(enginetest.Say("42"))}})
	run := f.start(engine.RunOptions{})
	wantTree(t, run, "tester:completed middle:completed leaf:completed")
	leaf := run.Children[0].Children[0]
	if run.Output != "42" || leaf.Parent != run.Children[0].ID || leaf.Root != run.ID || leaf.Input != "do it" {
		t.Errorf("the answer is %q, and the leaf is %+v", run.Output, leaf.Request)
	}
	if last := f.get(engine.LastRun); last.ID != run.ID || run.Usage.InputTokens != 20 {
		t.Errorf("the last run is that of %s, and the root used %d tokens", last.Agent, run.Usage.InputTokens)
	}
	if _, err := f.Runs().Continue(t.Context(), leaf.ID, "more", engine.RunOptions{}); resources.CodeOf(err) != resources.CodeUsage {
		t.Errorf("continuing a child: %v", err)
	}
	pruned, err := f.Runs().Prune(t.Context(), time.Now().Add(time.Hour), false)
	must(t, err)
	left, err := f.Runs().List(t.Context(), engine.RunFilter{})
	if err != nil || len(pruned) != 3 || len(left) != 0 {
		t.Errorf("pruned %d runs and left %d: %v", len(pruned), len(left), err)
	}
}

func TestOnlyListedAgentsAreCalledAndAtMostFourDeep(t *testing.T) {
	stranger := leadOf("a")
	stranger.model = enginetest.Script(invoke("b"), enginetest.Echo())
	members := team{"tester": leadOf("a"), "a": leadOf("b"), "b": leadOf("c"), "c": leadOf("d"), "d": leadOf("e"), "e": {}, "stranger": stranger}
	f := newTeam(t, members)
	run := f.start(engine.RunOptions{})
	if len(run.Tree()) != 5 || !strings.Contains(run.Output, "at most 4 deep") {
		t.Errorf("%d runs ended with %q", len(run.Tree()), run.Output)
	}
	run, err := f.Runs().Start(t.Context(), "stranger", "go", engine.RunOptions{})
	if err != nil || len(run.Children) != 0 || !strings.Contains(run.Output, `may not delegate to "b"`) {
		t.Errorf("%v: %q", err, run.Output)
	}
}

func TestChildrenThatOnlyReadRunSideBySide(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(8)
	// No call returns until all eight have begun.
	meet := goTool("go.meet", resources.ReadOnly, func(context.Context, string) (string, error) {
		arrived.Done()
		arrived.Wait()
		return "met", nil
	})
	lead := leadOf(slices.Repeat([]string{"reader"}, 8)...).with("[agent.execution]\nmax_turns = 18")
	run := newTeam(t, team{"tester": lead, "reader": callerOf("go.meet", "{}")}, meet).start(engine.RunOptions{})
	if strings.Count(run.Output, "met") != 8 {
		t.Errorf("%s: %q", run.Detail, run.Output)
	}
}

func TestAChildThatCanWriteRunsAlone(t *testing.T) {
	var writes atomic.Int32
	members := team{
		"tester": leadOf("reader", "middle", "reader2"), "middle": leadOf("writer"), "writer": callerOf("go.write", "{}"),
		"reader": callerOf("go.echo", "{}"), "reader2": callerOf("go.echo", "{}"),
	}
	var order []string
	options := allowWrites()
	options.OnChildEvent = func(run *engine.Run, _ engine.Event) { order = append(order, run.Agent) }
	newTeam(t, members, countingWrite(&writes), echoTool()).start(options)
	if got := strings.Join(slices.Compact(order), " "); got != "reader middle writer middle reader2" || writes.Load() != 1 {
		t.Errorf("%d writes, in the order %s", writes.Load(), got)
	}
}

func TestATreeSharesItsBudgets(t *testing.T) {
	echo := enginetest.Call("go.echo", "{}")
	endless := member{model: enginetest.Script(slices.Repeat([]enginetest.Turn{echo}, 12)...), tools: []string{"go.echo"}}
	for budget, wantTurns := range map[string]int{"max_turns = 5": 5, "max_total_tokens = 60": 4, "max_cost_usd = 0.025": 3, "max_tool_calls = 3": 4} {
		f := newTeam(t, team{"tester": leadOf("child").with("[agent.execution]\n" + budget), "child": endless}, echoTool())
		run := f.start(engine.RunOptions{})
		reason, _, _ := strings.Cut(budget, " ")
		child := run.Children[0]
		// A lead that has no calls left can still answer.
		mayAnswer := reason == "max_tool_calls"
		if child.Reason != reason || 1+child.Turns != wantTurns || (run.Reason != reason) != mayAnswer {
			t.Errorf("%s: the root stopped for %q, and the child for %q after %d turns", budget, run.Reason, child.Reason, child.Turns)
		}
	}
}

func TestATreeSharesItsDeadline(t *testing.T) {
	slow := member{model: enginetest.Script(enginetest.Say("late").After(time.Hour))}
	run := newTeam(t, team{"tester": leadOf("slow"), "slow": slow}).start(engine.RunOptions{TimeoutSeconds: 1})
	wantStop(t, run, "failed", "timeout")
	for _, child := range run.Children {
		wantStop(t, child, "failed", "timeout")
	}
}

func parkedTeam(t *testing.T, writes *atomic.Int32, rootExtra string) (fixture, *engine.Run, engine.Approval) {
	members := team{"tester": leadOf("middle").with(rootExtra), "middle": leadOf("writer"), "writer": callerOf("go.write", "{}")}
	f := newTeam(t, members, countingWrite(writes))
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park"}})
	wantTree(t, run, "tester:waiting:approval middle:waiting:approval writer:waiting:approval")
	approvals, err := f.Approvals().List(t.Context())
	if err != nil || len(approvals) != 1 || approvals[0].Root != run.ID || approvals[0].Agent != "writer" {
		t.Fatalf("%v: %+v", err, approvals)
	}
	return f, run, approvals[0]
}

func TestAParkedTreeGoesOnFromItsRoot(t *testing.T) {
	var writes atomic.Int32
	f, run, approval := parkedTeam(t, &writes, "")
	wantTree(t, f.resume(run.ID), "tester:waiting:approval middle:waiting:approval writer:waiting:approval")
	_, err := f.Approvals().Decide(t.Context(), approval.ID, true)
	must(t, err)
	run = f.resume(approval.Run)
	wantTree(t, run, "tester:completed middle:completed writer:completed")
	if writes.Load() != 1 || run.Output != "written" {
		t.Errorf("%d writes, and the answer %q", writes.Load(), run.Output)
	}
}

func TestAResumedTreeRemembersWhatItHasSpent(t *testing.T) {
	var writes atomic.Int32
	f, run, approval := parkedTeam(t, &writes, "[agent.execution]\nmax_turns = 5")
	_, err := f.Approvals().Decide(t.Context(), approval.ID, true)
	must(t, err)
	wantTree(t, f.resume(run.ID), "tester:failed:max_turns middle:completed writer:completed")
}

func TestAChangedChildHoldsUpItsTreeUntilItIsMended(t *testing.T) {
	var writes atomic.Int32
	f, run, approval := parkedTeam(t, &writes, "")
	_, err := f.Approvals().Decide(t.Context(), approval.ID, true)
	must(t, err)
	const file = ".ctx/agents/writer.toml"
	before := f.read(file)
	f.write(file, strings.Replace(before, "'go.write'", "'go.write', 'search'", 1))
	f.Reload()
	if _, err := f.Runs().Resume(t.Context(), run.ID, engine.RunOptions{}); resources.CodeOf(err) != resources.CodeChanged {
		t.Fatalf("resuming with a changed child: %v", err)
	}
	wantTree(t, f.get(run.ID), "tester:interrupted:changed middle:interrupted:changed writer:waiting:approval")
	f.write(file, before)
	f.Reload()
	wantTree(t, f.resume(run.ID), "tester:completed middle:completed writer:completed")
}

func TestCancellingEndsAParkedTree(t *testing.T) {
	var writes atomic.Int32
	f, _, approval := parkedTeam(t, &writes, "")
	run, err := f.Runs().Cancel(t.Context(), approval.Run)
	must(t, err)
	wantTree(t, run, "tester:cancelled:cancelled middle:cancelled:cancelled writer:cancelled:cancelled")
	if approvals, err := f.Approvals().List(t.Context()); err != nil || len(approvals) != 0 {
		t.Errorf("%v: %d requests still wait", err, len(approvals))
	}
}

func TestCancellingEndsARunningTree(t *testing.T) {
	began := make(chan bool, 2)
	block := goTool("go.block", resources.ReadOnly, func(ctx context.Context, _ string) (string, error) {
		began <- true
		<-ctx.Done()
		return "", ctx.Err()
	})
	f := newTeam(t, team{"tester": leadOf("child", "child"), "child": callerOf("go.block", "{}")}, block)
	var cancelling sync.WaitGroup
	cancelling.Go(func() {
		<-began
		<-began
		if _, err := f.Runs().Cancel(t.Context(), engine.LastRun); err != nil {
			t.Error(err)
		}
	})
	run := f.start(engine.RunOptions{})
	cancelling.Wait()
	wantTree(t, run, "tester:cancelled:cancelled child:cancelled:cancelled child:cancelled:cancelled")
}

func TestTheRootWaitsWhileAChildAsksItsPerson(t *testing.T) {
	var writes atomic.Int32
	f := newTeam(t, team{"tester": leadOf("writer"), "writer": callerOf("go.write", "{}")}, countingWrite(&writes))
	var whileAsked *engine.Run
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{Prompt: func(context.Context, engine.Approval) engine.Answer {
		whileAsked = f.get(engine.LastRun)
		return engine.AnswerYes
	}}})
	wantTree(t, whileAsked, "tester:waiting:approval writer:waiting:approval")
	wantTree(t, run, "tester:completed writer:completed")
}

func TestAnApprovalToDelegateIsGivenOnce(t *testing.T) {
	var writes atomic.Int32
	lead := leadOf("writer")
	lead.permissions = "allow = ['workspace_write']\nrequire_approval = ['agent_delegate']"
	f := newTeam(t, team{"tester": lead, "writer": callerOf("go.write", "{}")}, countingWrite(&writes))
	run := f.start(engine.RunOptions{CallOptions: engine.CallOptions{OnApproval: "park"}})
	for _, want := range []string{"agent.invoke", "go.write"} {
		approvals, err := f.Approvals().List(t.Context())
		if err != nil || len(approvals) != 1 || approvals[0].Tool != want {
			t.Fatalf("%v: %+v, want one for %s", err, approvals, want)
		}
		_, err = f.Approvals().Decide(t.Context(), approvals[0].ID, true)
		must(t, err)
		run = f.resume(run.ID)
	}
	wantTree(t, run, "tester:completed writer:completed")
}

func TestQuestionsOfChildrenAreAnsweredThroughTheRoot(t *testing.T) {
	members := team{"tester": leadOf("middle", "asker"), "middle": leadOf("asker"), "asker": callerOf("user.ask", `{"question":"Which?"}`)}
	f := newTeam(t, members)
	run := f.start(engine.RunOptions{})
	id := run.ID
	for _, answer := range []string{"red", "blue"} {
		wantStop(t, run, "waiting", "question")
		if run.Question.Text != "Which?" || run.Question.Agent != "asker" {
			t.Fatalf("the question is %+v", run.Question)
		}
		var err error
		run, err = f.Runs().Continue(t.Context(), id, answer, engine.RunOptions{})
		must(t, err)
	}
	wantTree(t, run, "tester:completed middle:completed asker:completed asker:completed")
	if run.ID != id || run.Output != "red\nblue" || run.Question != nil {
		t.Errorf("run %s ended with %q and the question %v", run.ID, run.Output, run.Question)
	}

	var asking atomic.Int32
	run = f.start(engine.RunOptions{Ask: func(context.Context, engine.Question) (string, error) {
		defer asking.Add(-1)
		return fmt.Sprint(asking.Add(1), " at once"), nil
	}})
	if run.Output != "1 at once\n1 at once" {
		t.Errorf("at a prompt, the answer is %q", run.Output)
	}
}

func TestAChildsUncertainCallIsResolvedThroughTheRoot(t *testing.T) {
	var tries atomic.Int32
	flaky := goTool("go.write", resources.WorkspaceWrite, func(context.Context, string) (string, error) {
		tries.Add(1)
		return "", tool.ErrUncertain
	})
	f := newTeam(t, team{"tester": leadOf("writer"), "writer": callerOf("go.write", "{}")}, flaky)
	run := f.start(allowWrites())
	wantTree(t, f.resume(run.ID), "tester:waiting:uncertain_call writer:waiting:uncertain_call")
	if _, err := f.Runs().Continue(t.Context(), run.ID, "go on", engine.RunOptions{}); resources.CodeOf(err) != resources.CodeUncertain {
		t.Errorf("continuing past it: %v", err)
	}
	run, err := f.Runs().Resolve(t.Context(), run.ID, "", "done")
	must(t, err)
	wantTree(t, run, "tester:waiting:resolved writer:waiting:resolved")
	wantTree(t, f.resume(run.ID), "tester:completed writer:completed")
	if tries.Load() != 1 {
		t.Errorf("the call was made %d times", tries.Load())
	}
}

func TestAChildsFailureGoesToItsLead(t *testing.T) {
	run := newTeam(t, team{"tester": leadOf("broken"), "broken": {model: enginetest.Script()}}).start(engine.RunOptions{})
	wantTree(t, run, "tester:completed broken:failed:model_error")
	if !strings.Contains(run.Output, "agent broken has no answer (model_error)") {
		t.Errorf("the lead was told %q", run.Output)
	}
}
