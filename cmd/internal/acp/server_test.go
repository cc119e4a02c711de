package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	protocol "github.com/coder/acp-go-sdk"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

const (
	endTurn   = protocol.StopReasonEndTurn
	cancelled = protocol.StopReasonCancelled
)

func patch(before, after string) enginetest.Turn {
	return enginetest.Call("workspace.patch", fmt.Sprintf(`{"path":"src/a.txt","old_text":%q,"new_text":%q}`, before, after))
}

func read() enginetest.Turn { return enginetest.Call("workspace.read", `{"path":"src/a.txt"}`) }

func TestConversationOutlivesTheConnection(t *testing.T) {
	look := enginetest.Calls(enginetest.Say("Looking."), read())
	p := newProject(t, look, enginetest.Say("first"), enginetest.Say("second"), enginetest.Say("third"))
	e, id := p.start()
	const call = "agent: Looking.\npending (read): workspace.read src/a.txt\n  at ROOT/src/a.txt\nin_progress\ncompleted\n"
	wantIn(t, e.say(id, "look", endTurn), call, "two", "agent: first\n")

	p.write(".ctx/agents/coder.toml", strings.Replace(agentFile, "Test.", "Edited.", 1))
	const changed = "agent: > Changed since the last message: agent coder.\nagent: \n\nsecond\n"
	wantIn(t, e.say(id, "again", endTurn), changed)
	if system := p.model.Requests()[2].System; system != "Edited." {
		t.Errorf("the system prompt is %q", system)
	}
	e.quit()

	e = p.connect(protocol.ClientCapabilities{})
	list, err := e.agent.ListSessions(t.Context(), protocol.ListSessionsRequest{Cwd: &p.dir})
	check(t, err)
	if len(list.Sessions) != 1 || list.Sessions[0].SessionId != id || *list.Sessions[0].Title != "look" {
		t.Fatalf("the sessions are %+v", list.Sessions)
	}
	check(t, e.load(id))
	wantIn(t, e.take(), "user: look\n"+call, "agent: first\nuser: again\n"+changed)
	e.say(id, "more", endTurn)
	wantIn(t, p.lastRequest(), "first\nagain\nsecond\nmore")
	if runs := p.runs(); len(runs) != 3 || runs[0].Parent != runs[1].ID || runs[1].Parent != runs[2].ID {
		t.Errorf("the runs are %+v", runs)
	}
	wantIn(t, fmt.Sprint(e.load("unknown")), "-32002", "has no conversation unknown")
}

func TestListHasPagesAndOtherConversations(t *testing.T) {
	p := newProject(t, enginetest.Say("first"), enginetest.Say("second"))
	other, err := p.open(p.dir, nil)
	check(t, err)
	defer other.Close()
	for i := range sessionsPerPage + 1 {
		_, err := other.Runs().Start(t.Context(), "coder", fmt.Sprint("run ", i), engine.RunOptions{})
		check(t, err)
	}
	e := p.connect(protocol.ClientCapabilities{})
	first, err := e.agent.ListSessions(t.Context(), protocol.ListSessionsRequest{Cwd: &p.dir})
	check(t, err)
	second, err := e.agent.ListSessions(t.Context(), protocol.ListSessionsRequest{Cwd: &p.dir, Cursor: first.NextCursor})
	check(t, err)
	if len(first.Sessions) != sessionsPerPage || len(second.Sessions) != 1 || second.NextCursor != nil {
		t.Fatalf("the pages are %+v and %+v", first, second)
	}
	id := second.Sessions[0].SessionId
	_, err = e.agent.ResumeSession(t.Context(), protocol.ResumeSessionRequest{SessionId: id, Cwd: p.dir})
	check(t, err)
	if shown := e.say(id, "more", endTurn); shown != "agent: second\n" {
		t.Errorf("a resumed session showed %q", shown)
	}
	wantIn(t, p.lastRequest(), "run 0\nfirst\nmore")
}

