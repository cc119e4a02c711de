package cli

import (
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type bindingsCreateCmd struct {
	Name string `arg:"" help:"The tool name that agents will list."`
	File string `placeholder:"FILE" help:"Take the whole definition from a TOML file, or - for stdin."`
	bindingKeys
	editFlags
}

type bindingKeys struct {
	Implementation *string  `placeholder:"NAME" help:"builtin.…, go.…, lua.… or mcp.<server>.<tool>."`
	Description    *string  `placeholder:"TEXT" help:"What a model is told of the tool."`
	Setting        []string `sep:"none" placeholder:"KEY=VALUE" help:"A key of [config]. VALUE is JSON, or else text."`
	Fixed          []string `sep:"none" placeholder:"KEY=VALUE" help:"An argument that the model neither sees nor sets."`
	Source         []string `placeholder:"SOURCE" help:"Restrict it to a source."`
	Path           []string `sep:"none" placeholder:"GLOB" help:"Restrict it to a file, folder or glob."`
	MaxOutputBytes *int     `placeholder:"N" help:"Cut longer results."`
	Override       *bool    `help:"Replace the global or shared binding of this name."`
}

func (c bindingsCreateCmd) Run(a *app, e *engine.Engine) error {
	target := c.target(resources.KindTool, c.Name)
	switch {
	case c.File != "" && given(c.bindingKeys):
		return errFileAndFlags()
	case c.File != "":
		return c.editFromFile(a, e, target, engine.EditCreate, c.File)
	case c.Implementation == nil:
		return resources.CodeUsage.Errorf("give --implementation or --file").
			WithHint("see `agt tool bindings create --help`")
	}
	var list edits
	set(&list, c.Implementation, "tool", "implementation")
	set(&list, c.Description, "tool", "description")
	set(&list, c.Override, "tool", "override")
	if err := list.setPairs("config", c.Setting); err != nil {
		return err
	}
	if err := list.setPairs("fixed", c.Fixed); err != nil {
		return err
	}
	for _, source := range c.Source {
		list = append(list, resources.Append(source, "restrictions", "sources"))
	}
	for _, path := range c.Path {
		list = append(list, resources.Append(path, "restrictions", "paths"))
	}
	set(&list, c.MaxOutputBytes, "restrictions", "max_output_bytes")
	return c.edit(a, e, engine.EditKeys{Target: target, Mode: engine.EditCreate, Edits: list})
}

// setPairs sets a key of table for each KEY=VALUE. A value that is valid JSON is read as JSON, and any other as text.
func (list *edits) setPairs(table string, pairs []string) error {
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return usage("%q is not of the form KEY=VALUE", pair)
		}
		var value any = text
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		}
		set(list, &value, table, key)
	}
	return nil
}

type bindingsDeleteCmd struct {
	Name string `arg:"" help:"A binding or a script tool."`
	deleteFlags
}

func (c bindingsDeleteCmd) Run(a *app, e *engine.Engine) error {
	return c.delete(a, e, resources.KindTool, c.Name)
}
