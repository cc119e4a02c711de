package console_test

import (
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestAnAnswerGoesOnlyToTheQuestionThatItWasWrittenFor(t *testing.T) {
	b := newBrowser(t)
	// The words are the same, so only the call tells the questions apart.
	question := enginetest.Call("user.ask", `{"question":"Go on?","choices":["Yes","No"]}`)
	s := newProject(t, scriptsFor(map[string]*enginetest.Model{
		"You are the researcher": enginetest.Script(
			enginetest.Call("agent.invoke", `{"agent":"kid","input":"Ask twice."}`),
			enginetest.Say("All done.")),
		"You are the kid": enginetest.Script(enginetest.Calls(question, question), enginetest.Say("Asked.")),
	}))
	s.addAgent("researcher", "permissions.allow = ['read_only', 'agent_delegate']\ntools = ['agent.invoke']\ndelegation.allow = ['kid']")
	s.addAgent("kid", "tools = ['user.ask']")
	s.start()
	b.ask(s, "Delegate.")
	b.see(".asked.attention", "kid asks")
	behind, _ := b.newTab()
	behind.visit(s, "/runs?by=researcher")
	behind.click("Delegate.")
	behind.until(`document.querySelector("[name=choice]:enabled")`)
	behind.stopRefreshing()
	b.fill("input", "yes, the first")

	s.continueRoot(b, "the first answer")
	b.see(".asked", "the first answer")
	b.see(".asked.attention", "Go on?")
	behind.click("Yes")
	behind.see("#refusal", "now asks another")

	b.reloadPage()
	b.see("#reply textarea", "yes, the first")
	b.click("Answer")
	b.see("#refusal", "now asks another")
	b.see("#reply textarea", "yes, the first")
	b.look("late-answer")

	b.fill("input", "the second answer")
	b.click("Answer")
	b.see("#answer", "All done.")
	b.until(`[...document.querySelectorAll(".asked .answered")].map(e => e.lastChild.data).join() === " the first answer, the second answer"`)
}

// continueRoot replies, from a terminal, to the run whose page a tab shows. That run must then stop for a question.
func (s *site) continueRoot(b browser, input string) {
	s.t.Helper()
	b.until(`document.querySelector("#reply button:enabled")`)
	cmd := s.command("agt", "agent", "continue", b.runID(), input)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 3 {
		s.t.Fatalf("the run did not stop for a question:\n%s", out)
	}
}

func TestAReplyIsNoAnswerAndAnAnswerIsNoReply(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(
		enginetest.Call("workspace.create", `{"path":"fares.txt","text":"5\n"}`),
		enginetest.Call("user.ask", `{"question":"Publish it?","choices":["Yes","No"]}`),
		enginetest.Say("Published.")))
	const permissions = "permissions = { allow = ['read_only'], require_approval = ['workspace_write'] }\n"
	s.addAgent("researcher", permissions+"tools = ['user.ask', 'workspace.create']")
	s.start()
	b.ask(s, "Write the fares.")
	b.see(".attention .added", "5")
	other, _ := b.newTab()
	other.visit(s, "/runs/last")
	b.fill("input", "Thanks")
	other.click("Approve")
	b.see(".asked.attention", "Publish it?")
	b.click("Answer")
	b.see("#refusal", "has asked a question since")
	b.see("#reply textarea", "Thanks")
	b.until(`document.querySelector(".changed") && document.querySelector(".asked").nextElementSibling.elements.choice`)
	b.look("question-after-changes")

	// A choice takes what was typed along to the next page.
	other.see(".asked.attention", "Publish it?")
	other.fill("input", "Half a thought")
	other.click("Yes")
	other.see("#answer", "Published.")
	other.see("#reply textarea", "Half a thought")
	other.see(".call .badge", "answered")
	other.until(`!document.querySelector(".badge.pending")`)

	b.click("Reply")
	b.see("#refusal", "no longer open")
	b.see("#reply textarea", "Thanks")
}
