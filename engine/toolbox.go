package engine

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
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
)

// Toolbox is a scope's tools, ready for calls from outside a run. It journals
// them as one run of kind "served", which begins at the first call. It is safe
// for concurrent use.
type Toolbox struct {
	scope     *scope
	name      string
	label     string
	approvals gate.Approvals
	// refreshing is held to replace scope, toolset or failure; and so is mu.
	refreshing sync.Mutex
	toolset    toolset
	failure    error
	loaded     time.Time
	pause      time.Duration

	mu    sync.Mutex
	gate  *gate.Gate
	calls int
	// retired holds the sessions that a refresh dropped, until no call is active.
	retired []*mcpclient.Session
	active  int
}

func (b *Toolbox) open(ctx context.Context) error {
	if !b.toolset.lenient {
		if err := b.scope.engine.Trust().require(ctx, b.scope.trustItems()...); err != nil {
			return err
		}
	}
	err := b.toolset.load(ctx, b.scope)
	if err != nil {
		b.toolset.close()
	}
	b.loaded, b.pause = time.Now(), firstRetryPause
	return err
}

// List describes the tools, less those that could only be denied.
func (b *Toolbox) List() []ToolInfo {
	tools, release := b.acquire()
	defer release()
	infos := []ToolInfo{}
	for _, t := range tools.Usable() {
		infos = append(infos, ToolInfo{
			Name: t.Name, Description: t.Description, Implementation: t.Implementation, InputSchema: t.InputSchema,
			Needs: t.Needs, ReadOnly: t.ReadOnly(), Decision: t.Decision,
		})
	}
	return infos
}

// Call makes a call. The result's Text is always set. A call that does not
// complete gives a [*resources.Error], with a code such as "not_found",
// "invalid_arguments", "denied", "approval_required", "timeout" or "uncertain".
func (b *Toolbox) Call(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	return b.call(ctx, name, arguments, false)
}

// CallReadOnly is Call for a caller who may only read. No other tool exists for it.
func (b *Toolbox) CallReadOnly(ctx context.Context, name string, arguments json.RawMessage) (tool.Result, error) {
	return b.call(ctx, name, arguments, true)
}

func (b *Toolbox) call(ctx context.Context, name string, arguments json.RawMessage, readOnly bool) (tool.Result, error) {
	g, id, err := b.begin(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	requested := Event{Type: journal.EventRequested, Call: id, Tool: g.Secrets.Redact(name), Arguments: g.Secrets.Redact(string(arguments))}
	if err := g.Owner.Append(ctx, requested); err != nil {
		return tool.Result{}, err
	}
	tools, release := b.acquire()
	defer release()
	if readOnly {
		tools = slices.DeleteFunc(slices.Clone(tools), func(t *gate.Tool) bool { return !t.ReadOnly() && t.Decision.Verdict != policy.Deny })
	}
	outcome, err := g.Call(ctx, tools, gate.Request{Call: model.Call{ID: id, Tool: name, Arguments: string(arguments)}})
	if err == nil && outcome.Err != nil {
		err = outcome.Err
	}
	return outcome.Result, err
}

// begin returns the gate, and an id for the next call.
func (b *Toolbox) begin(ctx context.Context) (*gate.Gate, string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gate == nil {
		j, err := b.scope.engine.journal(ctx)
		if err != nil {
			return nil, "", err
		}
		owner, _, err := j.Create(ctx, journal.Request{Kind: journal.KindServed, Agent: b.name, Input: b.label})
		if err != nil {
			return nil, "", err
		}
		b.gate = &gate.Gate{Owner: owner, Secrets: b.scope.engine.secrets(), Approvals: b.approvals, Served: "served/" + b.name}
	}
	b.calls++
	return b.gate, "call_" + strconv.Itoa(b.calls), nil
}

// Close ends the toolbox's servers and its run. Its calls must have returned.
func (b *Toolbox) Close() error {
	b.toolset.close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.gate == nil {
		return nil
	}
	defer b.gate.Owner.Release()
	return b.gate.Owner.Stop(context.Background(), journal.Completed, "", "")
}
