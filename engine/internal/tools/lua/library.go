package lua

import (
	"encoding/json"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/agt/agt/engine/internal/plainjson"
)

type functions = map[string]glua.LGFunction

func (v *vm) define(name string, fs functions) { v.SetGlobal(name, v.SetFuncs(v.NewTable(), fs)) }

// check raises err, if any, at the line that called.
func check(l *glua.LState, err error) {
	if err != nil {
		l.RaiseError("%v", err)
	}
}

func push(l *glua.LState, value glua.LValue) int {
	l.Push(value)
	return 1
}

// openCommon opens what every script gets.
func (v *vm) openCommon() {
	decode := func(l *glua.LState) int {
		var value any
		check(l, json.Unmarshal([]byte(l.CheckString(1)), &value))
		return push(l, v.toLua(value))
	}
	v.define("json", functions{
		"decode": decode,
		"parse":  decode,
		"encode": func(l *glua.LState) int { return push(l, glua.LString(v.encode(l, l.CheckAny(1)))) },
		"array":  func(l *glua.LState) int { return push(l, v.list(l.OptTable(1, l.NewTable()))) },
	})
	v.define("log", functions{"debug": v.log("debug"), "info": v.log("info"), "warn": v.log("warn"), "error": v.log("error")})
	v.SetGlobal("print", v.NewFunction(v.log("info")))
}

func (v *vm) encode(l *glua.LState, value glua.LValue) []byte {
	plain, err := v.toGo(value)
	check(l, err)
	data, err := plainjson.Marshal(plain)
	check(l, err)
	return data
}

func (v *vm) log(level string) glua.LGFunction {
	return func(l *glua.LState) int {
		words := make([]string, l.GetTop())
		for i := range words {
			words[i] = l.ToStringMeta(l.Get(i + 1)).String()
		}
		v.ask(l, "log", logRequest{Level: level, Text: strings.Join(words, " ")})
		return 0
	}
}

// ask returns the parent's answer as a Lua value.
func (v *vm) ask(l *glua.LState, call string, request any) glua.LValue {
	var value any
	check(l, v.parent.ask(call, request, &value))
	return v.toLua(value)
}

func (v *vm) newContext(config *glua.LTable) *glua.LTable {
	context := v.SetFuncs(v.NewTable(), functions{
		"search": func(l *glua.LState) int {
			query := l.CheckString(1)
			options, err := v.toGo(l.OptTable(2, l.NewTable()))
			check(l, err)
			request, ok := options.(map[string]any)
			if !ok {
				l.ArgError(2, "expected options such as { limit = 5 }")
			}
			request["query"] = query
			return push(l, v.ask(l, "context.search", request))
		},
		"get":     func(l *glua.LState) int { return push(l, v.ask(l, "context.get", l.CheckString(1))) },
		"sources": func(l *glua.LState) int { return push(l, v.ask(l, "context.sources", nil)) },
	})
	context.RawSetString("config", config)
	return context
}
