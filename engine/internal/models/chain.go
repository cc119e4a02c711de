package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Chain is a model and its fallbacks, as a snapshot defines them.
type Chain struct {
	snapshot *layering.Snapshot
	aliases  []string
}

// Choose finds the model that has this alias, and its fallbacks. It does no I/O.
func Choose(snapshot *layering.Snapshot, alias string) (Chain, error) {
	aliases := append([]string{alias}, snapshot.Config.Fallbacks(alias)...)
	for _, alias := range aliases {
		if _, err := find(snapshot, alias); err != nil {
			return Chain{}, err
		}
	}
	return Chain{snapshot, aliases}, nil
}

// Name returns "provider/model" of the first model.
func (c Chain) Name() string { return name(c.snapshot.Config.Models[c.aliases[0]]) }

// TrustItems returns what must be trusted before the chain is opened.
func (c Chain) TrustItems() []*trust.Item {
	var items []*trust.Item
	for _, alias := range c.aliases {
		items = append(items, trust.Model(c.snapshot, alias))
	}
	return items
}

// Warnings says how a run with so many tools may go wrong on each of the chain's models.
func (c Chain) Warnings(tools int) (warnings []string) {
	for _, alias := range c.aliases {
		m := c.snapshot.Config.Models[alias]
		known := provider.Named(m.Provider)
		if known.IsOwnAddress(m.BaseURL) && known.MaxTools > 0 && tools > known.MaxTools {
			const warning = "the agent has %d tools, and %s takes at most %d: list fewer, or give its servers allow_tools"
			warnings = append(warnings, fmt.Sprintf(warning, tools, name(m), known.MaxTools))
		}
		if m.Provider == "ollama" && m.API != "" {
			const warning = "%s uses Ollama's /v1, which cuts a long prompt without saying so: remove api from [models.%s]"
			warnings = append(warnings, fmt.Sprintf(warning, name(m), alias))
		}
	}
	return warnings
}

func name(m *resources.Model) string { return strings.TrimSuffix(m.Provider+"/"+m.Model, "/") }

func find(snapshot *layering.Snapshot, alias string) (*resources.Model, error) {
	if _, broken := snapshot.Config.Broken("models", alias); broken {
		return nil, problem.InConfig(snapshot)
	}
	if m := snapshot.Config.Models[alias]; m != nil {
		return m, nil
	}
	known := slices.Sorted(maps.Keys(snapshot.Config.Models))
	hint := "add that alias with `agt model use MODEL --provider NAME --alias " + alias + "`"
	if len(known) > 0 {
		hint = "name an alias from config.toml (" + strings.Join(known, ", ") + "), or " + hint
	}
	return nil, problem.NotFound("model", alias, known, hint)
}
