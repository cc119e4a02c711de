package acp

import (
	"strings"
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestAChildReachesThePersonInTheEditor(t *testing.T) {
	// Both agents play this script, and each has the tools for only its own part.
	p := newProject(t,
		enginetest.Call("agent.invoke", `{"agent":"helper","input":"Edit."}`),
		patch("two", "2"), enginetest.Call("user.ask", `{"question":"Which?"}`), enginetest.Say("done"))
	p.write(".ctx/agents/helper.toml", strings.Replace(agentFile, `"coder"`, `"helper"`, 1))
	p.write(".ctx/agents/coder.toml", "[agent]\nname = 'coder'\ntools = ['agent.invoke']\ndelegation.allow = ['helper']\n"+
		"permissions.allow = ['read_only', 'workspace_write', 'agent_delegate']\n[prompt]\nsystem = 'Lead.'\n")
	e, id := p.start()
	e.pick("allow_once")
	wantIn(t, e.say(id, "edit", endTurn), "permission [", "completed\n  diff ", "Agent helper asks", "Which?", "Your next message answers")
	wantIn(t, e.say(id, "green", endTurn), "agent: done")
	if text := p.read("src/a.txt"); text != "one\n2\n" || len(p.runs()) != 2 {
		t.Errorf("%d runs left the file as %q", len(p.runs()), text)
	}
}
