package authority

import "github.com/agt/agt/resources"

// memory reports that an agent keeps notes, with whom it shares them, and for how long.
// Which of the memory's tools it has is reported with its other tools.
func (c *comparison) memory(wasAgent, nowAgent *resources.Agent) {
	was, now := wasAgent.Remembers(), nowAgent.Remembers()
	table := at(nowAgent.Origin, "agent", "memory")
	switch {
	case was == nil && now == nil:
		return
	case now == nil:
		c.narrow(table.sub("enabled"), "no longer has a memory")
		return
	case was == nil:
		c.widen(table.sub("enabled"), "now has a memory that %s", now)
		return
	}
	switch {
	case was.Scope == now.Scope:
	case now.Scope == resources.MemoryOfProject:
		c.widen(table.sub("scope"), "now shares notes with the project's other agents")
	default:
		c.narrow(table.sub("scope"), "no longer shares notes with the project's other agents")
	}
	if was.RetentionDays != now.RetentionDays {
		longer := raised(was.RetentionDays, now.RetentionDays)
		c.moved(longer, table.sub("retention_days"), "can now keep a note for %s days (was %s)", limit(now.RetentionDays), limit(was.RetentionDays))
	}
}
