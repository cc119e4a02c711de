//go:build bench && linux

package bench

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
)

// slowTurn is how long the children's model takes over each turn.
const slowTurn = 500 * time.Millisecond

// leadOf returns the command of a lead whose model answers at once, and hands one task to so many children in one turn.
func leadOf(b *testing.B, children int) contestant {
	serve := func(turns ...enginetest.Turn) string {
		server := httptest.NewServer(enginetest.Script(turns...))
		b.Cleanup(server.Close)
		return server.URL + "/v1"
	}
	invoke := enginetest.Call("agent.invoke", `{"agent":"reader","input":"Read."}`)
	lead := serve(enginetest.Calls(slices.Repeat([]enginetest.Turn{invoke}, children)...), enginetest.Echo())
	reader := serve(enginetest.Call("workspace.read", `{"path":"fact.txt"}`).After(slowTurn), enginetest.Echo().After(slowTurn))
	const model = "[models.%s]\nprovider = 'openai'\nmodel = 'm'\nbase_url = %q\n"
	w := newWorkspace(b)
	w.write("fact.txt", "The ferry leaves at six.")
	w.write(".ctx/config.toml", fmt.Sprintf(model+model, "default", lead, "slow", reader))
	w.write(".ctx/agents/reader.toml", "[agent]\nname = 'reader'\nmodel = 'slow'\ntools = ['workspace.read']\n[prompt]\nsystem = 'Read.'\n")
	w.write(".ctx/agents/lead.toml", "[agent]\nname = 'lead'\ntools = ['agent.invoke']\ndelegation.allow = ['reader']\n"+
		"execution.max_turns = 30\npermissions.allow = ['read_only', 'agent_delegate']\n[prompt]\nsystem = 'Lead.'\n")
	w.run("", "agt", "trust", "--yes")
	return contestant{fmt.Sprint(children), func() time.Duration { return w.run("leaves at six", "agt", "agent", "run", "lead", "Go.") }}
}

// BenchmarkDelegation is a lead with eight children that only read, beside one with one. Target: 8/1 below 1.5.
func BenchmarkDelegation(b *testing.B) { race(b, leadOf(b, 8), leadOf(b, 1)) }
