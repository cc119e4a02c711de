package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agt/agt/engine/enginetest"
	"github.com/agt/agt/engine/model"
)

const price = "[models.default.price]\ninput = 3000\noutput = 15000\n"

// visit signs in, and goes to a page.
func (b browser) visit(s *site, path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(s.entry), chromedp.Navigate(s.origin+path))
}

// ask starts a run of the researcher, and is then on its page.
func (b browser) ask(s *site, input string) {
	b.t.Helper()
	b.visit(s, "/runs?agent=researcher")
	b.fill("input", input)
	b.click("Start")
	b.see(".said", input)
}

// runID returns the id of the run whose page is shown.
func (b browser) runID() string {
	b.t.Helper()
	id, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.pathname.split("/").pop()`))
	if err != nil {
		b.t.Fatal(err)
	}
	return id
}

// seeInView waits until an element with this text is within the window, and not under the navigation.
func (b browser) seeInView(selector, text string) {
	b.t.Helper()
	const isInView = `(r => r.top >= 44 && r.top < innerHeight)(e.getBoundingClientRect())`
	b.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q) && %s)`, selector, text, isInView))
}

const markdownAnswer = "## Rolling back\n\nA rollback takes **about two minutes** (handbook/releases.md:3). " + markup + `

1. Find the release.
   - It is in ` + "`notes/deploy.txt:84`" + `.
2. Run it:
   ` + "```sh\n   tide rollback --to 41\n   ```" + `

> Never roll back a migration.

| Step | Minutes |
|---|--:|
| Drain | 1 |

See [the guide](https://example.com/guide), [this](javascript:window.injected=1//.) and ![a chart](http://127.0.0.1:1/chart.png).`

func TestAConversation(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(
		enginetest.Calls(enginetest.Say("I will look in the *handbook*."), enginetest.Call("handbook.search", `{"query":"roll back"}`)),
		enginetest.Say(markdownAnswer),
		enginetest.Call("user.ask", `{"question":"Which **service**?","choices":["Tickets","Timetable"]}`),
		enginetest.Echo()))
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+price)
	s.write("notes/deploy.txt", strings.Repeat("filler\n", 83)+"the release\n"+strings.Repeat("filler\n", 50))
	s.run("agt", "agent", "update", "researcher", "--add-tool", "user.ask")
	s.start()
	b.ask(s, "How do I roll back?")

	b.see("#answer h3", "Rolling back")
	b.see("#answer b", "about two minutes")
	b.see("#answer ol ul li", "It is in")
	b.see("#answer ol pre", "tide rollback --to 41")
	b.see("#answer td.number", "1")
	b.see("#answer p", markup)
	b.see("#answer a[href='https://example.com/guide']", "https://example.com/guide")
	b.until(`[...document.querySelectorAll("#answer a")].every(a => a.protocol.startsWith("http"))`)
	b.see("#cost", "$0.21")
	b.until(`Date.now() - Date.parse(document.querySelector(".facts time").dateTime) < 3600e3`)
	b.look("conversation")

	b.click("handbook/releases.md:3")
	b.until(`document.querySelector(".found")?.id === "L3"`)
	b.back()
	b.click("notes/deploy.txt:84")
	b.seeInView(".found", "the release")
	b.back()

	b.click("Save as test")
	b.fill("name", "Not a name!")
	b.click("Save the test")
	b.seeInView("#refusal", "Not a name!")
	b.see("[name=name]", "Not a name!")
	b.fill("name", "rolls-back")
	b.click("Save the test")
	b.see(".notice", "Saved test/rolls-back")
	s.run("agt", "test", "rolls-back")

	b.visit(s, "/runs/last")
	b.fill("input", "Do it.")
	b.pressCtrlEnter()
	b.see(".asked.attention b", "service")
	b.see(".exchange", "Rolling back")
	b.look("question")
	b.click("Timetable")
	b.see("#answer", "Timetable")
	b.until(`document.querySelectorAll(".said").length === 3`)

	b.check(".said small a")
	b.see(".notice", "The conversation goes on")
	b.do(chromedp.Navigate(s.origin + "/document?id=.ctx/data/journal.sqlite"))
	b.see("h1", "That did not work")
}

