package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/lua"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// RunChild never returns in a process that an engine started to run a Lua
// script, and does nothing in any other. Call it first in main and in
// TestMain; cli.Main does.
func RunChild() {
	if lua.IsChild() {
		lua.RunChild()
	}
}

func (e *Engine) newLuaRunner() *lua.Runner {
	return lua.NewRunner(lua.Options{
		Environ: e.options.Environ,
		Secret:  func(value string) { e.secrets().Add(value) },
		Log:     e.warn,
	})
}

// scriptTool returns a Lua tool that refuses every call until it is trusted.
func (e *Engine) scriptTool(script *resources.ScriptTool, knowledge Knowledge) tool.Tool {
	t := e.lua.Tool(script, knowledge)
	t.Preview = func(context.Context, tool.Call) (tool.Preview, error) {
		return tool.Preview{}, e.Trust().check(trust.ScriptTool(script))
	}
	return t
}

// readScripts fills in what the host's Lua tools declare.
func readScripts(scripts []resources.ScriptTool) ([]resources.ScriptTool, error) {
	const defaultTimeout = 30
	read := make([]resources.ScriptTool, len(scripts))
	for i, script := range scripts {
		script.Script.Timeout = cmp.Or(script.Script.Timeout, defaultTimeout)
		source := resources.Source{File: cmp.Or(script.Script.File, script.Name+".lua"), Data: []byte(script.Script.Source)}
		if problems := resources.ReadToolScript(source, &script); problems.HasErrors() {
			return nil, fmt.Errorf("the program's Lua tool %q: %w", script.Name, problems)
		}
		read[i] = script
	}
	return read, nil
}