func TestPermissions(t *testing.T) {
	done := enginetest.Say("done")
	p := newProject(t,
		patch("two", "no"), patch("two", "2"), patch("2", "3"), done,
		patch("3", "4"), done,
		patch("4", "5"), done)
	e, id := p.start()
	e.pick("reject_once", "allow_once", "allow_always")
	const request = "permission [allow_once allow_always reject_once]\n  diff ROOT/src/a.txt "
	wantIn(t, e.say(id, "edit", endTurn),
		"pending (edit): workspace.patch src/a.txt",
		request+`"one\ntwo\n" "one\nno\n"`+"\nfailed\n",
		request+`"one\ntwo\n" "one\n2\n"`+"\nin_progress\ncompleted\n  diff ")

	wantIn(t, e.say(id, "allowed for the session", endTurn), "completed\n  diff ROOT/src/a.txt "+`"one\n3\n" "one\n4\n"`)
	p.write("src/a.txt", "two\n4\n")
	e.say(e.newSession(), "but not for another", cancelled)
	p.write(".ctx/agents/coder.toml", strings.Replace(agentFile, "Test.", "Edited.", 1))
	e.say(id, "nor after an edit", cancelled)
	if text := p.read("src/a.txt"); text != "two\n4\n" {
		t.Errorf("the file is %q", text)
	}
}

func TestCodingTools(t *testing.T) {
	p := newProject(t,
		enginetest.Calls(
			enginetest.Call("workspace.search", `{"query":"two"}`),
			enginetest.Call("workspace.edit", `{"path":"src/a.txt","edits":[{"old_text":"two","new_text":"2"}]}`),
			enginetest.Call("workspace.move", `{"from":"src/a.txt","to":"b.txt"}`),
			enginetest.Call("workspace.delete", `{"path":"b.txt"}`),
			enginetest.Call("workspace.write", `{"path":"c.txt","text":"new"}`)),
		enginetest.Say("done"))
	const tools = `"workspace.search", "workspace.edit", "workspace.move", "workspace.delete", "workspace.write"`
	p.write(".ctx/agents/coder.toml", strings.Replace(agentFile, `"go.hang"`, tools, 1))
	e, id := p.start()
	e.pick("allow_once", "allow_once", "allow_once", "allow_once")
	wantIn(t, e.say(id, "work", endTurn),
		"pending (search): workspace.search two\n",
		"pending (move): workspace.move src/a.txt b.txt\n  at ROOT/src/a.txt\n  at ROOT/b.txt\n",
		`rename from src/a.txt\nrename to b.txt`,
		"pending (delete): workspace.delete b.txt\n",
		`diff ROOT/b.txt "one\n2\n" ""`,
		`diff ROOT/c.txt "" "new"`)
	check(t, e.load(id))
	wantIn(t, e.take(), `diff ROOT/src/a.txt "two" "2"`)
}

func TestCancelAtAPermissionRequest(t *testing.T) {
	p := newProject(t, patch("two", "2"), enginetest.Say("done"))
	e, id := p.start()
	e.answer = func(ctx context.Context, _ protocol.RequestPermissionRequest) protocol.RequestPermissionOutcome {
		e.cancel(id)
		<-ctx.Done()
		return protocol.NewRequestPermissionOutcomeSelected("allow_once")
	}
	wantIn(t, e.say(id, "edit", cancelled), "failed\n", "This call was not made")
	if run := p.runs()[0]; run.Status != engine.RunCancelled || p.read("src/a.txt") != "one\ntwo\n" {
		t.Errorf("the run is %+v", run)
	}
	host, err := p.open(p.dir, nil)
	check(t, err)
	defer host.Close()
	if pending, err := host.Approvals().List(t.Context()); err != nil || len(pending) > 0 {
		t.Errorf("the requests that wait are %+v, %v", pending, err)
	}
	e.say(id, "go on", endTurn)
	wantIn(t, p.lastRequest(), "This call was not made")
}

func TestAnOptionThatWasNotOfferedAllowsNothing(t *testing.T) {
	p := newProject(t, patch("two", "2"))
	e, id := p.start()
	e.pick("yes")
	_, err := e.send(id, protocol.TextBlock("edit"))
	wantIn(t, fmt.Sprint(err), "which was not offered")
	wantIn(t, p.read("src/a.txt"), "two")
}

func TestSessionsRunAtOnceAndCancelAlone(t *testing.T) {
	p := newProject(t, enginetest.Call("go.hang", "{}"), enginetest.Say("done"))
	e, id := p.start()
	e.pick("allow_once", "reject_once")
	stopped := make(chan protocol.StopReason)
	go func() {
		reason, _ := e.send(id, protocol.TextBlock("hang"))
		stopped <- reason
	}()
	<-p.hanging
	wantIn(t, e.say(e.newSession(), "meanwhile", endTurn), "agent: done")
	e.cancel(id)
	if reason := <-stopped; reason != cancelled {
		t.Fatalf("it stopped with %q", reason)
	}
	wantIn(t, e.say(id, "go on", endTurn), "may or may not have taken effect", "agent: done")
	wantIn(t, p.lastRequest(), "hang\nThis call was cut off")
}

