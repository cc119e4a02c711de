package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/resources"
)

// The requests that [Resources.Edit] takes, and their parts.
type (
	// Edit is an [EditKeys], [EditText], [EditServer], [EditDelete] or [EditCategory].
	Edit = manage.Request
	// EditKeys changes some keys of an agent, binding or schedule, keeping comments and layout.
	EditKeys = manage.Write
	// EditText gives a resource of any kind a whole new text.
	EditText = manage.Save
	// EditServer defines an MCP server by its command or address.
	EditServer = manage.Register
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
	// While files are watched, the snapshot knows where each resource is, so only one file need be read.
	if r.engine.watching.Load() != nil {
		if text, ok := r.engine.editor.ReadKnown(r.engine.Snapshot(), target); ok {
			return text, nil
		}
	}
	return r.engine.editor.Read(target)
}

// Rewrite returns text with an edit made to it, in place of the resource's file.
// An empty text stands for a new resource. It writes and validates nothing.
func (r Resources) Rewrite(text string, edit EditKeys) (string, error) {
	return r.engine.editor.Rewrite(text, edit)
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
		result, err := r.engine.editor.DryRun(edit)
		return (*EditResult)(result), err
	}
	result, err := r.engine.editor.Edit(ctx, edit, !options.Untrusted)
	return (*EditResult)(result), err
}
