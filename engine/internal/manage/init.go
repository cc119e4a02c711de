package manage

import (
	"embed"
	"fmt"

	"github.com/agt/agt/engine/internal/models/provider"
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
	for _, p := range provider.All() {
		if p.DefaultModel != "" && r.Keys != nil && r.Keys(p.KeyEnv) {
			d.note("%s is set, so the default model is %s", p.KeyEnv, p.DefaultModel)
			const comment = "# Agents name a model by its alias. Files hold a key's variable, never the key.\n"
			return fmt.Sprintf(comment+table+"\n", p.Name, p.DefaultModel, p.KeyEnv)
		}
	}
	if m := d.Before.Config.Models["default"]; m != nil && m.Origin.Layer == resources.LayerGlobal {
		d.note("the default model comes from %s", m.Origin.File)
		return "# [models.default] is left to each person's global config.\n\n"
	}
	d.note("no OPENAI_API_KEY or ANTHROPIC_API_KEY is set, so the default model is extractive, which only quotes passages; `agt model use MODEL --provider NAME` names a language model")
	return `# The provider "extractive" needs no key or network, and is no language model: it
# searches, then quotes the best passages. To choose a language model, run:
#   agt model use ` + provider.Named("openai").DefaultModel + ` --provider openai
# The other providers are anthropic, and ollama, which needs no key.
[models.default]
provider = "extractive"

`
}
