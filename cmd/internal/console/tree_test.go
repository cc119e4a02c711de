package console_test

import (
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestChildRunsAreATreeWhoseRootTakesTheirDecisions(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, scriptsFor(map[string]*enginetest.Model{
		"You are the researcher": enginetest.Script(
			enginetest.Call("agent.invoke", `{"agent":"editor","input":"Have the fares written down."}`),
			enginetest.Say("The fares are in fares.txt:1.")),
		"You are the editor": enginetest.Script(
			enginetest.Call("agent.invoke", `{"agent":"writer","input":"Write fares.txt."}`),
			enginetest.Say("The writer did it.")),
		"You are the writer": enginetest.Script(
			enginetest.Call("user.ask", `{"question":"What is the fare?"}`),
			enginetest.Call("workspace.create", `{"path":"fares.txt","text":"5\n"}`),
			enginetest.Say("Written.")),
	}))
	const permissions = "permissions = { allow = ['read_only', 'agent_delegate'], require_approval = ['workspace_write'] }\n"
	s.addAgent("researcher", permissions+"tools = ['agent.invoke']\ndelegation.allow = ['editor']")
	s.addAgent("editor", permissions+"tools = ['agent.invoke']\ndelegation.allow = ['writer']")
	s.addAgent("writer", permissions+"tools = ['user.ask', 'workspace.create']")
	s.start()
	b.ask(s, "Publish the fares.")
	b.see(".asked.attention", "writer asks")
	b.see(".tree .tree", "Write fares.txt.")
	b.fill("input", "Five.")
	b.click("Answer")
	b.see(".attention .added", "5")
	b.click("Approve")
	b.see("#answer", "The fares are in")
	b.see("#tree-usage", "70 in, 35 out")
	b.see(".changed", "fares.txt")
	b.until(`document.querySelectorAll(".asked").length === 1`)
	b.look("tree")

	b.click("writer")
	b.see("#answer", "Written.")
	b.until(`!window.reply`)
	b.click("at the top of the tree")
	b.see("#answer", "The fares are in")
}
