package layering

import (
	"slices"

	"github.com/agt/agt/resources"
)

// memoryTools returns the built-in tools that an agent gets with its memory.
func memoryTools() []string { return []string{"memory.save", "memory.search", "memory.forget"} }

// listsMemoryTool reports whether an agent chooses among the built-in memory tools itself.
func (s *Snapshot) listsMemoryTool(agent *resources.Agent) bool {
	return slices.ContainsFunc(agent.Tools, s.usesMemory)
}

func (s *Snapshot) usesMemory(tool string) bool {
	return s.tools[tool] != nil && s.tools[tool].Traits.UsesMemory()
}

// admitMemory checks that an agent has both a memory and its tools, or neither.
func (r *resolver) admitMemory(d *definition, agent *resources.Agent) {
	if agent.Remembers() == nil {
		for i, name := range agent.Tools {
			if r.snapshot.usesMemory(name) {
				d.errorf(item("agent", "tools", i), "add `enabled = true` to [agent.memory]", "tool %q needs a memory, and the agent has none", name)
			}
		}
		return
	}
	if !r.snapshot.listsMemoryTool(agent) {
		for _, name := range memoryTools() {
			r.warnIfTaken(d, []string{"agent", "memory", "enabled"}, name)
		}
	}
}
