package manage

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Editor carries out requests for the host or for an agent. Beside what a
// [Manager] does, it records the trust that an edit earns and describes its effect.
type Editor struct {
	*Manager
	Trust trust.Checker
	// Policies reads the host's policies as they are now.
	Policies func() ([]*resources.Policy, resources.Diagnostics)
	// Reload is called after each write.
	Reload func() *layering.Snapshot
}

// Result says what an edit did, or would do. It has the fields of engine.EditResult.
type Result struct {
	resources.ID
	Changes   []FileChange          `json:"changes"`
	Diff      string                `json:"diff"`
	Revision  string                `json:"revision,omitempty"`
	Authority []authority.Change    `json:"authority"`
	Notes     []string              `json:"notes"`
	Warnings  resources.Diagnostics `json:"warnings"`
	DryRun    bool                  `json:"dry_run"`
}

// DryRun validates and describes a request, and writes nothing.
func (e *Editor) DryRun(request Request) (*Result, error) {
	plan, err := e.Plan(request)
	if err != nil {
		return nil, err
	}
	result := e.describe(plan)
	result.DryRun = true
	return result, nil
}

// Edit carries out a request. With trusted, it records trust in what the request defines.
func (e *Editor) Edit(ctx context.Context, request Request, trusted bool) (*Result, error) {
	return e.editIf(ctx, request, trusted, func(*Plan) error { return nil })
}

// editIf is Edit, but first shows the final plan to accept, which can refuse it.
func (e *Editor) editIf(ctx context.Context, request Request, trusted bool, accept func(*Plan) error) (*Result, error) {
	plan, err := e.Apply(ctx, request, func(plan *Plan) error {
		if err := accept(plan); err != nil {
			return err
		}
		// This is under the writers' lock, so that the next writer finds this version trusted.
		e.recordTrust(ctx, plan, trusted)
		return nil
	})
	if err != nil {
		return nil, err
	}
	e.Reload()
	return e.describe(plan), nil
}

// recordTrust trusts what a plan earns, and adds a note for each item that stays untrusted.
func (e *Editor) recordTrust(ctx context.Context, plan *Plan, trusted bool) {
	earned, withheld := e.trustOf(plan)
	if !trusted {
		withheld = append(earned, withheld...)
	} else if err := e.Trust.Store.Add(ctx, earned); err != nil {
		plan.Notes = append(plan.Notes, "could not record trust: "+err.Error())
		withheld = append(earned, withheld...)
	}
	for _, item := range withheld {
		plan.Notes = append(plan.Notes, fmt.Sprintf("%s is not trusted yet; `agt trust` shows what it asks for", item.ID))
	}
}

func (e *Editor) describe(plan *Plan) *Result {
	warnings := append(resources.Diagnostics{}, plan.Warnings...)
	notes := append([]string{}, plan.Notes...)
	if agent := plan.After.Agents[plan.ID.Name]; agent != nil && plan.ID.Kind == resources.KindAgent {
		policies, _ := e.Policies() // Validation reports their problems.
		warnings = append(warnings, authority.Unusable(plan.After, agent, policies)...)
		warnings = append(warnings, onlyHere(plan.After, agent)...)
		notes = append(notes, e.heldByHost(plan, agent, policies)...)
	}
	return &Result{
		ID:        plan.ID,
		Changes:   append([]FileChange{}, plan.Files...),
		Diff:      plan.Diff,
		Revision:  plan.Revision,
		Authority: plan.authority(),
		Notes:     notes,
		Warnings:  warnings,
	}
}

func (p *Plan) authority() []authority.Change {
	return authority.OfEdit(p.Before, p.After)
}

// EditMark names a resource at its version in a snapshot. A run keeps one for each resource that it writes.
func EditMark(snapshot *layering.Snapshot, id resources.ID) string {
	entry, _ := snapshot.Entry(id)
	return id.String() + "@" + entry.Version
}
