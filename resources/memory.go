package resources

import "fmt"

// The scopes of a memory.
const (
	// MemoryOfAgent keeps an agent's notes to itself.
	MemoryOfAgent = "agent"
	// MemoryOfProject shares them with every agent of the project that also has this scope.
	MemoryOfProject = "project"
)

// Memory says whether an agent keeps notes from one run to the next.
type Memory struct {
	Enabled bool `json:"enabled"`
	// RetentionDays is how long a note lasts. Zero means until it is deleted.
	RetentionDays int `json:"retention_days,omitempty"`
	// Scope is MemoryOfAgent or MemoryOfProject.
	Scope string `json:"scope"`
}

// Remembers returns the agent's memory, or nil if that is not enabled. a may be nil.
func (a *Agent) Remembers() *Memory {
	if a == nil || a.Memory == nil || !a.Memory.Enabled {
		return nil
	}
	return a.Memory
}

// String says what the memory does, in a phrase that follows "a memory that".
func (m *Memory) String() string {
	lasting := "until they are deleted"
	switch {
	case m.RetentionDays == 1:
		lasting = "for a day"
	case m.RetentionDays > 1:
		lasting = fmt.Sprintf("for %d days", m.RetentionDays)
	}
	if m.Scope == MemoryOfProject {
		return "keeps notes " + lasting + ", and shares them with the project's other agents"
	}
	return "keeps its own notes " + lasting
}
