package authority

import (
	"slices"
	"strconv"

	"github.com/agt/agt/resources"
)

// skills reports the folders that reach the model as skills, whatever the agent's other
// tools may read. What a skill says is like a prompt: it grants nothing, and is not reported.
func (c *comparison) skills(was, now *resources.Agent) {
	var before []string
	if was != nil {
		before = was.Skills
	}
	list := at(now.Origin, "agent", "skills")
	for i, name := range now.Skills {
		if slices.Contains(before, name) {
			continue
		}
		where := list.sub(strconv.Itoa(i))
		if skill := c.after.snapshot.Skills[name]; skill != nil {
			c.widen(where, "can now read the skill %s, with the files in %s", name, word(skill.Dir()))
		} else {
			c.widen(where, "can now read a skill %s %s", name, outside)
		}
	}
	for _, name := range before {
		if !slices.Contains(now.Skills, name) {
			c.narrow(list, "can no longer read the skill %s", name)
		}
	}
}
