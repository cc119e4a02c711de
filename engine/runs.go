package engine

import (
	"context"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/internal/worktree"
	"github.com/agt/agt/resources"
)

// MaxInputBytes bounds a run's input.
const MaxInputBytes = run.MaxInputBytes

// MaxAttachmentBytes bounds an attached image. Attached text is bounded by MaxInputBytes.
const MaxAttachmentBytes = run.MaxAttachmentBytes

// LastRun names the newest run that was not delegated, wherever a run's id is taken.
const LastRun = journal.Last

// Runs starts, continues, resumes and reads agent runs.
type Runs struct{ engine *Engine }

// Runs returns the run service.
func (e *Engine) Runs() Runs { return Runs{e} }

// CallOptions is what the host grants, and how it is asked for more.
type CallOptions struct {
	// Allow adds capabilities to those that host policy allows.
	Allow []resources.Capability
	// Approve holds globs of tool names whose calls are approved ahead.
	Approve []string
	// OnApproval is "ask", "deny", "wait" or "park". It defaults to "ask" if
	// there is a Prompt; else to "wait" or "park" if the run had that before;
	// else to "deny".
	OnApproval string
	// ApprovalLifetime is how long a request and its approval last; a day by default.
	ApprovalLifetime time.Duration
	// Prompt asks a person. It must return when its context ends.
	Prompt func(context.Context, Approval) Answer
	// Review is a Prompt whose denials can carry a reason. If it is set, Prompt is not used.
	Review func(context.Context, Approval) Reply
	// Announce is told of each request that "wait" waits on.
	Announce func(Approval)
}

func (o CallOptions) grants() policy.Grants { return policy.Grants{Allow: o.Allow, Approve: o.Approve} }

func (o CallOptions) approvals() gate.Approvals {
	review := o.Review
	if review == nil && o.Prompt != nil {
		review = func(ctx context.Context, approval Approval) Reply { return Reply{Answer: o.Prompt(ctx, approval)} }
	}
	return gate.Approvals{Mode: gate.Mode(o.OnApproval), Prompt: review, Announce: o.Announce, Lifetime: o.ApprovalLifetime}
}

// KeptServers holds MCP servers between the runs of a conversation, so that they
// keep their state. It serves one run at a time. The zero value is ready; call its Close when done.
type KeptServers = toolset.Kept

// RunOptions says how to start or resume a run. What the host grants stays
// with the run over its resumes.
type RunOptions struct {
	CallOptions
	// Model is an alias to use in place of the agent's. A resume keeps the run's, and a follow-up defaults to it.
	Model string
	// MaxTurns and TimeoutSeconds, if set, take the place of the agent's for
	// this run. A resume keeps the run's.
	MaxTurns       int
	TimeoutSeconds int
	// Key, if set, is a name for the new run that no other may have. [Runs.Outlines] gives it back.
	Key string
	// Attachments go with the input. Each needs a Name and Data: text, or a PNG, JPEG, GIF or WebP image.
	Attachments []Attachment
	// Ask puts a question of the tool user.ask to a person, and must return when
	// its context ends. If it is nil, fails or gives no text, the run stops with
	// status "waiting" and reason "question", and [Runs.Continue] answers it.
	Ask func(context.Context, Question) (string, error)
	// Worktree gives a new run its own branch, from HEAD, and its own checkout, where its
	// follow-ups work too. Its work is committed whenever it stops.
	Worktree bool
	// NoSync searches the index as it is.
	NoSync bool
	// Servers, if set, keeps the run's MCP servers running for the next run that is given it.
	Servers *KeptServers
	// OnText receives the model's text as it arrives.
	OnText func(string)
	// OnEvent sees each event once it is stored, one at a time. It must not keep the run.
	OnEvent func(*Run, Event)
	// OnChildEvent is OnEvent for the runs that this one delegates to, at any depth. It may be called while OnEvent is.
	OnChildEvent func(*Run, Event)
}

func (o RunOptions) spec() run.Spec {
	return run.Spec{
		Grants:       o.grants(),
		Approvals:    o.approvals(),
		NoSync:       o.NoSync,
		Servers:      o.Servers,
		Ask:          o.Ask,
		OnText:       o.OnText,
		OnEvent:      o.OnEvent,
		OnChildEvent: o.OnChildEvent,
	}
}

func (o RunOptions) specOfNew(agent, input string) run.Spec {
	spec := o.spec()
	spec.Attachments = o.Attachments
	spec.Request = journal.Request{
		Kind:           journal.KindDirect,
		Agent:          agent,
		Input:          input,
		Model:          o.Model,
		Key:            o.Key,
		MaxTurns:       o.MaxTurns,
		TimeoutSeconds: o.TimeoutSeconds,
	}
	if o.Worktree {
		spec.Branch = worktree.NewBranch(agent)
	}
	return spec
}

