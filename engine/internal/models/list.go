package models

import (
	"context"
	"time"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Listing is the models that an alias's provider has.
type Listing struct {
	// Current is the alias's own model, as its table names it.
	Current string       `json:"current,omitempty"`
	Models  []model.Info `json:"models"`
	// Warning says what is wrong with Current, if anything.
	Warning string `json:"warning,omitempty"`
}

// List asks the provider of the chain's first model which models it has.
// The caller must have checked that the chain is trusted.
func (h Host) List(ctx context.Context, chain Chain) (*Listing, error) {
	alias := chain.aliases[0]
	m := chain.snapshot.Config.Models[alias]
	adapter, err := h.open(chain.snapshot, alias)
	if err != nil {
		return nil, err
	}
	lister, ok := adapter.(model.Lister)
	if !ok {
		return nil, resources.CodeInvalid.Errorf("model %q has the provider %s, which has no list of models", alias, m.Provider).
			WithHint(chooseLanguageModel)
	}
	if err := h.reach(ctx, m); err != nil {
		return nil, err
	}
	infos, err := lister.Models(ctx)
	if err != nil {
		return nil, err
	}
	listing := &Listing{Current: m.Model, Models: append([]model.Info{}, infos...)}
	known := h.known(m)
	date := known[m.Model].ShutdownDate
	for i := range listing.Models {
		info := &listing.Models[i]
		if info.ContextWindow == 0 {
			info.ContextWindow = known[info.ID].ContextWindow
		}
		if info.ShutdownDate == "" {
			info.ShutdownDate = known[info.ID].ShutdownDate
		}
		if info.ID == m.Model {
			date = info.ShutdownDate
		}
	}
	listing.Warning = shutdownWarning(m.Model, date)
	return listing, nil
}

const chooseLanguageModel = "name a language model with `agt model use MODEL --provider openai` (or anthropic, or ollama)"

func shutdownWarning(id, date string) string {
	switch {
	case date == "":
		return ""
	case date > time.Now().UTC().Format(time.DateOnly):
		return id + " will be shut down on " + date
	}
	return id + " was shut down on " + date
}

// checkTimeout is how long [Host.Check] waits for a provider's list of models.
const checkTimeout = 3 * time.Second

// Health is what [Host.Check] finds of a model that can be opened.
type Health struct {
	// Warning is set if the model has a shutdown date.
	Warning string
	// Unreachable says that the provider was asked, and nothing listens at its address.
	Unreachable bool
}

// Check reports what would keep a model from being opened on this machine, and
// warns if the model has a shutdown date. For that it asks the provider for its
// list, unless the model is untrusted or its key comes from a command. If there
// is no answer, it uses the built-in dates.
func (h Host) Check(ctx context.Context, snapshot *layering.Snapshot, alias string) (Health, error) {
	if _, err := h.open(snapshot, alias); err != nil {
		return Health{}, err
	}
	m := snapshot.Config.Models[alias]
	health := Health{Warning: shutdownWarning(m.Model, h.known(m)[m.Model].ShutdownDate)}
	chain := Chain{snapshot, []string{alias}}
	if len(m.APIKeyCommand) > 0 || h.CheckTrust(chain.TrustItems()...) != nil {
		return health, nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if h.reach(ctx, m) != nil {
		health.Unreachable = true
		return health, nil
	}
	if listing, err := h.List(ctx, chain); err == nil {
		health.Warning = listing.Warning
	}
	return health, nil
}
