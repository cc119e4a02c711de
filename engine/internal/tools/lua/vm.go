package lua

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	glua "github.com/yuin/gopher-lua"

	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/resources"
)

// vm is the interpreter of one job, in the child.
type vm struct {
	*glua.LState
	parent *parent
	job    job
	// array is the metatable of tables that are JSON arrays even when empty.
	array *glua.LTable
	// line is that of the entry function, for errors that have none of their own.
	line int
}

func newVM(ctx context.Context, p *parent, j job) *vm {
	// table.concat puts every item on the registry.
	state := glua.NewState(glua.Options{SkipOpenLibs: true, MinimizeStackMemory: true, RegistrySize: 512, RegistryMaxSize: 1 << 21, RegistryGrowStep: 1 << 16})
	v := &vm{LState: state, parent: p, job: j, array: state.NewTable(), line: 1}
	v.openStandard()
	v.openCommon()
	if j.Entry == entryExecute || j.Entry == entryScan {
		v.openPrivileged()
	}
	state.SetContext(ctx)
	return v
}

func (v *vm) run() (json.RawMessage, *resources.Error) {
	var result json.RawMessage
	err := v.CallByParam(glua.P{Protect: true, Fn: v.NewFunction(func(l *glua.LState) int {
		value, err := v.toGo(v.enter())
		if err == nil {
			result, err = plainjson.Marshal(value)
		}
		if err != nil {
			v.failf("the result: %v", err)
		}
		return 0
	})})
	if err == nil {
		return result, nil
	}
	var failure *glua.ApiError
	text := err.Error()
	if errors.As(err, &failure) {
		text = v.locate(failure)
	}
	if !time.Now().Before(v.job.Deadline) {
		line, _, _ := strings.Cut(strings.TrimPrefix(text, v.job.File+":"), ":")
		return nil, resources.CodeTimeout.Errorf("%s:%s", v.job.File, line)
	}
	return nil, resources.CodeFailed.Errorf("%s", text)
}

// locate returns an error's text, beginning with the script's file and line.
func (v *vm) locate(failure *glua.ApiError) string {
	text := failure.Object.String()
	if value, err := v.toGo(failure.Object); err == nil && failure.Object.Type() == glua.LTTable {
		data, _ := plainjson.Marshal(value)
		text = cmp.Or(string(data), text)
	}
	prefix := v.job.File + ":"
	if strings.HasPrefix(text, prefix) {
		return text
	}
	line := v.line
	if _, frame, ok := strings.Cut(failure.StackTrace, prefix); ok {
		_, _ = fmt.Sscanf(frame, "%d", &line)
	}
	return fmt.Sprintf("%s%d: %s", prefix, line, strings.TrimSpace(text))
}

// failf raises an error that belongs to no particular statement.
func (v *vm) failf(format string, args ...any) {
	v.Error(glua.LString(fmt.Sprintf(format, args...)), 0)
}

func (v *vm) enter() glua.LValue {
	global := "agent"
	switch v.job.Entry {
	case entryExecute:
		global = "tool"
	case entryScan:
		global = "connector"
		v.SetGlobal(global, v.NewTable())
	}
	module := v.load(global)
	if v.job.Entry == entryDeclare {
		declared := v.NewTable()
		declared.RawSetString("description", v.GetField(module, "description"))
		declared.RawSetString("tools", v.list(v.GetField(module, "tools")))
		declared.RawSetString("arguments", v.list(v.GetField(module, "arguments")))
		return declared
	}
	entry, ok := v.GetField(module, v.job.Entry).(*glua.LFunction)
	if !ok || entry.IsG {
		v.failf("%s.%s is not a function", global, v.job.Entry)
	}
	v.line = entry.Proto.LineDefined
	arguments, config := v.object(v.job.Arguments), v.object(v.job.Config)
	if v.job.Entry == entryScan {
		return v.list(v.call(entry, config))
	}
	if v.job.Entry == entryExecute {
		v.applyParameters(v.GetField(module, "parameters"), arguments)
		return v.call(entry, arguments, v.newContext(config))
	}
	return v.prompt(v.call(entry, arguments, config, v.newContext(config)))
}

// load runs the script's top level and returns the table that it defines.
func (v *vm) load(global string) *glua.LTable {
	chunk, err := v.Load(strings.NewReader(v.job.Source), v.job.File)
	if err != nil {
		v.failf("%v", err)
	}
	module, ok := v.call(chunk).(*glua.LTable)
	if !ok {
		module, ok = v.GetGlobal(global).(*glua.LTable)
	}
	if !ok {
		v.failf("the script neither sets nor returns the table %q", global)
	}
	return module
}

// call returns a function's first result. `return nil, "why"` is a failure.
func (v *vm) call(function *glua.LFunction, arguments ...glua.LValue) glua.LValue {
	v.Push(function)
	for _, argument := range arguments {
		v.Push(argument)
	}
	v.Call(len(arguments), 2)
	result, why := v.Get(-2), v.Get(-1)
	v.Pop(2)
	if result == glua.LNil && why != glua.LNil {
		v.Error(why, 0)
	}
	return result
}

// applyParameters fills in defaults, and checks what a schema could not where
// the script computes its parameters.
func (v *vm) applyParameters(declared glua.LValue, arguments *glua.LTable) {
	list, ok := declared.(*glua.LTable)
	if !ok {
		return
	}
	list.ForEach(func(_, parameter glua.LValue) {
		name := v.GetField(parameter, "name").String()
		if arguments.RawGetString(name) != glua.LNil {
			return
		}
		fallback := v.GetField(parameter, "default")
		if fallback == glua.LNil && glua.LVAsBool(v.GetField(parameter, "required")) {
			v.failf("the parameter %q is required", name)
		}
		arguments.RawSetString(name, fallback)
	})
}

// prompt gives what resolve returned the shape of a prompt. A string stands
// for the system prompt alone.
func (v *vm) prompt(result glua.LValue) glua.LValue {
	table, ok := result.(*glua.LTable)
	if !ok {
		table = v.NewTable()
		table.RawSetString("system", result)
	}
	if table.RawGetString("system").Type() != glua.LTString {
		v.failf(`resolve must return { system = "…" }`)
	}
	table.ForEach(func(key, _ glua.LValue) {
		if known := []string{"system", "tools", "messages"}; !slices.Contains(known, key.String()) && resources.Suggest(key.String(), known) != "" {
			v.failf("resolve returned the unknown key %q; %s", key, resources.Suggest(key.String(), known))
		}
	})
	v.list(table.RawGetString("tools"))
	v.list(table.RawGetString("messages"))
	return table
}

// list marks an empty table as a JSON array.
func (v *vm) list(value glua.LValue) glua.LValue {
	if table, ok := value.(*glua.LTable); ok {
		if key, _ := table.Next(glua.LNil); key == glua.LNil {
			table.Metatable = v.array
		}
	}
	return value
}

// object decodes one of the job's JSON objects.
func (v *vm) object(data json.RawMessage) *glua.LTable {
	var fields map[string]any
	if len(data) > 0 {
		if err := json.Unmarshal(data, &fields); err != nil {
			v.failf("%v", err)
		}
	}
	return v.toLua(fields).(*glua.LTable)
}
