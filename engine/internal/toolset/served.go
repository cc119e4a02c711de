package toolset

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// Caller describes someone who calls tools from outside a run.
type Caller struct {
	// Subject is the agent or profile whose tools it has, if any.
	Subject string
	// Label stands in the journal where a run's input would.
	Label     string
	Approvals gate.Approvals
	// Lenient leaves out, with a warning, a server that is untrusted or fails.
	Lenient bool
	// Journal opens the journal, at the first call.
	Journal func(context.Context) (*journal.Journal, error)
	Secrets *secret.Set
}

// Served is a set of tools for a [Caller]. Its calls are journalled as one run
// of kind "served", which begins at the first call. It is safe for concurrent use.
type Served struct {
	caller Caller
	seen   seen

	// Whoever replaces these fields holds both refreshing and mu.
	refreshing sync.Mutex
	scope      *Scope
	set        Set
	failure    error
	loaded     time.Time
	retryPause time.Duration

	mu    sync.Mutex
	gate  *gate.Gate
	calls int
	// retired holds the sessions that a refresh dropped, until no call is active.
	retired []*mcpclient.Session
	active  int
}

// Serve connects the scope's servers for a caller.
func (s *Scope) Serve(ctx context.Context, caller Caller) (*Served, error) {
	if !caller.Lenient {
		if err := s.host.Trust.Require(ctx, s.TrustItems()...); err != nil {
			return nil, err
		}
	}
	set := Set{lenient: caller.Lenient}
	if err := set.Load(ctx, s); err != nil {
		set.Close()
		return nil, err
	}
	return &Served{caller: caller, scope: s, set: set, loaded: time.Now(), retryPause: firstRetryPause}, nil
}

// Tools returns the tools, less those that could only be denied. Only a run can delegate.
func (s *Served) Tools() gate.Tools {
	tools, release := s.acquire()
	defer release()
	return slices.DeleteFunc(tools.Usable(), func(t *gate.Tool) bool { return t.Definition.Traits.Delegates })
}

// Call makes a call. With readOnly, the tools that have side effects or run commands do not exist.
func (s *Served) Call(ctx context.Context, name string, arguments json.RawMessage, readOnly bool) (tool.Result, error) {
	g, id, err := s.begin(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	err = g.Owner.Append(ctx, journal.Event{
		Type:      journal.EventRequested,
		Call:      id,
		Tool:      g.Secrets.Redact(name),
		Arguments: g.Secrets.Redact(string(arguments)),
	})
	if err != nil {
		return tool.Result{}, err
	}
	tools, release := s.acquire()
	defer release()
	if readOnly {
		tools = slices.DeleteFunc(slices.Clone(tools), func(t *gate.Tool) bool {
			return (!t.ReadOnly() || t.Definition.Sandbox != nil) && t.Decision.Verdict != policy.Deny
		})
	}
	outcome, err := g.Call(ctx, tools, gate.Request{Call: model.Call{ID: id, Tool: name, Arguments: string(arguments)}, Seen: s.seen.all()})
	s.seen.add(outcome.Result.Seen)
	if err == nil && outcome.Err != nil {
		err = outcome.Err
	}
	return outcome.Result, err
}

// begin returns the gate, and an id for the next call.
func (s *Served) begin(ctx context.Context) (*gate.Gate, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gate == nil {
		j, err := s.caller.Journal(ctx)
		if err != nil {
			return nil, "", err
		}
		owner, _, err := j.Create(ctx, journal.Request{Kind: journal.KindServed, Agent: s.caller.Subject, Input: s.caller.Label})
		if err != nil {
			return nil, "", err
		}
		s.gate = &gate.Gate{Owner: owner, Secrets: s.caller.Secrets, Approvals: s.caller.Approvals, Served: "served/" + s.caller.Subject}
	}
	s.calls++
	return s.gate, "call_" + strconv.Itoa(s.calls), nil
}

// acquire returns the tools. Their servers stay up until release is called.
func (s *Served) acquire() (tools gate.Tools, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active++
	return s.set.Tools, s.release
}

func (s *Served) release() {
	var idle []*mcpclient.Session
	s.mu.Lock()
	s.active--
	if s.active == 0 {
		idle = s.retired
		s.retired = nil
	}
	s.mu.Unlock()
	for _, session := range idle {
		session.Close()
	}
}

// Close ends the servers and the run. All calls must have returned.
func (s *Served) Close() error {
	s.set.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gate == nil {
		return nil
	}
	defer s.gate.Owner.Release()
	return s.gate.Owner.Stop(context.Background(), journal.Completed, "", "")
}
