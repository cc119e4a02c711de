package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"github.com/agt/agt/engine/internal/subprocess"
)

// protectedCalls replaces pcall and xpcall. An error in gopher-lua cuts every
// closure on its thread off from the locals it shares, even where the error is
// caught, so each protected call gets a thread of its own.
const protectedCalls = `
local create, resume, plain = coroutine.create, coroutine.resume, pcall
local function finish(resumed, ...)
  if resumed then return ... end
  return false, ...
end
local function handled(handler, ok, ...)
  if ok then return ok, ... end
  return ok, (handler(...))
end
local function body(...) return finish(true, plain(...)) end
function pcall(...) return finish(resume(create(body), ...)) end
function xpcall(f, handler, ...) return handled(handler, pcall(f, ...)) end
`

// openStandard opens the parts of Lua's library that touch nothing outside, and
// replaces those in which gopher-lua silently differs from Lua 5.1.
func (v *vm) openStandard() {
	for _, open := range []glua.LGFunction{glua.OpenBase, glua.OpenTable, glua.OpenString, glua.OpenMath, glua.OpenCoroutine, glua.OpenOs} {
		v.Push(v.NewFunction(open))
		v.Call(0, 0)
	}
	for _, name := range []string{"dofile", "loadfile", "require", "module", "_printregs"} {
		v.SetGlobal(name, glua.LNil)
	}
	clock := v.NewTable()
	for _, name := range []string{"clock", "date", "difftime", "time"} {
		clock.RawSetString(name, v.GetField(v.GetGlobal("os"), name))
	}
	v.SetGlobal("os", clock)

	check(v.LState, v.DoString(protectedCalls))
	v.SetFuncs(v.GetGlobal("string").(*glua.LTable), functions{"rep": repeat, "format": format})
	v.SetField(v.GetGlobal("math"), "huge", glua.LNumber(math.Inf(1)))
	theirs := v.GetGlobal("tonumber").(*glua.LFunction).GFunction
	v.Register("tonumber", func(l *glua.LState) int {
		if text, ok := l.Get(1).(glua.LString); ok && l.GetTop() == 1 && strings.Trim(string(text), "0123456789+-.eE \t\r\n") == "" {
			if n, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
				return push(l, glua.LNumber(n))
			}
		}
		return theirs(l)
	})
}

func repeat(l *glua.LState) int {
	text, count := l.CheckString(1), max(l.CheckInt(2), 0)
	if len(text) > 0 && count > maxHeap/len(text) {
		l.RaiseError(subprocess.OutOfMemory)
	}
	return push(l, glua.LString(strings.Repeat(text, count)))
}

// format converts each argument to what its directive takes, or fails.
func format(l *glua.LState) int {
	var out strings.Builder
	rest, arg := l.CheckString(1), 1
	for {
		before, after, found := strings.Cut(rest, "%")
		if out.WriteString(before); !found {
			return push(l, glua.LString(out.String()))
		}
		rest = strings.TrimLeft(after, "-+ #0123456789.")
		if rest == "" {
			l.ArgError(1, "the format ends in %")
		}
		flags, verb := "%"+after[:len(after)-len(rest)], rest[:1]
		if !isDirective(flags) {
			l.ArgError(1, "in "+flags+verb+", the width and the precision are numbers of at most four digits")
		}
		if rest = rest[1:]; verb == "%" {
			out.WriteByte('%')
			continue
		}
		switch arg++; verb {
		case "d", "i", "u":
			fmt.Fprintf(&out, flags+"d", int64(l.CheckNumber(arg)))
		case "x", "X", "o":
			fmt.Fprintf(&out, flags+verb, uint64(int64(l.CheckNumber(arg))))
		case "e", "E", "f", "g", "G":
			if !strings.Contains(flags, ".") {
				flags += ".6"
			}
			fmt.Fprintf(&out, flags+verb, float64(l.CheckNumber(arg)))
		case "c":
			out.WriteByte(byte(l.CheckNumber(arg)))
		case "s", "q":
			fmt.Fprintf(&out, flags+verb, l.ToStringMeta(l.CheckAny(arg)).String())
		default:
			l.ArgError(1, "unknown directive %"+verb)
		}
	}
}

// isDirective reports whether text is a percent sign, flags, a width and a precision, in that order.
func isDirective(text string) bool {
	isNumber := func(digits string) bool { return len(digits) <= 4 && strings.Trim(digits, "0123456789") == "" }
	width, precision, _ := strings.Cut(strings.TrimLeft(text, "%-+ #0"), ".")
	return isNumber(width) && isNumber(precision)
}
