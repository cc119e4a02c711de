// Package manage creates, updates and deletes resources, for the CLI, the
// console and the agent tools alike. A request is first planned, which writes
// nothing, and refused unless the files that it would leave are valid.
package manage

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Request is a change to make: a [Write], [Save], [Delete], [Category], [UseModel] or [Init].
type Request interface {
	target() Target
	draft(*draft) error
}

// Target names the resource that a request is about.
type Target struct {
	Kind resources.Kind
	// Name is as a person types it.
	Name string
	// Global selects the global layer.
	Global bool
	// Revision, if set, must be that of the resource's file as it is now.
	Revision string
}

func (t Target) target() Target { return t }

func (t Target) layer() resources.Layer {
	if t.Global {
		return resources.LayerGlobal
	}
	return resources.LayerProject
}

// Mode says whether the resource must exist.
type Mode int

// The modes.
const (
	CreateOrUpdate Mode = iota
	Create
	Update
)

// Manager changes one project's resources. It is safe for concurrent use.
type Manager struct {
	project layering.Project
	loader  *layering.Loader
	home    string
}

// New returns a manager, and reads nothing yet. Global servers start in home
// unless they say otherwise.
func New(project layering.Project, catalog layering.Catalog, home string) *Manager {
	return &Manager{project, &layering.Loader{Project: project, Catalog: catalog}, home}
}

// Plan works out what a request would do to the files as they are now. Its
// error is a [*resources.Error] or [resources.Diagnostics].
func (m *Manager) Plan(request Request) (*Plan, error) {
	d, err := m.newDraft(request.target())
	if err != nil {
		return nil, err
	}
	if err := request.draft(d); err != nil {
		return nil, err
	}
	d.After = m.loader.LoadChanged(d.Changes)
	if err := d.verify(); err != nil {
		return nil, err
	}
	return d.finish(), nil
}

// Apply carries out a request. It plans it again under the writers' lock, so
// that it builds on every earlier change. If accept is not nil, it is shown
// that plan and can refuse it.
func (m *Manager) Apply(ctx context.Context, request Request, accept func(*Plan) error) (*Plan, error) {
	// A request that is refused must not leave even a lock file behind.
	first, err := m.Plan(request)
	if err != nil {
		return nil, err
	}
	layers := first.layers()
	for _, layer := range layers {
		unlock, err := m.project.LockLayer(ctx, layer)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	plan, err := m.Plan(request)
	if err != nil {
		return nil, err
	}
	if len(plan.layers()) > len(layers) {
		return nil, resources.CodeConflict.Errorf("other resources changed meanwhile").WithHint("try again")
	}
	if accept != nil {
		if err := accept(plan); err != nil {
			return nil, err
		}
	}
	return plan, m.carryOut(plan)
}

func (m *Manager) carryOut(plan *Plan) error {
	for id, files := range plan.trash {
		if err := m.project.Trash(id, files...); err != nil {
			return resources.CodeFailed.Errorf("cannot keep a copy of %s in the trash: %v", id, err).
				WithHint("nothing was changed; move the file away yourself")
		}
	}
	if err := m.project.Apply(slices.Concat(plan.support, plan.Changes)); err != nil {
		return err
	}
	for _, dir := range plan.emptied {
		if info, err := os.Lstat(m.project.Abs(dir)); err == nil && info.IsDir() {
			_ = os.Remove(m.project.Abs(dir)) // it stays if it holds other files
		}
	}
	return nil
}

func (m *Manager) newDraft(t Target) (*draft, error) {
	if t.Global && !m.project.UseGlobal {
		return nil, resources.CodeUsage.Errorf("the global layer is not loaded, so it cannot be changed").
			WithHint("leave out --no-global, --config and CTX_CONFIG")
	}
	d := &draft{project: m.project, home: m.home, target: t, Plan: Plan{Layer: t.layer(), Before: m.loader.Load(), trash: map[resources.ID][]string{}}}
	d.view = d.Before
	if t.Global {
		d.view = m.project.LoadFS(noFiles{}, d.Before.Catalog())
	}
	return d, nil
}

// notFound suggests the nearest known name, and otherwise gives hint.
func notFound(name string, known []string, hint, format string, args ...any) error {
	return resources.CodeNotFound.Errorf(format, args...).WithHint(cmp.Or(resources.Suggest(name, known), hint))
}
