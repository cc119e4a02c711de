package cli

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/resources"
)

//go:embed embedded/profile.lua
var profileTemplate string

type agentInitCmd struct {
	Name string `arg:"" help:"The profile's name."`
	editFlags
}

func (c agentInitCmd) Run(a *app, e *engine.Engine) error {
	if err := resources.ValidName(c.Name); err != nil {
		return usage("%v", err)
	}
	text := strings.ReplaceAll(profileTemplate, "NAME", c.Name)
	edit := engine.EditText{Target: c.target(resources.KindProfile, c.Name), Mode: engine.EditCreate, Text: []byte(text)}
	err := c.edit(a, e, edit)
	if err != nil || a.JSON || c.DryRun {
		return err
	}
	a.err.Line("It works as it is. To give it settings, add to %s:", filepath.Base(e.Snapshot().Project.ConfigFile))
	a.err.Line("\n  [agents.script.%s]\n  path = \"agents/%s.lua\"\n  timeout = 30\n", c.Name, c.Name)
	if a.Config != "" {
		a.err.Line("Next: agt --config %s agent test %s", a.Config, c.Name)
	} else {
		a.err.Line("Next: agt agent test %s", c.Name)
	}
	return nil
}

type agentTestCmd struct {
	Name   string   `arg:"" help:"A profile or an agent."`
	Arg    []string `placeholder:"KEY=VALUE" sep:"none" help:"An argument for the profile. Repeatable."`
	NoSync bool     `help:"Use the index as it is."`
}

type testedProfile struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	File   string `json:"file,omitempty"`
	profile.Prompt
}

func (c agentTestCmd) Run(a *app, e *engine.Engine) error {
	info, err := e.Profiles().Find(a.ctx, c.Name)
	if err != nil {
		return err
	}
	args, err := c.arguments(a, info)
	if err != nil {
		return err
	}
	if !c.NoSync {
		if err := e.Knowledge().Refresh(a.ctx); err != nil {
			return err
		}
	}
	prompt, err := e.Profiles().Resolve(a.ctx, c.Name, args)
	if err != nil {
		return err
	}
	return a.print(testedProfile{info.Name, info.Source, info.File, prompt}, func(p *render.Printer) {
		p.Line("Agent: %s", p.Bold(info.Name))
		p.Line("Source: %s", strings.TrimSuffix(info.Source+" ("+info.File+")", " ()"))
		p.Line("Tools: %s", strings.Join(prompt.Tools, ", "))
		p.Line("\nSystem prompt (%d chars):", utf8.RuneCountInString(prompt.System))
		p.Indented("  ", strings.TrimSpace(prompt.System))
		if len(prompt.Messages) > 0 {
			p.Line("\nMessages (%d):", len(prompt.Messages))
		}
		for _, message := range prompt.Messages {
			p.Indented("  ", "["+message.Role+"] "+message.Content)
		}
	})
}

func (c agentTestCmd) arguments(a *app, info engine.ProfileInfo) (map[string]string, error) {
	var declared []string
	for _, argument := range info.Arguments {
		declared = append(declared, argument.Name)
	}
	args := map[string]string{}
	for _, arg := range c.Arg {
		name, value, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, usage("--arg takes KEY=VALUE, not %q", arg)
		}
		if !slices.Contains(declared, name) {
			a.warn(c.Name + " declares no argument " + name)
			a.err.Hint(resources.Suggest(name, declared))
		}
		args[name] = value
	}
	return args, nil
}
