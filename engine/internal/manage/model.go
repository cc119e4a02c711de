package manage

import (
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/resources"
)

// UseModel sets the model of an alias, in the file that defines the alias, and
// leaves the rest of that file as it is.
type UseModel struct {
	Alias string
	// Model is the provider's name for the model.
	Model string
	// Provider is needed for a new alias. Otherwise it may be empty, to keep the alias's own.
	Provider string
	// Global selects the global layer.
	Global bool
}

func (r UseModel) target() Target {
	if r.Global {
		return Target{Kind: resources.KindConfig, Name: "global", Global: true}
	}
	return Target{Kind: resources.KindConfig, Name: "config"}
}

func (r UseModel) draft(d *draft) error {
	if strings.TrimSpace(r.Model) == "" {
		return resources.CodeUsage.Errorf("the model's name is empty").
			WithHint("`agt model list` shows the provider's models")
	}
	origin, old, err := r.find(d)
	if err != nil {
		return err
	}
	local := resources.ID{Kind: resources.KindConfig, Name: "local"}
	if entry, ok := d.view.Entry(local); ok && entry.File == origin.File {
		d.target.Name = local.Name
	}
	file, data, err := d.locate(CreateOrUpdate)
	if err != nil {
		return err
	}
	if err := d.requireParsed(); err != nil {
		return err
	}
	if data == nil {
		header, err := d.tomlHeader(resources.KindConfig, file)
		if err != nil {
			return err
		}
		data = []byte(header)
	}
	edits, err := r.edits(d, old)
	if err != nil {
		return err
	}
	data, err = resources.EditTOML(data, edits...)
	if err != nil {
		return err
	}
	return d.put(d.ID, file, data)
}

// find returns where the selected layer defines the alias, and how. The model
// is nil if the alias is new there, or its table has errors.
func (r UseModel) find(d *draft) (resources.Origin, *resources.Model, error) {
	config := &d.view.Config
	origin, _ := config.Broken("models", r.Alias)
	m := config.Models[r.Alias]
	if m != nil {
		origin = m.Origin
	}
	switch {
	case origin.Layer == d.Layer:
		return origin, m, nil
	case r.Provider != "":
		return resources.Origin{}, nil, nil
	case origin.Layer.Shared() != "":
		return origin, nil, resources.CodeUsage.Errorf("model %q is defined in a shared layer, at %s", r.Alias, origin.File).
			WithHint("pass --provider to give this project its own, which overrides that")
	case origin.Layer != "":
		return origin, nil, resources.CodeUsage.Errorf("model %q is defined in %s", r.Alias, origin.File).
			WithHint("pass --global to change it for all your projects, or --provider to give this project its own")
	}
	others := without(slices.Sorted(maps.Keys(config.Models)), r.Alias)
	const hint = "pass --provider to add it: openai, anthropic or ollama"
	return origin, nil, notFound(r.Alias, others, hint, "no file defines model %q", r.Alias)
}

func (r UseModel) edits(d *draft, old *resources.Model) ([]resources.Edit, error) {
	var edits []resources.Edit
	if r.Provider != "" {
		edits = append(edits, resources.Set(r.Provider, "models", r.Alias, "provider"))
	}
	edits = append(edits, resources.Set(r.Model, "models", r.Alias, "model"))
	if old == nil {
		return edits, nil
	}
	if r.Provider != "" && r.Provider != old.Provider {
		// One provider's address and credentials must not pass to another.
		ownKey := old.APIKeyEnv != "" && old.APIKeyEnv != provider.Named(old.Provider).KeyEnv
		if ownKey || old.BaseURL != "" || old.API != "" || !old.AddsNothing() {
			return nil, resources.CodeConflict.Errorf("model %q has settings meant for provider %s", r.Alias, old.Provider).
				WithHint("edit its table at " + old.Origin.At().String() + ", or pass --alias with a new name")
		}
		edits = append(edits, resources.Unset("models", r.Alias, "api_key_env"))
	}
	if old.Provider == "extractive" && r.Provider == "" {
		d.note("its provider is still extractive, which ignores the name; pass --provider openai, anthropic or ollama")
	}
	if old.Model != r.Model && old.Price != nil {
		d.note("its price is unchanged: check that it holds for %s", r.Model)
	}
	if old.Model != r.Model && old.ContextWindow > 0 {
		d.note("its context_window is unchanged: check that it holds for %s", r.Model)
	}
	return edits, nil
}
