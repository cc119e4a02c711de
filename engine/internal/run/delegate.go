package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// lead runs the children of one attempt. A child runs inside its parent's call,
// in the same process and under the same context. So it needs no worker of its
// own, and whatever stops the parent stops the child.
type lead struct {
	*attempt
	gate  *gate.Gate
	share *loop.Share
	// root is the id of the run at the top of the tree.
	root string
	// branch is where the tree works, if it has a checkout of its own.
	branch string
	// person lets one child at a time put something before the person.
	person chan struct{}

	mu sync.Mutex
	// waits holds, by call, why each waiting child waits.
	waits map[string]wait
}

type wait struct {
	reason   string
	question *journal.Question
}

// newLead returns the lead of a run. Only a run that is in a tree, or can begin one, has a share.
func (a *attempt) newLead(ctx context.Context, g *gate.Gate, state *journal.State) (*lead, error) {
	l := &lead{
		attempt: a,
		gate:    g,
		root:    cmp.Or(state.Root, state.ID),
		branch:  state.Branch,
		person:  make(chan struct{}, 1),
		waits:   map[string]wait{},
	}
	if a.spec.lead == nil && a.scope.Agent.Delegation == nil {
		return l, nil
	}
	past := state.Record
	if err := g.Owner.Journal().LoadChildren(ctx, &past); err != nil {
		return nil, err
	}
	l.share = loop.NewShare(a.spec.lead.shareOrNil(), &past, a.limits)
	return l, nil
}

func (l *lead) shareOrNil() *loop.Share {
	if l == nil {
		return nil
	}
	return l.share
}

// scopeUnder returns the scope of the attempt's agent, which for a child is held to the agents above it.
func (a *attempt) scopeUnder(snapshot *layering.Snapshot, state *journal.State) (*toolset.Scope, error) {
	if a.spec.lead != nil {
		return a.spec.lead.scope.Delegate(snapshot, state.Agent)
	}
	return a.host.Tools.OfAgent(snapshot, state.Agent, state.Grants.With(a.spec.Grants))
}

// ReadsOnly implements [loop.Delegator].
func (l *lead) ReadsOnly(agent string) bool {
	child, err := l.scope.Delegate(l.scope.Snapshot, agent)
	if err != nil {
		return false
	}
	below, err := child.Below()
	return err == nil && !slices.ContainsFunc(append(below, child), func(s *toolset.Scope) bool { return !s.ReadsOnly() })
}

// Invoke implements [loop.Delegator].
func (l *lead) Invoke(ctx context.Context, task loop.Task) (string, error) {
	if allowed := l.scope.Agent.Delegates(); !slices.Contains(allowed, task.Agent) {
		return "", resources.CodeDenied.Errorf("agent %s may not delegate to %q", l.scope.Agent.Name, task.Agent).
			WithHint("[agent.delegation] allows " + cmp.Or(strings.Join(allowed, ", "), "no agent"))
	}
	take := l.startChild
	if task.Child != "" {
		take = l.resumeChild
	}
	child, err := take(ctx, task)
	if err != nil {
		return "", err
	}
	l.mirror(ctx, task.Call, child)
	switch child.Status {
	case journal.Completed:
		return cmp.Or(child.Output, "Agent "+child.Agent+" ended with an empty answer."), nil
	case journal.Failed, journal.Cancelled:
		return "", resources.CodeFailed.Errorf("agent %s has no answer (%s): %s", child.Agent, child.Reason, child.Detail)
	}
	return "", loop.Halt{Cause: loop.Stop{Status: child.Status, Reason: child.Reason, Text: child.Detail}}
}

// childHost returns the host of the children. They have their parent's files, and work in its checkout.
func (l *lead) childHost() *Host {
	h := *l.host
	snapshot := l.scope.Snapshot
	h.Files.Snapshot = func() *layering.Snapshot { return snapshot }
	return &h
}

func (l *lead) startChild(ctx context.Context, task loop.Task) (*journal.Record, error) {
	h := l.childHost()
	spec := l.childSpec(ctx, task.Call)
	spec.Request = journal.Request{
		Kind:     journal.KindDelegated,
		Agent:    task.Agent,
		Input:    task.Input,
		Parent:   l.gate.Owner.ID,
		Relation: journal.RelationDelegated,
		Root:     l.root,
		Branch:   l.branch,
	}
	created, err := h.firstEvent(spec, nil)
	if err != nil {
		return nil, err
	}
	state := journal.Fold("", []journal.Event{created})
	a, err := h.prepare(ctx, spec, state)
	if err != nil {
		return nil, err
	}
	defer a.close()
	owner, created, err := l.gate.Owner.Delegate(ctx, task.Call, created)
	if err != nil {
		return nil, loop.Halt{Cause: err}
	}
	defer owner.Release()
	state.Stored(owner.ID, created)
	if err := a.advance(ctx, owner, state); err != nil {
		return nil, loop.Halt{Cause: err}
	}
	return &state.Record, nil
}

