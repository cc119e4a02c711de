package cli

import (
	"crypto/rand"
	"errors"
	"net"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/server"
	"github.com/agt/agt/cmd/internal/web"
	"github.com/agt/agt/engine"
)

type serveCmd struct {
	MCP serveMCPCmd `cmd:"" name:"mcp" help:"Serve tools and profiles over MCP and plain HTTP." example:"agt serve mcp" example:"agt serve mcp --stdio --agent code-reviewer"`
	ACP serveACPCmd `cmd:"" name:"acp" help:"Let an editor talk to an agent, over the Agent Client Protocol on stdio." example:"agt serve acp --agent coder"`
}

type serveMCPCmd struct {
	Bind   string `placeholder:"ADDR" xor:"transport" help:"Listen here, and not on [server] bind (127.0.0.1:7331 by default). Port 0 picks a free one."`
	Stdio  bool   `xor:"transport" help:"Speak MCP on stdin and stdout, for a client that starts agt itself."`
	Agent  string `placeholder:"NAME" help:"Offer only this agent's or profile's tools and prompt."`
	NoSync bool   `help:"Use the index as it is, and do not keep it up to date."`

	PlainNames bool `help:"List workspace.read as workspace_read for every MCP client, not just those known to need it."`
	grantFlags
}

func (c serveMCPCmd) Run(a *app, e *engine.Engine) (err error) {
	options := server.Options{
		Agent: c.Agent, Version: a.options.Version, PlainNames: c.PlainNames, Grants: c.grants(), Warn: a.warn,
	}
	var listener net.Listener
	var madeToken string
	if !c.Stdio {
		var address string
		address, options.Token, err = e.Listener(a.ctx, c.Bind)
		if err != nil {
			return err
		}
		listener, err = web.Listen(a.ctx, address)
		if err != nil {
			return err
		}
		defer listener.Close()
		if options.Token == "" {
			madeToken = rand.Text()
			options.Token = madeToken
		}
	}
	a.err.Diagnostics(e.Snapshot().Diagnostics)
	s, err := server.New(a.ctx, e, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	// From here on a request must not wait for an answer at the terminal.
	a.person = nil
	a.attendant.away = true
	stop, err := followFiles(a, e, c.NoSync, func() { s.Reload(a.ctx) })
	defer stop()
	if err != nil {
		return err
	}
	if c.Stdio {
		return s.ServeStdio(a.ctx)
	}
	if err := announce(a, s, listener.Addr().String(), madeToken); err != nil {
		return err
	}
	return s.Serve(a.ctx, listener)
}

type serving struct {
	URL string `json:"url"`
	MCP string `json:"mcp"`
	// Token is set only if agt generated it for this start. A configured token is never printed.
	Token string `json:"token,omitempty"`
}

func announce(a *app, s *server.Server, address, madeToken string) error {
	tools, err := s.Tools(a.ctx)
	if err != nil {
		return err
	}
	profiles := s.Profiles(a.ctx)
	url := "http://" + address
	if !web.IsLoopback(address) {
		a.warn("other machines can reach this server, and its traffic is not encrypted; every request needs the token")
	}
	return a.print(serving{URL: url, MCP: url + "/mcp", Token: madeToken}, func(p *render.Printer) {
		p.Line("Registered %s:", render.Count(len(tools), "tool"))
		for _, t := range tools {
			p.Line("  POST /tools/%s — %s %s", p.Bold(t.Name), render.Brief(t.Description, 60), p.Dim("("+server.ToolSource(t.Implementation)+")"))
		}
		p.Line("Registered %s:", render.Count(len(profiles), "agent"))
		for _, agent := range profiles {
			p.Line("  POST /agents/%s/prompt — %s %s", p.Bold(agent.Name), render.Brief(agent.Description, 60), p.Dim("("+agent.Source+")"))
		}
		if madeToken != "" {
			a.err.Line("Tools that are not read-only need this header, new at each start unless you set [server] token_env:")
			a.err.Line("  Authorization: Bearer %s", madeToken)
		}
		p.Line("MCP server listening on %s", p.Cyan(url))
	})
}
