package engine

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// validation finds the problems that loading cannot see. Run again after an
// edit, it checks only the edited resources. The zero value is ready.
type validation struct {
	snapshot *layering.Snapshot
	policies []*resources.Policy
	// found holds the problems of each resource that has any.
	found map[resources.ID]resources.Diagnostics
}

// run returns every problem in the layers and the host's policy, sorted by position.
func (v *validation) run(e *Engine) resources.Diagnostics {
	snapshot := e.Snapshot()
	policies, problems := e.policies()
	due, isEdit := snapshot.EditedSince(v.snapshot)
	if !isEdit || !reflect.DeepEqual(policies, v.policies) {
		v.found = map[resources.ID]resources.Diagnostics{}
		due = nil
		for _, entry := range snapshot.Entries {
			due = append(due, entry.ID)
		}
	}
	v.snapshot, v.policies = snapshot, policies
	for _, id := range due {
		delete(v.found, id)
		if found := v.check(id); len(found) > 0 {
			v.found[id] = found
		}
	}
	problems = append(slices.Clone(snapshot.Diagnostics), problems...)
	for _, found := range v.found {
		problems = append(problems, found...)
	}
	slices.SortStableFunc(problems, func(a, b resources.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return problems
}

func (v *validation) check(id resources.ID) resources.Diagnostics {
	switch {
	case id.Kind == resources.KindAgent && v.snapshot.Agents[id.Name] != nil:
		return authority.Unusable(v.snapshot, v.snapshot.Agents[id.Name], v.policies)
	case id.Kind == resources.KindTest && v.snapshot.Tests[id.Name] != nil:
		_, damage := recording.Of(v.snapshot.Tests[id.Name])
		return damage
	}
	return nil
}
