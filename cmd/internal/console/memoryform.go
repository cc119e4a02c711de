package console

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/agt/agt/resources"
)

// MemorySettings returns the agent's memory settings, or the defaults if it has none.
func (f *agentForm) MemorySettings() resources.Memory { return memoryOf(f.Agent) }

func memoryOf(agent *resources.Agent) resources.Memory {
	memory := *cmp.Or(agent.Memory, &resources.Memory{})
	memory.Scope = cmp.Or(memory.Scope, resources.MemoryOfAgent)
	return memory
}

func submittedMemory(r *http.Request) *resources.Memory {
	days, _ := strconv.Atoi(r.FormValue("memory_days")) // an empty field sets no limit
	return &resources.Memory{Enabled: r.Form.Has("memory"), Scope: r.FormValue("memory_scope"), RetentionDays: days}
}

func memoryEdits(was, now resources.Memory) (edits []resources.Edit) {
	if was == now {
		return nil
	}
	edits = append(edits, resources.Set(now.Enabled, "agent", "memory", "enabled"))
	if was.Scope != now.Scope {
		edits = append(edits, resources.Set(now.Scope, "agent", "memory", "scope"))
	}
	if now.RetentionDays == 0 {
		edits = append(edits, resources.Unset("agent", "memory", "retention_days"))
	} else if was.RetentionDays != now.RetentionDays {
		edits = append(edits, resources.Set(now.RetentionDays, "agent", "memory", "retention_days"))
	}
	return edits
}
