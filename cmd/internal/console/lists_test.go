package console_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/enginetest"
)

const longName = "an-agent-with-a-name-that-goes-on-and-on-for-a-very-long-time"

// engine opens the project in the test's own process, which is far quicker than a command for each run.
func (s *site) engine() *engine.Engine {
	e, err := engine.Open(s.dir, engine.Options{Environ: s.env})
	s.must(err)
	s.t.Cleanup(func() { s.must(e.Close()) })
	return e
}

func (s *site) addAgent(name, more string) {
	s.write(".ctx/agents/"+name+".toml", fmt.Sprintf("[agent]\nname = %q\n%s\n[prompt]\nsystem = 'You are the %[1]s.'\n", name, more))
}

// scriptsFor answers each request by the script whose key it holds, or else by the one whose key is empty.
func scriptsFor(scripts map[string]*enginetest.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		script := scripts[""]
		for key, candidate := range scripts {
			if key != "" && bytes.Contains(body, []byte(key)) {
				script = candidate
			}
		}
		script.ServeHTTP(w, r)
	}
}

// readable fails if, in a narrow window, a cell of a table has less room than a short word needs.
func (b browser) readable() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 720))
	b.until(`[...document.querySelectorAll("td")].every(cell => cell.scrollWidth <= cell.clientWidth + 1)`)
	b.until(`[...document.querySelectorAll("td.wide")].every(cell => cell.clientWidth > 250)`)
}

func TestRunsArePagedFilteredSearchedAndCharted(t *testing.T) {
	const runs = 113
	b := newBrowser(t)
	s := newProject(t, scriptsFor(map[string]*enginetest.Model{
		"number 7 ": enginetest.Script(enginetest.Say("At the north berth.")),
		"":          enginetest.Script(enginetest.Say("At the south berth.")),
	}))
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+price)
	s.addAgent("clerk", "")
	s.addAgent(longName, "")
	e := s.engine()
	for i := range runs {
		agent := "clerk"
		if i%10 == 0 {
			agent = longName
		}
		_, err := e.Runs().Start(t.Context(), agent, fmt.Sprintf("Where does ferry number %d dock tonight?", i), engine.RunOptions{})
		s.must(err)
	}
	queued, _, err := e.Queue().Enqueue(t.Context(), "clerk", "Later, please.", engine.EnqueueOptions{})
	s.must(err)
	s.start("--no-worker")

	b.visit(s, "/runs")
	b.see("#runs", "number 112 ")
	b.look("many-runs")
	b.readable()
	for _, first := range []int{93, 73, 53, 33, 13} {
		b.click("Older")
		b.see("#runs tbody tr:first-child", fmt.Sprintf("number %d ", first))
	}
	b.see("#runs tbody tr:last-child", "number 0 ")
	b.until(`!document.querySelector("[rel=next]")`)

	only := func(rows int, text string) {
		t.Helper()
		b.until(fmt.Sprintf(`runs.querySelectorAll("tbody tr").length === %d && runs.textContent.includes(%q)`, rows, text))
	}
	b.fill("q", "NORTH berth")
	b.click("Filter")
	only(1, "number 7 ")
	b.fill("by", longName)
	b.click("Filter")
	only(0, "No run matches")
	b.fill("q", "ferry")
	b.click("Filter")
	only(12, "number 110 ")
	b.do(chromedp.Navigate(s.origin + "/runs?status=queued"))
	only(1, "Later, please.")
	b.visit(s, "/runs?q="+queued.ID[:8])
	only(1, "Later, please.")

	b.click("Usage")
	b.see(".chart:nth-child(1) b", "113")
	b.see(".chart:nth-child(2) b", "1695")
	b.see(".chart:nth-child(3) b", "$11.87")
	b.see("#by-agent tbody tr:first-child", "101")
	b.until(`[...document.querySelectorAll(".chart svg[role=img][aria-label]")].filter(svg => svg.querySelector("rect[height='100']")).length === 3`)
	b.look("usage")
	if cli := s.run("agt", "usage"); !strings.Contains(cli, "$11.87") {
		t.Errorf("the command line has another total:\n%s", cli)
	}
	b.click("clerk")
	b.see("[name=by]", "clerk")

	b.click("Queue")
	b.see("#queue .problem", "no worker has taken it up")
	b.see("#queue .problem", "agt worker")
	b.click("Later, please.")
	b.see("#holdup", "no worker has taken it up")
}

func TestTheQueueSaysWhatHoldsThingsUp(t *testing.T) {
	b := newBrowser(t)
	s := newProject(t, enginetest.Script(enginetest.Say("Nothing changed.")))
	s.write(".ctx/config.toml", s.read(".ctx/config.toml")+"[models.paid]\nprovider = 'openai'\nmodel = 'm'\n"+
		"base_url = 'http://127.0.0.1:1/v1'\napi_key_env = 'NO_SUCH_KEY'\n")
	s.addAgent(longName, "model = 'paid'")
	schedule := func(name, more string) {
		s.write(".ctx/schedules/"+name+".toml", fmt.Sprintf("[schedule]\nname = %q\nagent = 'researcher'\ninput = 'What changed?'\n%s\n", name, more))
	}
	schedule("broken", "cron = '61 * * * *'")
	schedule("paused", "cron = '0 3 * * *'\nenabled = false")
	schedule("often", "cron = '@every 1s'")
	s.run("agt", "trust", "grant", "--yes")
	s.run("agt", "agent", "enqueue", longName, "Summarise the timetable changes of this week for the harbour master.")
	s.start()

	b.visit(s, "/queue")
	b.see("#queue .problem", "NO_SUCH_KEY is not set")
	b.see("#queue .problem", "export it")
	b.see(".schedules tr:has([href$=broken]) .diagnostics", "broken.toml:5")
	b.until(`!document.querySelector(".schedules tr:has([href$=broken])").textContent.includes("disabled")`)
	b.see(".schedules tr:has([href$=paused])", "disabled")
	b.until(`document.querySelector(".schedules a[href^='/runs/']")`)
	b.look("held-up")
	b.readable()
	b.check(".schedules a[href^='/runs/']")
	b.see(".facts a", "often")
}

func TestAScheduleIsRunNow(t *testing.T) {
	b, s := newBrowser(t), newSite(t, enginetest.Say("Nothing changed."))
	s.write(".ctx/schedules/leap.toml", "[schedule]\nname = 'leap'\nagent = 'researcher'\ninput = 'What changed?'\ncron = '0 3 29 2 *'\n")
	b.visit(s, "/resources/schedule/leap")
	b.click("Run now")
	b.see(".problem", "trust")
	b.back()
	b.see("#untrusted", "is not trusted")
	s.run("agt", "trust", "--yes")
	b.until(`!document.getElementById("untrusted")`)
	b.click("Queue")
	b.see("#queue", "29 Feb")
	b.click("Run now")
	b.see("#answer", "Nothing changed.")
	b.see(".facts a", "leap")
}
