package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type modelCmd struct {
	List modelListCmd `cmd:"" help:"Ask a provider which models it has." example:"agt model list"`
	Test modelTestCmd `cmd:"" help:"Check that a model answers, and can call a tool." example:"agt model test"`
	Use  modelUseCmd  `cmd:"" help:"Set the model that an alias stands for." example:"agt model use qwen3 --provider ollama"`
}

type modelAlias struct {
	Alias string `arg:"" optional:"" default:"default" predictor:"model" help:"A model alias from config.toml."`
}

type modelListCmd struct{ modelAlias }

func (c modelListCmd) Run(a *app, e *engine.Engine) error {
	listing, err := e.Models().List(a.ctx, c.Alias)
	if err != nil {
		return err
	}
	return a.print(listing, func(p *render.Printer) {
		if len(listing.Models) == 0 {
			a.err.Line("The provider lists no models.")
		} else {
			printModels(p, listing)
		}
		if listing.Warning != "" {
			a.warn(listing.Warning)
			a.err.Hint("choose another with `agt model use MODEL --alias " + c.Alias + "`")
		}
	})
}

func printModels(p *render.Printer, listing *engine.ModelListing) {
	table := p.Table("MODEL", "WINDOW", "SHUTDOWN", "")
	for _, info := range listing.Models {
		window := "-"
		if info.ContextWindow > 0 {
			window = strconv.Itoa(info.ContextWindow)
		}
		var inUse render.Text
		if listing.Current == info.ID || listing.Current+":latest" == info.ID {
			inUse = p.Green("in use")
		}
		table.Row(info.ID, window, cmp.Or(info.ShutdownDate, "-"), inUse)
	}
	table.Flush()
}

type modelTestCmd struct{ modelAlias }

func (c modelTestCmd) Run(a *app, e *engine.Engine) error {
	result, err := e.Models().Test(a.ctx, c.Alias)
	if err != nil {
		return err
	}
	return a.printCheck(result, result.OK, func(p *render.Printer) {
		name := strings.TrimSuffix(result.Provider+"/"+result.Model, "/")
		if result.OK {
			took := time.Duration(result.Milliseconds) * time.Millisecond
			p.Line("%s %s called the test tool in %s", p.Green("ok:"), name, render.Duration(took))
			return
		}
		a.err.Line("%s %s failed at the %s step: %s", a.err.Red("error:"), name, result.Step, result.Error.Message)
		a.err.Hint(result.Error.Hint)
	})
}

type modelUseCmd struct {
	Model    string `arg:"" help:"The provider's name for the model."`
	Alias    string `default:"default" placeholder:"ALIAS" predictor:"model" help:"The alias to change, or to add."`
	Provider string `placeholder:"NAME" help:"Set its provider too: openai, anthropic or ollama."`
	editFlags
}

func (c modelUseCmd) Run(a *app, e *engine.Engine) error {
	return c.edit(a, e, engine.EditModel{Alias: c.Alias, Model: c.Model, Provider: c.Provider, Global: c.Global})
}