func TestAnUncertainCallIsPutToThePerson(t *testing.T) {
	p := newProject(t, enginetest.Call("go.hang", "{}"), enginetest.Say("done"))
	e, id := p.start()
	e.pick("allow_once")
	go func() { _, _ = e.send(id, protocol.TextBlock("hang")) }()
	<-p.hanging
	e.quit()

	e = p.connect(protocol.ClientCapabilities{})
	check(t, e.load(id))
	wantIn(t, e.take(), "agent: > A call was cut off")
	e.pick("reject_once", "allow_once")
	_, err := e.send(id, protocol.TextBlock("not yet"))
	wantIn(t, fmt.Sprint(err), "agt agent resolve "+p.runs()[0].ID)
	e.say(id, "go on", endTurn)
	wantIn(t, p.lastRequest(), "It may or may not have taken effect")
}

func TestQuestions(t *testing.T) {
	p := newProject(t, enginetest.Call("user.ask", `{"question":"Which?","choices":["red","blue"]}`), enginetest.Echo())
	e, id := p.start()
	wantIn(t, e.say(id, "paint", endTurn), "agent: Which?\n", "- red\n- blue", "Your next message answers")
	wantIn(t, e.say(id, "green", endTurn), "agent: green")

	forms := &protocol.ElicitationCapabilities{Form: &protocol.ElicitationFormCapabilities{}}
	e = p.connect(protocol.ClientCapabilities{Elicitation: forms})
	e.form = func(form *protocol.CreateElicitationForm) protocol.CreateElicitationResponse {
		choice := protocol.NewElicitationContentValueString(form.RequestedSchema.Properties["choice"].String.Enum[1])
		content := map[string]protocol.ElicitationContentValue{"choice": choice}
		return protocol.CreateElicitationResponse{Accept: &protocol.CreateElicitationAccept{Content: content}}
	}
	wantIn(t, e.say(e.newSession(), "paint", endTurn), "agent: blue")
	e.form = func(*protocol.CreateElicitationForm) protocol.CreateElicitationResponse {
		return protocol.CreateElicitationResponse{Decline: &protocol.CreateElicitationDecline{}}
	}
	wantIn(t, e.say(e.newSession(), "paint", endTurn), "Your next message answers")
}

