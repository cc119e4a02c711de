package toolset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/program"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// In returns a host whose tools, sandboxes and servers work in another checkout of the project.
func (h *Host) In(root string) *Host {
	moved := *h
	moved.checkout = root
	moved.MCP = func() mcpclient.Options {
		options := h.MCP()
		options.Root = root
		return options
	}
	return &moved
}

// Root returns the folder whose files the tools work on.
func (h *Host) Root(snapshot *layering.Snapshot) string {
	return cmp.Or(h.checkout, snapshot.Project.Root)
}

// checkPrograms fails if the checkout has another version of a program than the
// project's own, which is the one that trust covers. named lists the program's files under a root.
func (s *Scope) checkPrograms(named func(root string) []string) error {
	if s.host.checkout == "" {
		return nil
	}
	root := s.Snapshot.Project.Root
	trusted := trust.Hashes(root, named(root))
	found := trust.Hashes(s.host.checkout, named(s.host.checkout))
	for _, file := range slices.Sorted(maps.Keys(found)) {
		if found[file] != trusted[file] {
			return resources.CodeUntrusted.Errorf("%s in the run's checkout differs from the project's, which is what you trusted", file).
				WithHint("a worktree starts from HEAD: commit the file, and start a new run")
		}
	}
	return nil
}

func (s *Scope) checkServerProgram(server *resources.Server) error {
	return s.checkPrograms(func(root string) []string { return program.OfServer(server, root) })
}

func (s *Scope) checkToolProgram(t layering.Tool) error {
	return s.checkPrograms(func(root string) []string { return program.OfTool(t, root) })
}
