package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Replay runs the named tests, or all, from their recordings. It reads files, and does nothing else.
func (h *Host) Replay(ctx context.Context, names []string) (*Report, error) {
	return h.replay(ctx, h.Runs.Files.Snapshot(), names)
}

// Stale names the tests whose recordings are stale.
func (h *Host) Stale(ctx context.Context, snapshot *layering.Snapshot) (names []string, err error) {
	report, err := h.replay(ctx, snapshot, nil)
	if err != nil {
		return nil, err
	}
	for _, result := range report.Tests {
		if result.Status == Stale {
			names = append(names, result.Name)
		}
	}
	return names, nil
}

func (h *Host) replay(ctx context.Context, snapshot *layering.Snapshot, names []string) (*Report, error) {
	report, err := newReport(snapshot, names)
	if err != nil {
		return nil, err
	}
	r := replayer{runs: h.Runs, snapshot: snapshot, scrubber: h.scrubber(snapshot.Project), stages: map[string]stage{}}
	for i := range report.Tests {
		result := &report.Tests[i]
		if result.Status != "" {
			continue
		}
		began := time.Now()
		err := r.replay(ctx, snapshot.Tests[result.Name], result)
		if err := cmp.Or(interrupted(ctx), err); err != nil {
			return nil, err
		}
		if layer := snapshot.Tests[result.Name].Origin.Layer.Shared(); layer != "" && result.Status == Stale {
			result.skipInLayer(layer)
		}
		result.Milliseconds = time.Since(began).Milliseconds()
	}
	return report.finish(), nil
}

type replayer struct {
	runs     *run.Host
	snapshot *layering.Snapshot
	scrubber scrubber
	// stages holds one for each distinct offer in the recordings. Most tests of an agent share theirs.
	stages map[string]stage
}

// stage is an agent as it is now, and how that differs from what was recorded.
type stage struct {
	rehearsal  *run.Rehearsal
	difference difference
}

func (r *replayer) stageFor(agent string, rec *recording.Recording) (stage, error) {
	key := fmt.Sprintf("%q %q %q %q", agent, rec.Model, rec.System, rec.Tools)
	if known, ok := r.stages[key]; ok {
		return known, nil
	}
	rehearsal, err := r.runs.RehearseOffline(r.snapshot, agent, offerOf(rec))
	if err != nil {
		return stage{}, err
	}
	r.stages[key] = stage{rehearsal, r.scrubber.compareOffer(rec, rehearsal)}
	return r.stages[key], nil
}

func offerOf(rec *recording.Recording) run.Offer {
	offer := run.Offer{System: rec.System}
	for _, t := range rec.Tools {
		offer.Tools = append(offer.Tools, model.Tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema})
	}
	return offer
}

func (r *replayer) replay(ctx context.Context, test *resources.Test, result *Result) error {
	if test.Tool != "" {
		result.Status = Skipped
		result.Reason = "the test of a tool runs only with --live"
		return nil
	}
	rec, damage := recording.Of(test)
	if damage != nil {
		result.broken(damage)
		return nil
	}
	if rec == nil {
		result.stale(differs("it has no recording yet"))
		return nil
	}
	stage, err := r.stageFor(test.Agent, rec)
	if err != nil {
		// The tests of other agents can still run.
		result.Status = Failed
		result.Reason = err.Error()
		result.Hint = resources.HintOf(err)
		return nil
	}
	if d := cmp.Or(stage.difference, r.scrubber.compareText("the input", rec.Input, test.Input)); d.what != "" {
		result.stale(d)
		return nil
	}

	p := &player{turns: rec.Turns, calls: map[string]recording.Call{}}
	transcript, err := stage.rehearsal.Run(ctx, test.Input, p, p.answer)
	if err != nil {
		return err
	}
	replayed := recordingOf(transcript)
	result.judged(recording.Judge(test, replayed))
	d := cmp.Or(p.difference, r.scrubber.compareSkills(rec, replayed), compareRuns(rec, replayed))
	// A budget that now stops the run has broken the test. No new recording would mend that.
	isCutShort := result.Status == Failed && replayed.Status != rec.Status && p.difference.what == ""
	if d.what != "" && !isCutShort {
		result.Failures = nil
		result.stale(d)
	}
	return nil
}

// player stands in for the model and for the tools, from a recording.
type player struct {
	// turns are those still to play, and calls holds those already made, by the id that each was given.
	turns []recording.Turn
	calls map[string]recording.Call

	mu         sync.Mutex
	difference difference
}

func (p *player) diverged(d difference) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.difference = cmp.Or(p.difference, d)
}

// Generate plays the next turn.
func (p *player) Generate(context.Context, model.Request) (model.Response, error) {
	if len(p.turns) == 0 {
		p.diverged(differs("the run now goes on past the end of the recording"))
		return model.Response{}, errors.New("the recording has no more turns")
	}
	turn := p.turns[0]
	p.turns = p.turns[1:]
	message := model.Message{Role: model.RoleAssistant}
	if turn.Text != "" {
		message.Parts = append(message.Parts, model.Part{Text: turn.Text})
	}
	for _, call := range turn.Calls {
		id := fmt.Sprintf("call_%d", len(p.calls)+1)
		p.calls[id] = call
		message.Parts = append(message.Parts, model.Part{Call: &model.Call{ID: id, Tool: call.Tool, Arguments: writtenOf(call.Arguments)}})
	}
	return model.Response{Message: message, Stop: turn.Stop, Usage: turn.Usage}, nil
}

// answer is a [gate.StandIn] that answers every call but the reading of a skill, so no other tool can run.
func (p *player) answer(t *gate.Tool, req gate.Request, decision policy.Decision) (gate.Outcome, bool) {
	call := p.calls[req.ID]
	// With no lock there is no schema, so a call that once failed on its arguments now comes this far.
	server := t.Definition.Server
	mayBeInvalid := server != nil && server.Lock == nil && call.Status == string(journal.CallFailed)
	switch now := askedBy(decision); {
	case call.AskedBy == now || call.AskedBy == recording.AskedByTool:
	case mayBeInvalid || toolset.NeedsAreUnknown(t.Definition):
	case now != "":
		p.diverged(differs("%s now needs approval, and none was recorded: %s", t.Name, decision.Why()))
	default:
		p.diverged(differs("%s needed approval when it was recorded, and now runs without: see the agent's permissions", t.Name))
	}
	return outcomeOf(call), !readsSkill(t) || call.Status == string(journal.CallDenied)
}

func outcomeOf(call recording.Call) gate.Outcome {
	switch journal.CallStatus(call.Status) {
	case journal.CallCompleted:
		return gate.Outcome{Status: journal.CallCompleted, Result: tool.Result{Text: call.Result}}
	case journal.CallDenied:
		return gate.Outcome{Status: journal.CallDenied, Err: resources.CodeDenied.Errorf("%s", call.Result)}
	}
	return gate.Outcome{Status: journal.CallFailed, Err: resources.CodeFailed.Errorf("%s", call.Result)}
}
