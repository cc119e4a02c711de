package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Continue starts a run that goes on with the conversation of the run that id
// names. The new run has that run's agent and, unless spec names one, its model.
// It has none of its grants or budgets. If a run below that one has asked a
// question, no run starts: the input answers it, and the tree goes on.
// A run that takes over from a schedule's unfinished run is that schedule's run too.
func (h *Host) Continue(ctx context.Context, id string, spec Spec) (*journal.Record, error) {
	p, err := h.takeParent(ctx, id)
	if err != nil {
		return nil, err
	}
	defer p.release()
	if asker := askerBelow(&p.Record); asker != nil && !p.Status.Final() {
		defer h.watchForTrouble(ctx, &p.Record)()
		return h.answerBelow(ctx, p, asker.ID, spec)
	}
	if spec.Branch != "" && p.Branch == "" {
		return nil, resources.CodeUsage.Errorf("run %s worked on the project's own files, so its follow-up cannot have a worktree", p.ID).
			WithHint("start a new conversation")
	}
	spec.Branch = p.Branch
	spec.Agent = p.Agent
	spec.Model = cmp.Or(spec.Model, p.Model)
	spec.Parent = p.ID
	spec.Relation = journal.RelationFollowUp
	if p.asks() {
		spec.Relation = journal.RelationAnswer
	}
	// After a run that has ended, the schedule may already have started another.
	if !p.Status.Final() {
		spec.Schedule = p.Schedule
	}
	record, err := h.start(ctx, spec, p)
	if err == nil {
		h.reportTrouble(ctx, record)
	}
	return record, err
}

// parent is a run that is about to be continued.
type parent struct {
	*journal.State
	journal *journal.Journal
	// owner is nil once the run has ended.
	owner *journal.Owner
}

// takeParent returns the run that id names, if it may be continued. It owns a run that is still open.
func (h *Host) takeParent(ctx context.Context, prefix string) (*parent, error) {
	j, id, err := h.find(ctx, prefix)
	if err != nil {
		return nil, err
	}
	p := &parent{journal: j}
	p.State, _, err = j.Load(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case p.Kind == journal.KindServed:
		return nil, resources.CodeNotResumable.Errorf("run %s records a client's calls, and has no conversation to continue", id).
			WithHint("`agt agent history` lists the runs")
	case p.Kind == journal.KindDelegated:
		return nil, errDelegated(&p.Record, "only its parent can talk to it", "continue")
	case p.Status.Final():
		return p, j.LoadChildren(ctx, &p.Record)
	}
	p.owner, p.State, err = h.claim(ctx, id)
	if err != nil {
		return nil, err
	}
	err = j.LoadChildren(ctx, &p.Record)
	if err := cmp.Or(err, p.checkOpen()); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

// checkOpen fails if ending the run would drop something that a person or a worker still has to see to.
func (p *parent) checkOpen() error {
	uncertain := uncertainIn(&p.Record)
	cancel := fmt.Sprintf("`agt agent cancel %s`", p.ID)
	switch {
	case p.Status.Final(), p.asks(), askerBelow(&p.Record) != nil:
		return nil
	case len(uncertain) > 0:
		call := uncertain[0]
		const hint = "find out, then run `agt agent resolve %s --call %s --outcome done` (or retry); " +
			"or run %s, and the model is told that nobody knows"
		return resources.CodeUncertain.Errorf("in run %s, a call of %s may or may not have taken effect", call.run.ID, call.Tool).
			WithHint(fmt.Sprintf(hint, call.run.ID, call.ID, cancel))
	case p.Kind == journal.KindQueued:
		return resources.CodeConflict.Errorf("run %s has not ended: a worker will go on with it", p.ID).
			WithHint("wait for it, or end it with " + cancel)
	case p.Reason == journal.ReasonApproval && gate.Mode(p.OnApproval) != gate.Ask:
		return resources.CodeConflict.Errorf("run %s has not ended: it stopped for an approval", p.ID).
			WithHint(fmt.Sprintf("decide the approval and run `agt agent resume %s`, or end it with %s", p.ID, cancel))
	}
	return nil
}

// asks reports whether the run stopped for the answer to a question.
func (p *parent) asks() bool {
	return p.Question != nil && p.Question.Agent == "" && (p.Reason == journal.ReasonQuestion || p.Reason == journal.ReasonAnswered)
}

// end closes the run if it is open. A resume would otherwise change the past of its follow-up.
func (p *parent) end(ctx context.Context) error {
	defer p.release()
	if p.owner != nil {
		if err := endChildren(ctx, p.journal, &p.Record); err != nil {
			return err
		}
	}
	switch {
	case p.Status.Final():
		return nil
	case p.asks():
		return p.owner.Stop(ctx, journal.Completed, journal.ReasonAnswered, p.Question.Text)
	}
	return p.owner.Stop(ctx, journal.Cancelled, journal.ReasonContinued, "the conversation went on in another run")
}

func (p *parent) release() {
	if p.owner != nil {
		p.owner.Release()
		p.owner = nil
	}
}

// closingResults gives a result to each call that the run left without one, since no model API accepts such a call.
func (p *parent) closingResults(input string) []model.Result {
	var results []model.Result
	for _, call := range p.Calls {
		result := model.Result{CallID: call.ID, IsError: true}
		switch {
		case call.Result != nil:
			continue
		case p.asks() && call.ID == p.Question.Call:
			result = model.Result{CallID: call.ID, Text: input}
		case call.Status == journal.CallUncertain:
			result.Text = "This call was cut off. It may or may not have taken effect: check before you rely on it or repeat it."
		case call.Child != "":
			result.Text = "The agent was stopped before you had its answer. It may have done some or all of the task: check before you repeat it."
		default:
			result.Text = "This call was not made, because the run stopped first. Make it again if you still need it."
		}
		results = append(results, result)
	}
	return results
}

// changedSince names what the parent depended on that is different today.
func (a *attempt) changedSince(p *parent) []string {
	if p.Pin == nil {
		return nil
	}
	today := &journal.Pin{Versions: maps.Clone(a.pin.Versions)}
	var tools gate.Tools
	for _, t := range a.tools.Tools {
		copied := *t
		copied.Versions = maps.Clone(t.Versions)
		tools = append(tools, &copied)
	}
	recogniseRelease(p.State, a.scope, tools, today)

	parts := maps.Clone(p.Pin.Versions)
	maps.Copy(parts, today.Versions)
	var changed []string
	for part := range parts {
		was := p.Pin.Versions[part]
		is := today.Versions[part]
		// Choosing another alias changes no file.
		otherAlias := strings.HasPrefix(part, modelPart("")) && (was == "" || is == "")
		if was == is || otherAlias {
			continue
		}
		if _, name, ok := strings.Cut(part, " of tool "); ok {
			part = "tool " + name
		}
		changed = append(changed, part)
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}
