package cli

import (
	"os"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpLoginCmd struct {
	serverArg
	ClientID        string   `placeholder:"ID" help:"A client registered beforehand, or the URL of its metadata. By default agt registers itself."`
	ClientSecretEnv string   `placeholder:"VAR" help:"The variable that holds that client's secret."`
	Scope           []string `placeholder:"SCOPE" help:"Ask for this beside what the server names."`
	Port            uint16   `placeholder:"N" help:"The loopback port that the browser comes back to; a free one by default."`
	openFlag
}

type loginResult struct {
	Server   string `json:"server"`
	LoggedIn bool   `json:"logged_in"`
}

func (c mcpLoginCmd) Run(a *app, e *engine.Engine) error {
	options := engine.LoginOptions{
		ClientID: c.ClientID, ClientSecret: os.Getenv(c.ClientSecretEnv), Scopes: c.Scope, Port: int(c.Port),
	}
	if c.ClientSecretEnv != "" && options.ClientSecret == "" {
		return resources.CodeMissingKey.Errorf("%s is not set", c.ClientSecretEnv).
			WithHint("export it in the shell that runs agt")
	}
	options.Visit = func(page string) {
		a.err.Line("Log in at this address:\n\n  %s\n", page)
		c.open(a, page)
	}
	if err := e.Servers().Login(a.ctx, c.ref(), options); err != nil {
		return err
	}
	return a.print(loginResult{c.ref(), true}, func(p *render.Printer) { p.Line("Logged in to %s.", c.ref()) })
}

type mcpLogoutCmd struct{ serverArg }

func (c mcpLogoutCmd) Run(a *app, e *engine.Engine) error {
	had, err := e.Servers().Logout(a.ctx, c.ref())
	if err != nil {
		return err
	}
	return a.print(loginResult{Server: c.ref()}, func(p *render.Printer) {
		if had {
			p.Line("Logged out of %s.", c.ref())
		} else {
			p.Line("There was no login to %s.", c.ref())
		}
	})
}