// slowModel streams each piece that it is sent, and ends its turn when the channel is closed.
func slowModel(pieces <-chan string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case <-r.Context().Done():
				return
			case piece, ok := <-pieces:
				if !ok {
					fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
					return
				}
				text, _ := json.Marshal(piece)
				fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%s}}]}`+"\n\n", text)
				_ = http.NewResponseController(w).Flush()
			}
		}
	}
}

func TestASlowTurnShowsProgressAndItsText(t *testing.T) {
	b, pieces := newBrowser(t), make(chan string, 2)
	s := newProject(t, slowModel(pieces))
	s.replace(".ctx/config.toml", `model = "scripted"`, "model = \"scripted\"\napi = \"chat\"")
	s.start()
	b.ask(s, "Take your time.")
	b.see("#progress", "The model is working")
	b.until(`parseInt(document.querySelector("#progress [data-since]").textContent) >= 1`)
	b.fill("input", "A thought for later")

	pieces <- "The **first** part is here, and there is more to come after it. "
	b.see("#streamed b", "first")
	b.until(`working.textContent !== "0ms" && reply.querySelector("button").disabled`)
	b.look("streaming")
	pieces <- "The end."
	close(pieces)
	b.see("#answer", "The end.")
	b.until(`!window.streamed && !window.progress && !reply.querySelector("button").disabled`)
	b.until(`document.activeElement.value === "A thought for later"`)
}

func TestAFailureIsOnTop(t *testing.T) {
	b := newBrowser(t)
	s := newSite(t,
		enginetest.Calls(enginetest.Say(strings.Repeat("A long thought.\n\n", 60)), enginetest.Call("handbook.search", `{"query":"a"}`)),
		enginetest.Say("I cannot help with that.").Stopped(model.StopRefusal))
	b.ask(s, "Fail.")
	b.see("#status", "failed")
	b.seeInView("#failure", "refused")

	s.replace(".ctx/config.toml", `model = "scripted"`, "model = \"scripted\"\napi_key_env = \"NO_SUCH_KEY\"")
	b.until(`fetch("/resources/config/config").then(r => r.text()).then(text => window.loaded = text.includes("NO_SUCH_KEY")) && window.loaded`)
	b.fill("input", "Try again, please.")
	b.click("Reply")
	b.seeInView("#refusal", "NO_SUCH_KEY")
	b.see("#reply textarea", "Try again, please.")
}

func TestARunsChangesAreShownAndUndone(t *testing.T) {
	b := newBrowser(t)
	const file, before = "schema.sql", "-- comment\nselect 1;\n"
	s := newProject(t, enginetest.Script(
		enginetest.Call("workspace.patch", `{"path":"schema.sql","old_text":"select 1;","new_text":"drop table fares;"}`),
		enginetest.Call("workspace.patch", `{"path":"schema.sql","old_text":"-- comment\n","new_text":""}`),
		enginetest.Say("The comment is gone.")))
	s.write(file, before)
	s.run("agt", "agent", "update", "researcher", "--add-tool", "workspace.patch", "--require-approval", "workspace_write")
	s.start()
	b.ask(s, "Tidy the schema.")
	b.see(".attention .added", "drop table")
	b.fill("reason", "Keep the fares.")
	b.click("Deny")
	b.see(".denial", "Keep the fares.")
	b.see(".call .diff .added", "drop table")

	b.see(".attention .removed", "--- comment")
	b.click("Approve")
	b.see("#answer", "gone")
	b.see(".changed .removed", "--- comment")
	b.until(`document.querySelector(".changed button")`)
	b.look("changed")

	// A page that is behind the run undoes nothing.
	b.until(`(button => !button.disabled && (button.form.elements.revision.value = "1", button.click(), true))(document.querySelector(".changed button"))`)
	b.see("#refusal", "has gone on")
	s.write(file, "select 2;\n")
	b.click("Undo")
	b.see("#refusal", file)
	if s.read(file) != "select 2;\n" {
		t.Fatal("a newer file was replaced unasked")
	}
	b.look("undo-refused")
	b.click("Undo anyway")
	b.see(".changed .badge", "undone")
	if got := s.read(file); got != before {
		t.Errorf("after the undo: %q", got)
	}
}

func TestAServersQuestionIsAnsweredOnTheRunsPage(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(enginetest.Call("mcp.desk.ask", `{}`), enginetest.Echo()))
	s.run("agt", "mcp", "create", "desk", "--", "mcptest", "-asking")
	s.run("agt", "agent", "update", "researcher", "--add-mcp", "desk")
	s.start()
	b.ask(s, "Sign me in.")
	b.click("Approve")
	b.see(".question", "Who are you?")
	b.look("server-question")
	b.fill(`'field.name'`, "Ada")
	b.fill(`'field.age'`, "old")
	b.click("Send")
	b.see("#refusal", "not a whole number")
	b.see(".question textarea", "Ada")
	b.fill(`'field.age'`, "36")
	b.click("Send")
	b.see("#answer", `"name":"Ada"`)
	b.see("#answer", `"age":36`)
	b.see(".timeline", "The server asked: Who are you?")
	b.see(".timeline", "A person answered it.")
}

func TestAFailedRequestShowsWhatItUsed(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":1200,"output_tokens":1}}}

event: error
data: {"type":"error","error":{"type":"invalid_request_error","message":"Output blocked"}}

`)
	}))
	s.replace(".ctx/config.toml", `provider = "openai"`, `provider = "anthropic"`)
	s.start()
	b.ask(s, "Hello.")
	b.see("main", "failed, after using 1200 tokens in, 1 out.")
	b.see("dd", "1200 in, 1 out")

	if inspected := s.run("agt", "agent", "inspect", b.runID()); !strings.Contains(inspected, "failed 1200 tokens in, 1 out") {
		t.Errorf("inspect shows:\n%s", inspected)
	}
}
