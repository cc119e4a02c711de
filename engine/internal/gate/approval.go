package gate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Mode says what happens when a call needs a person.
type Mode string

// The modes.
const (
	// Ask puts the question at a prompt. Another process may answer it too.
	Ask Mode = "ask"
	// Deny denies the call.
	Deny Mode = "deny"
	// Wait stays alive until another process decides.
	Wait Mode = "wait"
	// Park leaves the request and stops with ErrParked.
	Park Mode = "park"
	// Refer leaves the request and ends the call as denied, naming the
	// command after which the same call works once.
	Refer Mode = "refer"
)

// Answer is a person's reply at a prompt.
type Answer int

// The answers.
const (
	No Answer = iota
	Yes
	// YesToTool also approves the tool for the rest of the run.
	YesToTool
)

// Reply is an answer, with the reason for a No if the person gave one.
type Reply struct {
	Answer Answer
	Reason string
}

const (
	defaultLifetime = 24 * time.Hour
	pollInterval    = 200 * time.Millisecond
)

// Approvals says how calls that need a person get one.
type Approvals struct {
	Mode Mode
	// Prompt asks, in mode Ask. It returns when ctx ends.
	Prompt func(context.Context, journal.Approval) Reply
	// Announce, if set, is told of a request that mode Wait waits on.
	Announce func(journal.Approval)
	// Lifetime is how long a request and its approval last; a day by default.
	Lifetime time.Duration
}

// Settle checks the mode, and chooses one if there is none: Ask if there is a
// prompt, else Wait or Park if the run had that before, else Deny.
func (a Approvals) Settle(before Mode) (Approvals, error) {
	switch {
	case a.Mode == Ask && a.Prompt == nil:
		return a, resources.CodeUsage.Errorf("there is no terminal to ask on").
			WithHint("use --on-approval wait or park, and `agt approval approve`")
	case a.Mode == "" && a.Prompt != nil:
		a.Mode = Ask
	case a.Mode == "" && (before == Wait || before == Park):
		a.Mode = before
	case a.Mode == "":
		a.Mode = Deny
	case !slices.Contains([]Mode{Ask, Deny, Wait, Park}, a.Mode):
		return a, resources.CodeUsage.Errorf("unknown approval mode %q", a.Mode).WithHint("use ask, deny, wait or park")
	}
	return a, nil
}

// approve asks for a call's approval and returns the request, which may still be pending if the mode
// does not wait. Its state is empty if nobody could be asked.
func (g *Gate) approve(
	ctx context.Context, t *Tool, req Request, call tool.Call, programs map[string]string, decision policy.Decision,
) (journal.Approval, error) {
	preview := call.Previewed
	scope := cmp.Or(g.Served, g.Owner.ID+"/"+req.ID)
	covers, approval, err := g.latestApproval(ctx, digest.Of(scope, t.Versions, call.Arguments, preview.Diff), programs)
	if err == nil {
		err = g.withdraw(ctx, req, approval.ID)
	}
	mode := g.Approvals.Mode
	switch {
	case err != nil || approval.State == journal.Approved:
		return approval, err
	case g.Served == "" && (approval.State == journal.Denied || approval.State == journal.Expired):
		return approval, nil
	case mode == Deny && approval.State == journal.Pending:
		return journal.Approval{}, g.Owner.Journal().Withdraw(ctx, approval.ID)
	case mode == Deny:
		return journal.Approval{}, nil
	case approval.State != journal.Pending:
		approval, err = g.Owner.Ask(ctx, g.request(t, req, call, preview, decision), covers, decision, mode != Refer)
	case mode != Refer:
		err = g.Owner.Append(ctx, journal.Event{
			Type: journal.EventAsked, Call: req.ID, Approval: approval.ID, Decision: &decision,
			Status: journal.Waiting, Reason: journal.ReasonApproval,
		})
	}
	switch {
	case err != nil || mode == Refer:
		return approval, err
	case mode == Park:
		return approval, ErrParked
	}
	return g.await(ctx, approval)
}

// latestApproval returns the digest that an approval of a call covers, and the latest request with it.
func (g *Gate) latestApproval(ctx context.Context, call string, programs map[string]string) (string, journal.Approval, error) {
	// The first release left programs out of the digest. A request that it stored is valid until it is used up.
	approval, err := g.Owner.Journal().LatestApproval(ctx, call)
	open := approval.State == journal.Pending || approval.State == journal.Approved
	if programs == nil || open || err != nil {
		return call, approval, err
	}
	covers := digest.Of(call, programs)
	approval, err = g.Owner.Journal().LatestApproval(ctx, covers)
	return covers, approval, err
}

