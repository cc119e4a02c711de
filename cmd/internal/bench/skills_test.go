//go:build bench && linux

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// withSkills has a committed agent that lists n skills. Each has a description
// of 300 bytes, 6 KB of text, and so many bundled files of 6 KB.
func withSkills(b *testing.B, n, bundled int) workspace {
	w := newWorkspace(b)
	w.write(".ctx/config.toml", fmt.Sprintf("[models.default]\nprovider = 'openai'\nmodel = 'm'\nbase_url = %q\n", serveLoop(b, "", 0)))
	text := strings.Repeat("Do this step with care, and then check what has come of it.\n", 100)
	var list string
	for i := range n {
		name := fmt.Sprint("skill-", i)
		list += fmt.Sprintf("%q, ", name)
		description := strings.Repeat("Use it for tasks of this sort. ", 10)
		w.write(".ctx/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, description, text))
		for j := range bundled {
			w.write(fmt.Sprintf(".ctx/skills/%s/references/%d.md", name, j), name+text)
		}
	}
	w.write(".ctx/agents/a.toml", "[agent]\nname = 'a'\nskills = ["+list+"]\n[prompt]\nsystem = 'Help.'\n")
	w.run("", "sh", "-c", "git init -q && git add .ctx && git -c gc.auto=0 commit -qm first && git gc -q")
	w.run("", "agt", "trust", "--yes")
	return w
}

// BenchmarkSkills times a run of one turn. The target is that 200 skills add under 10 ms.
func BenchmarkSkills(b *testing.B) {
	run := func(name string, skills, bundled int) contestant {
		w := withSkills(b, skills, bundled)
		return contestant{name, func() time.Duration { return w.run("", "agt", "agent", "run", "a", "Go.") }}
	}
	race(b, run("200", 200, 0), run("200-with-files", 200, 3), run("none", 0, 0))
}
