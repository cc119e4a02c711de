//go:build unix

package cli

import (
	"fmt"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

const (
	treeRuns    = 9
	treeEffects = 8
)

// ledgerTree is a lead that has the ledger kept by clerks, one and two levels down, and read side by side in between.
func ledgerTree(t *testing.T) sandbox {
	read := enginetest.Call("workspace.read", `{"path":"ledger.txt"}`)
	done := enginetest.Say("Done.")
	look := handOver("reader", "look")
	scripts := map[string][]enginetest.Turn{
		"lead":   {enginetest.Calls(look, look, handOver("clerk", "0")), enginetest.Calls(handOver("deputy", "deputy"), handOver("clerk", "3")), done},
		"deputy": {handOver("clerk", "1"), enginetest.Calls(look, handOver("clerk", "2")), done},
		"look":   {read, done},
	}
	for i := range treeEffects / 2 {
		patch := enginetest.Call("workspace.patch", fmt.Sprintf(`{"path":"ledger.txt","old_text":"END","new_text":"<patch %d>END"}`, i))
		add := enginetest.Call("mcp.log.append", fmt.Sprintf(`{"path":"log.txt","text":"<append %d>"}`, i))
		scripts[fmt.Sprint(i)] = []enginetest.Turn{enginetest.Calls(read, patch), add, done}
	}
	return newTeamSandbox(t, scripts, "", map[string]string{
		".ctx/agents/lead.toml":          leadFile("lead", "reader", "clerk", "deputy"),
		".ctx/agents/deputy.toml":        leadFile("deputy", "reader", "clerk"),
		".ctx/agents/reader.toml":        "[agent]\nname = 'reader'\ntools = ['workspace.read']\n[prompt]\nsystem = 'Read.'\n",
		".ctx/agents/clerk.toml":         ledgerAgent,
		".ctx/mcps/default/log/mcp.json": `{"mcpServers": {"log": {"command": "mcptest", "cwd": "${project}", "resumable": true}}}`,
		"ledger.txt":                     "END",
	})
}

func TestKilledTreesRepeatNothing(t *testing.T) {
	t.Parallel()
	killInRounds(t, killedTrees, func(t *testing.T, k *killer) {
		a := k.auditor(ledgerTree(t))
		a.wantEnd(a.runToTheEnd("lead", "task-lead", func() {}), treeRuns, treeEffects)
	})
}