// withdraw takes back the call's earlier request, unless that is the one to keep.
func (g *Gate) withdraw(ctx context.Context, req Request, keep string) error {
	if req.Asked == "" || req.Asked == keep {
		return nil
	}
	return g.Owner.Journal().Withdraw(ctx, req.Asked)
}

func (g *Gate) request(t *Tool, req Request, call tool.Call, preview tool.Preview, decision policy.Decision) journal.Approval {
	now := time.Now().UTC()
	preview.Diff = g.Secrets.Redact(preview.Diff)
	return journal.Approval{
		Agent: g.Owner.Agent, Call: req.ID, Tool: t.Name, Implementation: t.Implementation,
		Arguments: g.Secrets.RedactJSON(call.Arguments), Preview: preview, Rule: decision.Why(),
		CreatedAt: now, ExpiresAt: now.Add(cmp.Or(g.Approvals.Lifetime, defaultLifetime)),
	}
}

// await returns once the request is decided, here or elsewhere, or has expired.
func (g *Gate) await(ctx context.Context, approval journal.Approval) (journal.Approval, error) {
	answers, stopPrompt := g.prompt(ctx, approval)
	defer stopPrompt()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()

	answered := journal.Event{Type: journal.EventAnswered, Call: approval.Call, Approval: approval.ID, Status: journal.Running}
	for approval.State == journal.Pending {
		var unrecorded error
		select {
		case <-ctx.Done():
		case <-poll.C:
		case reply := <-answers:
			unrecorded = g.record(ctx, approval, reply)
			if unrecorded == nil && reply.Answer == YesToTool {
				answered.Tool = approval.Tool
			}
		}
		if ctx.Err() != nil {
			return approval, context.Cause(ctx)
		}
		latest, err := g.Owner.Journal().Approval(ctx, approval.ID)
		if err != nil {
			return approval, cmp.Or(context.Cause(ctx), err)
		}
		// An answer that someone else gave first stands. Otherwise this one must not be lost in silence.
		if approval = latest; approval.State == journal.Pending && unrecorded != nil {
			return approval, unrecorded
		}
	}
	answered.Text = string(approval.State)
	stopPrompt()
	return approval, g.Owner.Append(ctx, answered)
}

func (g *Gate) record(ctx context.Context, approval journal.Approval, reply Reply) (err error) {
	if reply.Answer == No {
		_, err = g.Owner.Journal().DecideBecause(ctx, approval.ID, journal.Denied, g.Secrets.Redact(reply.Reason))
	} else {
		_, err = g.Owner.Journal().Decide(ctx, approval.ID, journal.Approved)
	}
	return err
}

// prompt puts the request before a person. stop returns once the prompt is gone.
func (g *Gate) prompt(ctx context.Context, approval journal.Approval) (answers <-chan Reply, stop func()) {
	if g.Approvals.Mode != Ask {
		if g.Approvals.Announce != nil {
			g.Approvals.Announce(approval)
		}
		return nil, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	answer, done := make(chan Reply, 1), make(chan struct{})
	go func() {
		defer close(done)
		answer <- g.Approvals.Prompt(ctx, approval)
	}()
	return answer, func() { cancel(); <-done }
}

func notApproved(t *Tool, decision policy.Decision, approval journal.Approval) Outcome {
	switch approval.State {
	case journal.Pending:
		return failure(journal.CallDenied, resources.CodeApprovalRequired, "",
			"%s needs approval: run `agt approval approve %s`, then make the same call again", t.Name, approval.ID)
	case journal.Denied:
		return deniedByPerson(t, approval.Reason)
	case journal.Expired:
		return denial(t.Name+" was denied", "the request for approval expired", "")
	}
	hint := "approve it ahead with --approve " + t.Name
	if decision.Rule == ruleNeedsPerson {
		hint = "run it on a terminal, or with --on-approval wait"
	}
	return denial(t.Name+" was denied", "it needs approval, and nobody could be asked; "+decision.Why(), hint)
}

func deniedByPerson(t *Tool, reason string) Outcome {
	outcome := failure(journal.CallDenied, resources.CodeDenied, "", "a person denied this call of %s", t.Name)
	outcome.why = "a person denied this call"
	if reason != "" {
		outcome.Err.Message += ", and said: " + reason
		outcome.reason = reason
	}
	return outcome
}
