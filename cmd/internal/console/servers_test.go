package console_test

import (
	"testing"

	"github.com/agt/agt/engine/enginetest"
)

func TestAServerIsTriedOnlyOnceItIsTrusted(t *testing.T) {
	b, s := newBrowser(t), newProject(t, enginetest.Script())
	s.write(".ctx/mcps/default/desk/mcp.json", `{"mcpServers": {"desk": {"command": "sh", "cwd": "${project}",
		"args": ["-c", "exec mcptest -offers -started $LOG.txt"], "env": {"LOG": "started"}}}}`)
	s.start()
	b.visit(s, "/resources/mcp/desk")
	b.see("#untrusted-server", "not trusted")
	b.until(`!document.querySelector("[action='/servers/probe']")`)
	b.look("untrusted-server")

	s.run("agt", "trust", "grant", "--yes")
	b.click("Probe")
	b.click("Try them")
	b.see("#wire", "tools/list")
	b.click("echo")
	b.fill(`'field.text'`, "42 "+markup)
	b.reloadPage()
	b.see("#chosen textarea", "42 "+markup)
	b.click("greet")
	b.see("#chosen h3", "greet")
	b.click("echo")
	b.see("#chosen textarea", "42 "+markup)
	b.until(`localStorage.length === 0 && JSON.parse(Object.values(sessionStorage)[0]).awaitsCopy === false`)

	// The typing also outlasts a refusal.
	b.leaveBy(`(form => (form.elements.version.value = "old", form.requestSubmit()))(document.querySelector("#chosen form"))`)
	b.see(".notice", "was not started")
	b.click("echo")
	b.see("#chosen textarea", "42 "+markup)
	b.click("Call")
	b.see("#outcome pre", "42 "+markup)
	b.see("#chosen textarea", "42 "+markup)
	b.check("#wire summary")
	b.see("#wire", "tools/call")
	b.look("tool-call")

	b.click("test://users/{name}")
	b.fill(`'field.uri'`, "test://users/ada")
	b.click("Read")
	b.see("#outcome pre", "A user.")
	b.click("greet")
	b.fill(`'field.name'`, "Ada")
	b.click("Fill in")
	b.see("#outcome pre", "Greet Ada.")

	// A page that has not yet heard of it still sends its form.
	s.run("agt", "trust", "revoke", "mcp/desk")
	starts := s.read("started.txt")
	b.leaveBy(`document.querySelector("#chosen form").submit()`)
	b.see("#outcome .problem", "not trusted")
	if starts == "" || s.read("started.txt") != starts {
		t.Errorf("the server's starts: %q, and after trust was revoked %q", starts, s.read("started.txt"))
	}
}
