package cli

import (
	"fmt"
	"time"

	"github.com/agt/agt/engine"
)

// traceFlag is for the commands that speak with a server.
type traceFlag struct {
	Trace bool `help:"Show each JSON-RPC message and the server's stderr, with times."`
}

// servers returns the engine's service for MCP servers. With --trace, it prints every message on stderr.
func (f traceFlag) servers(a *app, e *engine.Engine) engine.Servers {
	if !f.Trace {
		return e.Servers()
	}
	p := a.err
	began := time.Now()
	return e.Servers().Traced(func(line engine.TraceLine) {
		mark := p.Yellow(line.Kind + ":")
		switch line.Kind {
		case "sent":
			mark = p.Cyan("->")
		case "received":
			mark = p.Green("<-")
		}
		p.Line("%s %s %s", p.Dim(fmt.Sprintf("%7.3fs", line.Time.Sub(began).Seconds())), mark, line.Text)
	})
}
