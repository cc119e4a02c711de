package cli

import (
	"os"

	"github.com/agt/agt/cmd/internal/acp"
	"github.com/agt/agt/engine"
)

type serveACPCmd struct {
	Agent  string `required:"" placeholder:"NAME" predictor:"agent" help:"The agent."`
	Model  string `placeholder:"ALIAS" predictor:"model" help:"Use this model in place of the agent's."`
	NoSync bool   `help:"Search the index as it is."`
	grantFlags
}

func (c serveACPCmd) Run(a *app) error {
	// Stdin and stdout carry the protocol, and nothing else.
	a.person = nil
	a.JSON = false
	open := func(cwd string, warn func(string)) (*engine.Engine, error) {
		options := a.engineOptions()
		options.Warn = warn
		// -C takes precedence over the editor's working directory.
		if cwd == "" || a.Dir != "." {
			cwd = a.Dir
		}
		return engine.Open(cwd, options)
	}
	return acp.Serve(a.ctx, os.Stdin, os.Stdout, acp.Options{
		Agent:   c.Agent,
		Version: a.options.Version,
		Run:     engine.RunOptions{CallOptions: c.grants(), Model: c.Model, NoSync: c.NoSync},
		Open:    open,
		Log:     os.Stderr,
	})
}