func TestPromptContent(t *testing.T) {
	p := newProject(t, enginetest.Say("seen"))
	e, id := p.start()
	_, err := e.send(id, protocol.AudioBlock("AAAA", "audio/wav"))
	wantIn(t, fmt.Sprint(err), "-32602", "audio")
	_, err = e.send(id, protocol.ImageBlock("!", "image/png"))
	wantIn(t, fmt.Sprint(err), "not in base64")

	address := "file://" + filepath.ToSlash(p.dir)
	selection := &protocol.TextResourceContents{Uri: address + "/my%20notes.md#L3:4", Text: "not yet saved"}
	_, err = e.send(id,
		protocol.TextBlock("Compare "),
		protocol.ResourceLinkBlock("a.txt", address+"/src/a.txt"),
		protocol.TextBlock(", and"),
		protocol.ResourceBlock(protocol.EmbeddedResourceResource{TextResourceContents: selection}),
		protocol.ImageBlock(base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n")), "image/png"))
	check(t, err)
	wantIn(t, p.lastRequest(), "Compare `src/a.txt`, and `my notes.md#L3:4` `image 2`", "not yet saved", "image/png")
	check(t, e.load(id))
	wantIn(t, e.take(), "user: image/png")
}

func TestStopReasons(t *testing.T) {
	e, id := newProject(t, read(), read(), read(), read(), enginetest.Say("cut").Stopped(model.StopLength)).start()
	wantIn(t, e.say(id, "loop", protocol.StopReasonMaxTurnRequests), "> Stopped:", "max_turns")
	e.say(id, "go on", protocol.StopReasonMaxTokens)

	e, id = newProject(t, enginetest.Fail(errors.New("no such model"))).start()
	_, err := e.send(id, protocol.TextBlock("hello"))
	wantIn(t, fmt.Sprint(err), "no such model")
	if shown := e.take(); strings.Contains(shown, "no such model") {
		t.Errorf("the error was also shown as text: %q", shown)
	}
	check(t, e.load(id))
	wantIn(t, e.take(), "> Stopped:", "no such model")

	e, id = newProject(t, enginetest.Say("late").After(time.Hour)).start()
	time.AfterFunc(200*time.Millisecond, func() { e.cancel(id) })
	e.say(id, "hello", cancelled)
}

func TestARefusedMessageIsLeftOut(t *testing.T) {
	p := newProject(t, enginetest.Say("first"), enginetest.Say("No.").Stopped(model.StopRefusal))
	e, id := p.start()
	e.say(id, "hello", endTurn)
	e.say(id, "refused", protocol.StopReasonRefusal)
	e.say(id, "other", protocol.StopReasonRefusal)
	wantIn(t, p.lastRequest(), "first\nother")
	check(t, e.load(id))
	if shown := e.take(); shown != "user: hello\nagent: first\n" {
		t.Errorf("the conversation is %q", shown)
	}
}

func TestTheEditorsServersAreMentionedOnce(t *testing.T) {
	e, _ := newProject(t, enginetest.Say("hi")).start()
	stdio := &protocol.McpServerStdio{Name: "files", Command: "files", Args: []string{}, Env: []protocol.EnvVariable{}}
	wantIn(t, e.say(e.newSession(protocol.McpServer{Stdio: stdio}), "hello", endTurn), serversNote)
	if shown := e.say(e.newSession(protocol.McpServer{Stdio: stdio}), "hello", endTurn); shown != "agent: hi\n" {
		t.Errorf("the second session showed %q", shown)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	p := newProject(t, enginetest.Say("hi"))
	e, id := p.start()
	working := p.read(".ctx/config.toml")
	const remote = "[models.default]\nprovider = 'openai'\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'\napi_key_env = 'MY_KEY'\n"
	p.write(".ctx/config.toml", remote)
	_, err := e.send(id, protocol.TextBlock("hello"))
	wantIn(t, fmt.Sprint(err), "run `agt trust` in a terminal in ")

	host, err := p.open(p.dir, nil)
	check(t, err)
	defer host.Close()
	_, items, err := host.Trust().List()
	check(t, err)
	check(t, host.Trust().Grant(t.Context(), items))
	_, err = e.send(id, protocol.TextBlock("hello"))
	wantIn(t, fmt.Sprint(err), "MY_KEY is not set", "the editor's settings")

	p.write(".ctx/config.toml", working)
	e.say(id, "hello", endTurn)

	for cwd, want := range map[string]string{"src": "absolute path", t.TempDir(): "coder"} {
		_, err = e.agent.NewSession(t.Context(), protocol.NewSessionRequest{Cwd: cwd, McpServers: []protocol.McpServer{}})
		wantIn(t, fmt.Sprint(err), want)
	}
	_, err = e.agent.CloseSession(t.Context(), protocol.CloseSessionRequest{SessionId: id})
	check(t, err)
	_, err = e.send(id, protocol.TextBlock("hello"))
	wantIn(t, fmt.Sprint(err), "is not open")
}

func TestBadMessagesLeaveTheConnectionOpen(t *testing.T) {
	huge := `{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":"` + strings.Repeat("x", maxMessageBytes) + `"}`
	const initialize = `{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":2}}`
	var out strings.Builder
	check(t, Serve(t.Context(), strings.NewReader(huge+"\nnot JSON\n\n"+initialize), &out, newProject(t).options()))
	wantIn(t, out.String(), `"id":1,"error":{"code":-32602`, `"id":null,"error":{"code":-32700`, `"protocolVersion":1`)
}

func TestParseDiff(t *testing.T) {
	const middle = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	diff := udiff.Unified("a/my file", "b/my file", "-- a\n"+middle+"end", "++ b\n"+middle+"end\n") +
		"rename from x\n" +
		udiff.Unified("/dev/null", "b/new", "", "text") +
		udiff.Unified("a/old", "/dev/null", "gone\n", "")
	hunks, rest := parseDiff(diff)
	got := rest
	for _, h := range hunks {
		got += fmt.Sprintf("%s:%d %t %q %q\n", h.file, h.line, h.isNewFile, strings.Join(h.before, ""), strings.Join(h.after, ""))
	}
	const want = `rename from x
my file:1 false "-- a\n1\n2\n3\n" "++ b\n1\n2\n3\n"
my file:8 false "7\n8\n9\nend" "7\n8\n9\nend\n"
new:0 true "" "text"
old:1 false "gone\n" ""
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
