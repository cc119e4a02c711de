package toolset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/knowledge"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// defaultScriptSeconds bounds a call of a Lua tool that comes with the program.
const defaultScriptSeconds = 30

// Program is the tools that come with the program, as opposed to those that files define.
type Program struct {
	// BuiltIn returns agt's own tools for one caller. It does no I/O.
	BuiltIn func(Reach) []tool.Tool
	// Compiled and Scripts are what a Go host adds.
	Compiled []tool.Tool
	Scripts  []resources.ScriptTool
}

// Reach is what one caller's built-in tools work on.
type Reach struct {
	// Root is the folder of the files.
	Root    string
	Sources knowledge.View
	Skills  []*resources.Skill
	// Agent is nil for a caller that is none.
	Agent *resources.Agent
}

func (s *Scope) builtIn() []tool.Tool {
	reach := Reach{Root: s.host.Root(s.Snapshot), Sources: s.Knowledge(), Skills: s.Snapshot.SkillsOf(s.Agent), Agent: s.Agent}
	return s.host.Program.BuiltIn(reach)
}

// ReadScripts fills in what a Go host's Lua tools declare.
func ReadScripts(scripts []resources.ScriptTool) ([]resources.ScriptTool, error) {
	scripts = slices.Clone(scripts)
	for i := range scripts {
		script := &scripts[i]
		script.Script.Timeout = cmp.Or(script.Script.Timeout, defaultScriptSeconds)
		source := resources.Source{File: cmp.Or(script.Script.File, script.Name+".lua"), Data: []byte(script.Script.Source)}
		if problems := resources.ReadToolScript(source, script); problems.HasErrors() {
			return nil, fmt.Errorf("the program's Lua tool %q: %w", script.Name, problems)
		}
	}
	return scripts, nil
}

// hostTools returns the tools that a Go host has added.
func (h *Host) hostTools(view knowledge.View) []tool.Tool {
	var tools []tool.Tool
	for _, t := range h.Program.Compiled {
		t.Implementation = cmp.Or(t.Implementation, t.Name)
		tools = append(tools, t)
	}
	for _, script := range h.Program.Scripts {
		tools = append(tools, h.Lua.Tool(&script, view))
	}
	return tools
}

// Catalog describes the program's tools, for resource files to refer to.
func (h *Host) Catalog() ([]layering.Implementation, error) {
	for _, t := range h.Program.Compiled {
		if lack := lackOf(t); lack != "" {
			return nil, fmt.Errorf("compiled tool %q needs %s", t.Name, lack)
		}
	}
	var catalog []layering.Implementation
	var neverSearched knowledge.View
	seen := map[string]bool{}
	for _, t := range append(h.Program.BuiltIn(Reach{}), h.hostTools(neverSearched)...) {
		if seen[t.Name] {
			return nil, fmt.Errorf("tool %q is registered twice", t.Name)
		}
		seen[t.Name] = true
		catalog = append(catalog, layering.Implementation{
			Name:         t.Implementation,
			Tool:         t.Name,
			Description:  t.Description,
			InputSchema:  t.InputSchema,
			ConfigSchema: t.ConfigSchema,
			Needs:        t.Needs,
			Traits:       t.Traits,
			Enforces:     t.Enforces,
		})
	}
	return catalog, nil
}

// lackOf says what a Go host's tool is missing, if anything.
func lackOf(t tool.Tool) string {
	unknown := func(c resources.Capability) bool { return !slices.Contains(resources.Capabilities(), c) }
	switch {
	case !strings.HasPrefix(t.Name, "go.") || !strings.HasPrefix(cmp.Or(t.Implementation, t.Name), "go."):
		return `a name that begins with "go."`
	case t.Version == "":
		return "a Version"
	case len(t.Needs) == 0 || slices.ContainsFunc(t.Needs, unknown):
		return "Needs, from resources.Capabilities"
	case t.Traits.Delegates:
		return "Traits without Delegates"
	case t.Run == nil || !json.Valid(t.InputSchema):
		return "Run and InputSchema, which tool.New fills in"
	}
	return ""
}