// resumeChild goes on with the run that a call started before. If that run cannot go on, the whole
// tree halts, so that a person can mend the cause and resume.
func (l *lead) resumeChild(ctx context.Context, task loop.Task) (*journal.Record, error) {
	h := l.childHost()
	owner, state, err := h.claim(ctx, task.Child)
	if err != nil {
		return nil, loop.Halt{Cause: err}
	}
	defer owner.Release()
	if state.Status.Final() {
		return &state.Record, nil
	}
	_, err = h.resume(ctx, owner, state, l.childSpec(ctx, task.Call))
	if resources.CodeOf(err) == resources.CodeNotResumable {
		err = endTree(ctx, owner, &state.Record, journal.Failed, journal.ReasonNotResumable, err.Error())
	}
	if resources.CodeOf(err) != "" && !journal.IsOutage(err) {
		err = childRefusal{err}
	}
	if err != nil {
		return nil, loop.Halt{Cause: err}
	}
	return &state.Record, nil
}

// checkChildren fails if an open run below this one cannot be resumed now. It records nothing.
func (a *attempt) checkChildren(ctx context.Context, owner *journal.Owner) error {
	for _, call := range a.state.CallsWith(journal.CallPending) {
		if call.Child == "" {
			continue
		}
		l, err := a.newLead(ctx, &gate.Gate{Owner: owner}, a.state)
		if err != nil {
			return err
		}
		if err := l.checkChild(ctx, call); err != nil {
			return err
		}
	}
	return nil
}

func (l *lead) checkChild(ctx context.Context, call *journal.Call) error {
	h := l.childHost()
	owner, state, err := h.claim(ctx, call.Child)
	if err != nil {
		return err
	}
	defer owner.Release()
	uncertain := len(state.CallsWith(journal.CallUncertain)) > 0
	notResumable := state.Pin != nil && state.Pin.NotResumable != ""
	// A resume settles these without preparing them.
	if state.Status.Final() || uncertain || notResumable {
		return nil
	}
	child, err := h.prepare(ctx, l.childSpec(ctx, call.ID), state)
	if resources.CodeOf(err) == resources.CodeNotResumable {
		return nil // The resume ends this child, and its parent goes on.
	}
	if err != nil {
		return err
	}
	defer child.close()
	return child.checkChildren(ctx, owner)
}

// childRefusal says why a child cannot be resumed: its files have changed, say, or its model is out of reach.
type childRefusal struct{ error }

func (r childRefusal) Unwrap() error { return r.error }

func (r childRefusal) stop() loop.Stop {
	reason := string(resources.CodeOf(r.error))
	return loop.Stop{Status: journal.Interrupted, Reason: reason, Text: r.Error()}
}

// childSpec gives a child its parent's way of reaching a person. The grants come with its scope, and are not stored with it.
func (l *lead) childSpec(ctx context.Context, call string) Spec {
	spec := Spec{
		Approvals:  l.spec.Approvals,
		Unattended: l.spec.Unattended,
		NoSync:     l.spec.NoSync,
		Drain:      l.spec.Drain,
		lead:       l,
	}
	if prompt := l.spec.Approvals.Prompt; prompt != nil {
		spec.Approvals.Prompt = func(ctx context.Context, approval journal.Approval) (reply gate.Reply) {
			l.withPerson(ctx, func() { reply = prompt(ctx, approval) })
			return reply
		}
	}
	if ask := l.spec.Ask; ask != nil {
		spec.Ask = func(ctx context.Context, question journal.Question) (answer string, err error) {
			l.withPerson(ctx, func() { answer, err = ask(ctx, question) })
			return answer, err
		}
	}
	spec.OnChildEvent = l.tell
	spec.OnEvent = func(child *journal.Record, event journal.Event) {
		l.tell(child, event)
		l.mirror(ctx, call, child)
		// A server's question leaves the child's status as it is, but stops its clock, and so this run's.
		if event.Type == journal.EventInputAsked || event.Type == journal.EventInputGiven {
			_ = l.gate.Owner.Append(ctx, journal.Event{Type: event.Type, Call: call, Text: event.Text})
		}
	}
	return spec
}

// withPerson calls ask once no other child is asking, unless ctx ends first.
func (l *lead) withPerson(ctx context.Context, ask func()) {
	select {
	case l.person <- struct{}{}:
		defer func() { <-l.person }()
		ask()
	case <-ctx.Done():
	}
}

// tell passes on the events of the runs below, one at a time.
func (l *lead) tell(child *journal.Record, event journal.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spec.OnChildEvent != nil {
		l.spec.OnChildEvent(child, event)
	}
}

// mirror makes the run wait while any child does, which stops its clock and shows the child's question as its own.
func (l *lead) mirror(ctx context.Context, call string, child *journal.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, waited := l.waits[call]
	switch waits := child.Status == journal.Waiting; {
	case !waits && !waited, waits && waited && l.waits[call].reason == child.Reason && child.Question == nil:
		return
	case !waits:
		delete(l.waits, call)
	case child.Reason == journal.ReasonQuestion:
		question := *child.Question
		question.Call = call
		l.waits[call] = wait{child.Reason, &question}
	default:
		l.waits[call] = wait{reason: child.Reason}
	}
	event := journal.Event{Type: journal.EventChildren, Status: journal.Running}
	for _, call := range slices.Sorted(maps.Keys(l.waits)) {
		if event.Question == nil {
			event.Status = journal.Waiting
			event.Reason = l.waits[call].reason
			event.Question = l.waits[call].question
		}
	}
	// A journal that fails is left for the end of the call to report.
	_ = l.gate.Owner.Append(ctx, event)
}