// Start runs an agent until it stops, and returns the run, whose status says
// how. An error means that no run began, or that the journal failed. When ctx
// ends, the run is interrupted.
func (r Runs) Start(ctx context.Context, agent, input string, options RunOptions) (*Run, error) {
	return r.engine.runs.Start(ctx, options.specOfNew(agent, input))
}

// Continue is Start for a run that goes on with the conversation of the run
// that id names, its Parent. It has fresh budgets, the files as last loaded
// (see [Engine.Reload]), and only the grants in options. What differs from the parent's files is in Changed, of the
// run and of its first EventPinned. Continuing one run twice forks it.
//
// A parent that was interrupted is ended first. If it waits with a Question,
// input is the answer. Continue refuses, changing nothing, a parent that
// another process has (code "busy"), one that is parked or left to a worker
// ("conflict"), and an open one with an uncertain call ("uncertain"). Resolve
// that call, or Cancel the parent: the model is then told that nobody knows.
//
// If the Question is that of a delegated run, no run starts: the input answers
// it, and the run that id names is resumed and returned.
func (r Runs) Continue(ctx context.Context, id, input string, options RunOptions) (*Run, error) {
	return r.engine.runs.Continue(ctx, id, options.specOfNew("", input))
}

// Conversation returns the run that id names, after all the runs that it
// continues. It holds the original messages, also where a summary stands for them.
func (r Runs) Conversation(ctx context.Context, id string) ([]Exchange, error) {
	return r.engine.runs.Conversation(ctx, id)
}

// FollowUps returns the ids of the runs that continue a run. There are several where its conversation forks.
func (r Runs) FollowUps(ctx context.Context, id string) ([]string, error) {
	return r.engine.runs.FollowUps(ctx, id)
}

// Resume goes on with a run, as Start does. It refuses, changing nothing, a
// run that has ended, that another process has, or that depends on something
// that has changed (code "changed"). A run with an uncertain call comes back waiting.
// Resume, Cancel and Resolve take a delegated run for its whole tree, and return the root.
func (r Runs) Resume(ctx context.Context, id string, options RunOptions) (*Run, error) {
	return r.engine.runs.Resume(ctx, id, options.spec())
}

// Cancel ends a run for good. If another process has the run, Cancel asks it to stop and waits.
func (r Runs) Cancel(ctx context.Context, prefix string) (*Run, error) {
	return r.engine.runs.Cancel(ctx, prefix)
}

// Resolve records what became of an uncertain call. With outcome "done" the
// model is told that it took effect; with "retry" the next resume makes it
// again, which this approves. callID may be empty where only one is uncertain.
func (r Runs) Resolve(ctx context.Context, id, callID, outcome string) (*Run, error) {
	return r.engine.runs.Resolve(ctx, id, callID, outcome)
}

// Get returns the run that id, or a prefix of it, names, and its log. The
// run's Children hold the runs that it has delegated to, and theirs.
func (r Runs) Get(ctx context.Context, prefix string) (*Run, []Event, error) {
	return r.engine.runs.Get(ctx, prefix)
}

// RunFilter selects runs. A zero field selects all.
type RunFilter struct {
	Agent  string
	Limit  int
	Status Status
	// Text selects the runs that have each of its words, in any case, in their input or their answer.
	// A word may also be the first 8 or more characters of their id.
	Text string
	// OlderThan is the whole id of a run. That of the last run of one page selects the next page.
	OlderThan string
	// Brief makes a list much quicker. Of a run that has ended, it then has only the request, times, status, tokens and cost.
	Brief bool
}

// List returns the runs that filter selects, newest first.
func (r Runs) List(ctx context.Context, filter RunFilter) ([]*Run, error) {
	return r.engine.runs.List(ctx, filter.forJournal())
}

// Page returns one page of [Runs.List], and the OlderThan of the next, which is "" after the last.
// A search for Text reads at most 1,000 runs for a page, so a page before the last may be short, or empty.
func (r Runs) Page(ctx context.Context, filter RunFilter) (runs []*Run, next string, err error) {
	const searched = 1000
	return r.engine.runs.Page(ctx, filter.forJournal(), searched)
}

func (f RunFilter) forJournal() journal.Filter {
	return journal.Filter{Agent: f.Agent, Status: f.Status, Text: f.Text, OlderThan: f.OlderThan, Brief: f.Brief, Limit: f.Limit}
}

// Stamp returns a value that changes when a run or an approval does, in any
// process. It is cheap enough to poll.
func (r Runs) Stamp(ctx context.Context) (string, error) {
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return "", err
	}
	return j.Stamp(ctx)
}

// Prune deletes the runs that last changed before a time, and returns their
// ids. It keeps those that are queued, running or waiting for a person, and
// those that a kept run continues.
func (r Runs) Prune(ctx context.Context, before time.Time, dryRun bool) ([]string, error) {
	return r.engine.runs.Prune(ctx, before, dryRun)
}
