package manage

import (
	"embed"
	"fmt"

	"github.com/agt/agt/resources"
)

//go:embed starter/*.toml
var starter embed.FS

// Init gives a project that has no config a config, an agent and its tools.
// It never overwrites.
type Init struct {
	// Keys says which of the providers' standard key variables are set.
	Keys func(variable string) bool
}

func (Init) target() Target { return Target{} }

func (r Init) draft(d *draft) error {
	if !d.project.Explicit {
		if err := d.ignoreLocalConfig(); err != nil {
			return err
		}
	}
	if _, exists := d.Before.Entry(resources.ID{Kind: resources.KindConfig, Name: "config"}); exists {
		return nil
	}
	d.Whole = true
	for _, file := range []struct {
		kind               resources.Kind
		name, folder, base string
	}{
		{resources.KindConfig, "config", "", "config.toml"},
		{resources.KindAgent, "project-researcher", "agents", "project-researcher.toml"},
		{resources.KindTool, "project.search", "tools", "project-search.toml"},
		{resources.KindTool, "project.get", "tools", "project-get.toml"},
	} {
		id, name := resources.ID{Kind: file.kind, Name: file.name}, d.project.File(d.Layer, file.folder, file.base)
		old, err := d.read(name)
		if err != nil {
			return err
		}
		if _, exists := d.Before.Entry(id); exists || old != nil {
			d.note("%s was not written: that name or file is already taken", id)
			continue
		}
		header, err := d.tomlHeader(file.kind, name)
		if err != nil {
			return err
		}
		if file.kind == resources.KindConfig {
			header += r.model(d)
		}
		body, err := starter.ReadFile("starter/" + file.base)
		if err == nil {
			err = d.put(id, name, append([]byte(header), body...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// model returns the [models.default] table that suits the environment.
func (r Init) model(d *draft) string {
	const table = "[models.default]\nprovider = %q\nmodel = %q\napi_key_env = %q\n"
	for _, choice := range [][3]string{{"openai", "gpt-5-mini", "OPENAI_API_KEY"}, {"anthropic", "claude-sonnet-4-5", "ANTHROPIC_API_KEY"}} {
		if r.Keys != nil && r.Keys(choice[2]) {
			d.note("%s is set, so the default model is %s", choice[2], choice[1])
			return fmt.Sprintf("# Agents name a model by its alias. Files hold a key's variable, never the key.\n"+table+"\n", choice[0], choice[1], choice[2])
		}
	}
	if m := d.Before.Config.Models["default"]; m != nil && m.Origin.Layer == resources.LayerGlobal {
		d.note("the default model comes from %s", m.Origin.File)
		return "# [models.default] is left to each person's global config.\n\n"
	}
	d.note("no OPENAI_API_KEY or ANTHROPIC_API_KEY is set, so the default model is extractive, which only quotes passages; the config shows how to name a language model")
	return `# "extractive" needs no key or network, and is no language model: it searches,
# then quotes the best passages. For a language model, replace its line with:
#   provider = "openai"     # or "anthropic", or "ollama", which needs no key
#   model = "gpt-5-mini"
#   api_key_env = "OPENAI_API_KEY"
[models.default]
provider = "extractive"

`
}
