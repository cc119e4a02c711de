package run

import (
	"context"
	"maps"
	"slices"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/harness"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

func (a *attempt) newCodexDriver(ctx context.Context, state *journal.State) (Driver, error) {
	agent := a.scope.Agent
	if state.Model != "" {
		return nil, errModelOfCodex(agent.Name)
	}
	if err := a.checkCodexRequest(ctx, state); err != nil {
		return nil, err
	}
	if err := a.trust.Require(ctx, a.scope.Subject, trust.Database(a.scope.Snapshot)); err != nil {
		return nil, err
	}
	a.pin = &journal.Pin{Model: agent.Harness, Versions: map[string]string{agentPart(agent): agentVersion(agent)}}
	maps.Copy(a.pin.Versions, a.prompt.versions)
	recogniseRelease(state, a.scope, nil, a.pin)
	if err := checkPin(state, a.scope, nil, a.pin); err != nil {
		return nil, err
	}
	driver := &harness.Driver{
		Agent:      agent,
		System:     a.prompt.Text,
		Output:     a.prompt.output,
		Decide:     func(request policy.Request) policy.Decision { return a.scope.DecideNow(request) },
		CheckTrust: func() error { return a.trust.Check(a.scope.Subject) },
		CanAsk:     a.spec.Approvals.Mode != gate.Deny,
		Dir:        a.host.rootOf(state),
		Environ:    a.host.Environ,
		OnText:     a.spec.OnText,
		Drain:      a.spec.Drain,
		Warn:       a.host.Warn,
	}
	return driver, driver.Check()
}

// checkCodexRequest refuses what Codex cannot do.
func (a *attempt) checkCodexRequest(ctx context.Context, state *journal.State) error {
	refuse := func(what, hint string) error {
		return resources.CodeUsage.Errorf("agent %s runs through Codex, %s", state.Agent, what).WithHint(hint)
	}
	if state.MaxTurns != 0 {
		return refuse("so --max-turns does not apply", "use --timeout-seconds")
	}
	if slices.ContainsFunc(state.Opening().Parts, func(part model.Part) bool { return part.Media != nil }) {
		return refuse("which is given only text", "put the image in the project, and name it in the input")
	}
	isNewFollowUp := state.Continues() && state.ID == ""
	if !isNewFollowUp {
		return nil
	}
	if harness.InheritedThread(state) == "" {
		return refuse("which has no thread for run "+state.Parent, "`agt agent run` starts a new conversation")
	}
	j, err := a.host.Store.Open(ctx)
	if err != nil {
		return err
	}
	later, err := j.FollowUps(ctx, state.Parent)
	if err == nil && len(later) > 0 {
		return refuse("whose thread has gone on since run "+state.Parent+" and cannot fork", "continue run "+later[0])
	}
	return err
}

func errModelOfCodex(agent string) error {
	return resources.CodeUsage.Errorf("agent %s runs through Codex, so --model does not apply", agent).
		WithHint("set the model in Codex's own config.toml")
}
