//go:build unix

package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/agt/agt/engine/enginetest"
)

const chatAgent = `[agent]
name = "pal"
tools = ["process.exec", "workspace.create"]
[agent.permissions]
require_approval = ["process_execute", "workspace_write"]
[prompt]
system = "Be brief."
`

func execCall(argv ...string) enginetest.Turn {
	encoded, _ := json.Marshal(argv)
	return enginetest.Call("process.exec", `{"argv":`+string(encoded)+`}`)
}

func chatSandbox(t *testing.T, turns ...enginetest.Turn) (sandbox, *enginetest.Model) {
	t.Parallel()
	script := enginetest.Script(turns...)
	return newSandbox(t, script, map[string]string{".ctx/agents/pal.toml": chatAgent}), script
}

// told returns the texts and results of the model's latest request, a line each.
func told(script *enginetest.Model) string {
	requests := script.Requests()
	var lines []string
	for _, message := range requests[len(requests)-1].Messages {
		for _, part := range message.Parts {
			if part.Result != nil {
				part.Text = part.Result.Text
			}
			lines = append(lines, part.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func expectText(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestChatTakesSeveralLinesAsOneMessage(t *testing.T) {
	s, script := chatSandbox(t, enginetest.Say("**One** \x1b[2J"), enginetest.Say("Two"), enginetest.Say("Three"))
	chat := s.onTerminal("agent", "chat", "pal")
	chat.send("\x1b[200~marked\rpaste\x1b[201~")
	chat.await(`One \x1b[2J`, "10 tokens in, 5 out")
	chat.send("plain\rpaste")
	chat.await("Two", "tokens in")
	chat.answer("\n> ", `typed\`)
	chat.await("typed\n")
	chat.press("on\x1b\rthree\r")
	chat.await("Three", "tokens in")
	expectText(t, chat.leave(), "3 messages · 30 tokens in, 15 out", "agt agent chat pal --continue ")
	expectText(t, told(script), "marked\npaste\n", "plain\npaste\n", "typed\non\nthree")
	expectText(t, chat.raw, "\x1b[1mOne\x1b[0m", "\x1b[?2004h")
	if strings.Contains(chat.raw, "\x1b[2J") {
		t.Error("the model cleared the screen")
	}
}

func TestChatOutlivesCtrlC(t *testing.T) {
	s, _ := chatSandbox(t, enginetest.Say("Late").After(time.Hour))
	chat := s.onTerminal("agent", "chat", "pal")
	for range 2 {
		chat.send("wait")
		chat.await("working · ")
		chat.press(ctrlC)
		chat.await("Stopped.")
	}
	chat.await("\n> ")
	chat.press(ctrlC)
	chat.await("Ctrl-D leaves the chat.")
	expectText(t, chat.leave(), "2 messages")
}

func TestEscStopsATurn(t *testing.T) {
	late := enginetest.Say("Late").After(time.Hour)
	slow := enginetest.Say("Slow").After(time.Second)
	s, script := chatSandbox(t, execCall("true"), slow, enginetest.Say("Last"), late)
	chat := s.onTerminal("agent", "chat", "pal", "--trust")
	chat.send("ask")
	chat.await("in this chat:")
	chat.press("\x1b")
	chat.await("Stopped.")

	// A key that only begins like Esc stops nothing, and waits for the prompt with the rest.
	chat.send("go on")
	chat.await("working · ")
	chat.press("ahed\x1b[Da\r")
	chat.await("Slow", "Last")
	expectText(t, told(script), "was not made", "go on\nSlow\nahead")

	chat.send("wait")
	chat.await("working · ")
	chat.press("dropped\r\x1b")
	chat.await("Stopped.")
	expectText(t, chat.leave(), "4 messages")
}

func TestAnUnclearAnswerDecidesNoApproval(t *testing.T) {
	call := execCall("sh", "-c", "echo x >> log")
	s, script := chatSandbox(t, call, call, call, enginetest.Say("Done"))
	chat := s.onTerminal("agent", "chat", "pal", "--trust")
	chat.send("go")
	for _, answer := range []string{"Yes, please!", "go ahead", "y", "yes but use tabs", "n"} {
		chat.answer("in this chat:", answer)
		chat.await("in this chat: " + answer + "\n")
	}
	chat.await("Done")
	expectText(t, told(script), "yes but use tabs")
	if got := s.read("log"); got != "x\nx\n" {
		t.Errorf("log = %q", got)
	}
}

func TestChatHistoryHoldsNoCredential(t *testing.T) {
	s, _ := chatSandbox(t, enginetest.Say("Noted"))
	chat := s.onTerminal("agent", "chat", "pal")
	chat.send("use tok-9f8e7d6c5b4a")
	chat.await("tokens in")
	chat.leave()

	chat = s.onTerminal("agent", "chat", "pal")
	chat.await("\n> ")
	chat.press(keyUp)
	chat.await("> use [redacted by agt]")
}

func TestChatKeepsAMessageWhileFilesAreBroken(t *testing.T) {
	s, script := chatSandbox(t, enginetest.Say("One"), enginetest.Say("Two"))
	chat := s.onTerminal("agent", "chat", "pal")
	chat.send("first")
	chat.await("tokens in")
	s.write(".ctx/agents/pal.toml", chatAgent+"oops = [")
	s.write("notes.txt", "the notes")
	chat.send("/attach notes.txt")
	chat.send("second")
	chat.await("pal.toml:8", "was not sent")
	s.write(".ctx/agents/pal.toml", strings.Replace(chatAgent, "brief", "kind", 1))
	chat.answer("> second", "")
	chat.await("changed since the last message: agent pal", "Two")
	expectText(t, told(script), "first\nOne\n", "the notes", "second")
	expectText(t, script.Requests()[1].System, "Be kind.")
}

func TestChatRemembersAlwaysUntilTheAgentChanges(t *testing.T) {
	var turns []enginetest.Turn
	for range 3 {
		turns = append(turns, execCall("sh", "-c", "echo x >> log"), enginetest.Say("Done"))
	}
	s, _ := chatSandbox(t, turns...)
	chat := s.onTerminal("agent", "chat", "pal", "--trust")
	chat.send("once")
	chat.answer("in this chat:", "a")
	chat.await("✓ process.exec sh -c echo x >> log", "tokens in")
	chat.send("twice")
	chat.await("✓ process.exec", "tokens in")
	s.write(".ctx/agents/pal.toml", strings.Replace(chatAgent, "brief", "kind", 1))
	chat.send("thrice")
	chat.answer("in this chat:", "no, that is enough")
	chat.await("denied: no, that is enough")
	if got := s.read("log"); got != "x\nx\n" {
		t.Errorf("log = %q", got)
	}
}

func TestChatAsksAboutACallThatWasCutOff(t *testing.T) {
	for answer, want := range map[string]string{"y": "took effect", "n": "was not made", "": "may or may not"} {
		t.Run("answer "+answer, func(t *testing.T) {
			s, script := chatSandbox(t, execCall("sleep", "600"), enginetest.Say("Fine"))
			chat := s.onTerminal("agent", "chat", "pal", "--trust", "--approve", "*")
			chat.send("sleep")
			chat.await("process.exec sleep 600 · 1s")
			chat.press(ctrlC)
			// Without an answer, the question comes again before the next message goes.
			chat.await("cannot tell:")
			chat.press(ctrlC)
			chat.send("go on")
			chat.answer("cannot tell:", answer)
			chat.await("Fine")
			expectText(t, told(script), want)
		})
	}
}

func TestChatCommands(t *testing.T) {
	s, script := chatSandbox(t, enginetest.Say("Hello"))
	config := s.read(".ctx/config.toml")
	other, _, _ := strings.Cut(strings.NewReplacer("default", "big", "scripted", "large").Replace(config), "[connectors")
	s.write(".ctx/config.toml", config+other+"[models.big.price]\ninput = 10000\noutput = 20000\n")
	chat := s.onTerminal("agent", "chat", "pal")
	for _, step := range [][2]string{
		{"/he\t", "/attach [FILE]"},
		{"/nope", "there is no command /nope"},
		{"/model nope", "big, default"},
		{"/attach nope", "there is no file nope"},
		{"/model big", "openai/large"},
		{"/usr/bin is a message", "5 out · $0.20"},
		{"/cost", "1 message · 10 tokens in, 5 out · $0.20"},
		{"/new", "This is a new conversation."},
		{"afresh", "5 out · $0.20"},
		{"/exit", "To come back"},
	} {
		chat.send(step[0])
		chat.await(step[1])
	}
	if got := told(script); got != "afresh" {
		t.Errorf("after /new the model was told %q", got)
	}
}

func TestRunOnATerminalLooksLikeAChat(t *testing.T) {
	s, _ := chatSandbox(t, enginetest.Call("workspace.create", `{"path":"a.txt","text":"new\n"}`), enginetest.Say("- **made** it"))
	run := s.onTerminal("agent", "run", "pal", "go")
	run.answer("in this run:", "y")
	run.await("✓ workspace.create a.txt\n", "• made it\n", "completed")
	expectText(t, run.raw, "\x1b[32m+new\x1b[0m", "\x1b[?2004l")
}
