package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/resources"
)

// The requests that [Resources.Edit] takes, and their parts.
type (
	// Edit is an [EditKeys], [EditText], [EditDelete] or [EditCategory].
	Edit = manage.Request
	// EditKeys changes some keys of an agent, binding or schedule, keeping comments and layout.
	EditKeys = manage.Write
	// EditText gives a resource of any kind a whole new text.
	EditText = manage.Save
	// EditDelete sends a resource to the trash.
	EditDelete = manage.Delete
	// EditCategory creates or deletes a category of MCP servers.
	EditCategory = manage.Category
	// EditTarget names a resource by Kind and Name, its layer, and the Revision it must have.
	EditTarget = manage.Target
	// EditLists holds items to add to an agent's lists, or to remove from them.
	EditLists = manage.Lists
	// EditMode says whether the resource must exist. By default either will do.
	EditMode = manage.Mode
	// FileChange is what an edit does to one file.
	FileChange = manage.FileChange
	// ResourceText is a resource's file, with its revision and its credentials masked.
	ResourceText = manage.Document
)

// The modes of an edit.
const (
	EditCreate = manage.Create
	EditUpdate = manage.Update
)

// EditOptions change how an edit is carried out.
type EditOptions struct {
	// DryRun validates and describes the edit, and writes nothing.
	DryRun bool
	// Untrusted records no trust, for text that the host did not write or review.
	Untrusted bool
}

// EditResult says what an edit did, or would do.
type EditResult struct {
	resources.ID
	// Changes is empty if the files were already as requested.
	Changes []FileChange `json:"changes"`
	Diff    string       `json:"diff"`
	// Revision is that of the resource's file afterwards.
	Revision  string                `json:"revision,omitempty"`
	Authority []AuthorityChange     `json:"authority"`
	Notes     []string              `json:"notes"`
	Warnings  resources.Diagnostics `json:"warnings"`
	DryRun    bool                  `json:"dry_run"`
}

// Read returns the file of a resource, valid or not, as it is on disk now.
func (r Resources) Read(target EditTarget) (ResourceText, error) {
	return r.engine.manager.Read(target)
}

// Init gives a project that has no config a config, an agent and its tools.
// It never overwrites.
func (r Resources) Init(ctx context.Context) (*EditResult, error) {
	return r.Edit(ctx, manage.Init{Keys: func(name string) bool { return r.engine.getenv(name) != "" }}, EditOptions{})
}

// Edit changes resource files for the host, and trusts what it defines. It is
// refused, changing nothing, if it would leave its resource invalid or break
// another; the error is then [resources.Diagnostics].
func (r Resources) Edit(ctx context.Context, edit Edit, options EditOptions) (*EditResult, error) {
	if options.DryRun {
		plan, err := r.engine.manager.Plan(edit)
		if err != nil {
			return nil, err
		}
		result := r.describe(plan)
		result.DryRun = true
		return result, nil
	}
	return r.apply(ctx, edit, !options.Untrusted, func(*manage.Plan) error { return nil })
}

func (r Resources) apply(ctx context.Context, edit Edit, trusted bool, accept func(*manage.Plan) error) (*EditResult, error) {
	plan, err := r.engine.manager.Apply(ctx, edit, func(plan *manage.Plan) error {
		if err := accept(plan); err != nil {
			return err
		}
		// Under the writers' lock, so that the next writer finds this version trusted.
		earned, withheld := r.trustOf(plan)
		if !trusted {
			earned, withheld = nil, append(earned, withheld...)
		}
		if err := r.engine.Trust().Grant(ctx, earned); err != nil {
			plan.Notes, withheld = append(plan.Notes, "could not record trust: "+err.Error()), append(earned, withheld...)
		}
		for _, item := range withheld {
			plan.Notes = append(plan.Notes, fmt.Sprintf("%s is not trusted yet; `agt trust` shows what it asks for", item.ID))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.engine.Reload()
	return r.describe(plan), nil
}

func (r Resources) describe(plan *manage.Plan) *EditResult {
	warnings := append(resources.Diagnostics{}, plan.Warnings...)
	if agent := plan.After.Agents[plan.ID.Name]; agent != nil && plan.ID.Kind == resources.KindAgent {
		file, _ := r.engine.project.Policy() // validate reports its problems
		warnings = append(warnings, unusable(plan.After, agent, r.engine.host(file, policy.Grants{}))...)
	}
	return &EditResult{
		ID: plan.ID, Changes: append([]manage.FileChange{}, plan.Files...), Diff: plan.Diff, Revision: plan.Revision,
		Authority: authorityOf(plan), Notes: append([]string{}, plan.Notes...), Warnings: warnings,
	}
}

func authorityOf(plan *manage.Plan) []authority.Change {
	return authority.Diff(authority.Of(plan.Before, nil), authority.Of(plan.After, nil))
}

func (e *Engine) newManager() *manage.Manager {
	return manage.New(e.project, e.catalog, cmp.Or(e.getenv("HOME"), e.getenv("USERPROFILE")))
}
