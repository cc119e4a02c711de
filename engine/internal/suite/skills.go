package suite

import (
	"encoding/json"
	"path"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/tools/builtin"
)

// readsSkill reports whether a tool is the reader of skills. A skill is part
// of the agent under test, so its text never comes from a recording.
func readsSkill(t *gate.Tool) bool { return t.Implementation == builtin.SkillTool }

// compareSkills returns the first thing that the model read of a skill, and would now read differently.
func (s scrubber) compareSkills(rec, replayed *recording.Recording) difference {
	if reader, _ := rec.Tool(builtin.SkillTool); reader.Implementation != builtin.SkillTool {
		return difference{}
	}
	recorded := rec.Calls()
	for i, now := range replayed.Calls() {
		// The words of an error may differ from one machine to the next.
		if now.Tool != builtin.SkillTool || now.Status != recording.Completed {
			continue
		}
		var read struct{ Name, Path string }
		_ = json.Unmarshal(now.Arguments, &read) // The gate has validated them.
		if d := s.compareText("skill "+path.Join(read.Name, read.Path), recorded[i].Result, now.Result); d.what != "" {
			return d
		}
	}
	return difference{}
}
