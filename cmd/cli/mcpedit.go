package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type mcpCreateCmd struct {
	serverArg
	Command []string `arg:"" optional:"" help:"After --, the program that serves on stdio, and its arguments. It starts in this folder."`

	Env    []string `sep:"none" placeholder:"K=V" help:"A variable for the program. K alone passes on your own $K."`
	URL    string   `placeholder:"URL" help:"The address of a server on HTTP."`
	Header []string `sep:"none" placeholder:"K=V" help:"A header for that address."`
	Watch  []string `sep:"none" placeholder:"GLOB" help:"Source files, from the project's root, for agt watch to follow."`
	File   string   `placeholder:"FILE" help:"The server as its README or another client's file writes it; - for stdin."`
	Probe  bool     `help:"Then probe it."`
	traceFlag
	editFlags
}

func (c mcpCreateCmd) Run(a *app, e *engine.Engine) error { return c.define(a, e, engine.EditCreate) }

type mcpUpdateCmd mcpCreateCmd

func (c mcpUpdateCmd) Run(a *app, e *engine.Engine) error {
	return mcpCreateCmd(c).define(a, e, engine.EditUpdate)
}

// define writes the server's definition, and then probes it if --probe is set.
func (c mcpCreateCmd) define(a *app, e *engine.Engine, mode engine.EditMode) error {
	if err := c.check(mode); err != nil {
		return err
	}
	edit, err := c.request(a, mode)
	if err != nil {
		return err
	}
	if !c.Probe {
		return c.edit(a, e, edit)
	}
	result, err := c.apply(a, e, edit)
	if err != nil {
		return err
	}
	prober := mcpProbeCmd{traceFlag: c.traceFlag}
	if !a.JSON {
		printEditResult(a, a.out, result)
		prober.Ref = result.Name
		return prober.Run(a, e)
	}
	both := struct {
		*engine.EditResult
		Probe *engine.Probe    `json:"probe,omitempty"`
		Error *resources.Error `json:"error,omitempty"`
	}{EditResult: result}
	both.Probe, err = prober.servers(a, e).Probe(a.ctx, result.Name)
	if err != nil {
		both.Error = new(a.describe(err).Error)
	}
	passed := err == nil && len(both.Probe.Withheld) == 0
	return a.printCheck(both, passed, nil)
}

// check refuses flags that do not go together.
func (c mcpCreateCmd) check(mode engine.EditMode) error {
	hasCommand := len(c.Command) > 0
	hasURL := c.URL != ""
	hasSettings := len(c.Env)+len(c.Header)+len(c.Watch) > 0
	switch {
	case c.File != "" && (hasCommand || hasURL || hasSettings):
		return usage("--file defines the whole server, so it goes with no command, --url, --env, --header or --watch")
	case hasCommand && hasURL:
		return usage("a server has a command or a --url, not both")
	case c.Probe && c.DryRun:
		return usage("--dry-run writes nothing that --probe could start")
	case c.File == "" && !hasCommand && !hasURL && (mode == engine.EditCreate || !hasSettings):
		return resources.CodeUsage.Errorf("say how the server is reached").
			WithHint("end the line with -- and its command, or give --url or --file")
	}
	return nil
}

func (c mcpCreateCmd) request(a *app, mode engine.EditMode) (engine.Edit, error) {
	target := c.target(resources.KindMCP, c.ref())
	if c.File != "" {
		return a.textEdit(target, mode, c.File)
	}
	dir, err := filepath.Abs(a.Dir)
	if err != nil {
		return nil, err
	}
	server := engine.EditServer{
		Target: target, Mode: mode, Command: c.Command, Dir: dir, URL: c.URL, Watch: c.Watch, Environ: os.Environ(),
		Env: map[string]string{}, Headers: map[string]string{},
	}
	for _, pair := range c.Env {
		name, value, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			value = "${" + name + "}"
		}
		server.Env[name] = value
	}
	for _, pair := range c.Header {
		// People who know curl write "K: V".
		end := strings.IndexAny(pair, "=:")
		if end <= 0 {
			return nil, usage("each --header is K=V")
		}
		server.Headers[pair[:end]] = strings.TrimSpace(pair[end+1:])
	}
	return server, nil
}

type mcpDeleteCmd struct {
	serverArg
	deleteFlags
}

func (c mcpDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, resources.KindMCP, c.ref())
}
