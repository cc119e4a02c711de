package engine

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/agt/agt/engine/internal/reread"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// policyFile is the user's policy.toml, which is consulted at every call.
type policyFile struct{ last reread.Last[parsedPolicy] }

type parsedPolicy struct {
	policy   *resources.Policy
	problems resources.Diagnostics
}

// read is [layering.Project.Policy], but parses the file only when it has changed.
func (f *policyFile) read(project layering.Project) (*resources.Policy, resources.Diagnostics) {
	file := project.File(resources.LayerGlobal, "policy.toml")
	text, err := project.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return &resources.Policy{}, nil
	}
	if err != nil {
		return project.Policy() // It words the problem.
	}
	parsed := f.last.Parse(text, func(text []byte) parsedPolicy {
		policy, problems := resources.ParsePolicy(resources.Source{File: file, Layer: resources.LayerGlobal, Data: text})
		return parsedPolicy{policy, problems}
	})
	return parsed.policy, slices.Clone(parsed.problems)
}
