// Package models turns the [models] and [embedding] tables into things that
// can be asked: it finds their keys, headers, prices and fallbacks.
//
// Each model API is a folder below this one. To add one, implement [model.Model]
// there with the help of package wire, and name it in [Host.adapters]. If it has
// a standard address or key variable, give it a row in package provider.
package models

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models/anthropic"
	"github.com/agt/agt/engine/internal/models/extractive"
	"github.com/agt/agt/engine/internal/models/ollama"
	"github.com/agt/agt/engine/internal/models/openai"
	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/internal/secret"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

const reachTimeout = 10 * time.Second

// Host holds what this package needs from the program that uses it.
type Host struct {
	Environ []string
	// HomeDir and CacheDir are the user's. Downloaded models are kept below CacheDir, if it is absolute.
	HomeDir, CacheDir string
	// Providers are added to the built-in ones, and replace those of the same name.
	Providers map[string]model.Provider
	// Secrets returns the set of values to mask. Each credential is added to it as it is read.
	Secrets func() *secret.Set
	// CheckTrust fails unless all the items are trusted. It asks nobody.
	CheckTrust func(...*trust.Item) error
	// CheckUnconfined may be nil. It fails, with the hint, if the policy forbids a layer
	// to start a program outside a sandbox. Key commands have no sandbox.
	CheckUnconfined func(layer resources.Layer, hint string) error
	// Warn may be nil. It is told of problems that stop nothing.
	Warn func(message string)
}

// adapters returns the code for each provider's API. Package provider has the facts about them.
func (h Host) adapters() map[string]model.Provider {
	adapters := map[string]model.Provider{
		"openai":     openai.New,
		"anthropic":  anthropic.New,
		"ollama":     newOllama,
		"extractive": extractive.New,
	}
	maps.Copy(adapters, h.Providers)
	return adapters
}

// newOllama speaks Ollama's own API, unless the settings name one of OpenAI's.
func newOllama(s model.Settings) (model.Model, error) {
	if s.API != "" {
		return openai.NewOllama(s)
	}
	return ollama.New(s)
}

// ProviderNames returns the names that a model's provider may have, sorted.
func (h Host) ProviderNames() []string { return slices.Sorted(maps.Keys(h.adapters())) }

// Open prepares a chain's models for a run under these limits. It reads keys, so the
// caller must have checked that the chain is trusted. It fails if none of the models
// can be reached, so that no run is created for a mistyped address.
func (h Host) Open(ctx context.Context, chain Chain, limits resources.Execution) ([]*loop.Model, error) {
	var opened []*loop.Model
	for _, alias := range chain.aliases {
		m := chain.snapshot.Config.Models[alias]
		tariff := h.tariff(m)
		if limits.MaxCostUSD > 0 && tariff == nil && !reportsCost(m) {
			hint := fmt.Sprintf("add [models.%s.price] with input and output, in US dollars for a million tokens", alias)
			return nil, resources.CodeInvalid.Errorf("max_cost_usd needs a price, and that of model %q (%s) is unknown",
				alias, name(m)).
				WithHint(hint)
		}
		adapter, err := h.open(chain.snapshot, alias)
		if err != nil {
			return nil, err
		}
		adapter = whileTrusted{adapter, trust.Model(chain.snapshot, alias), h.CheckTrust}
		opened = append(opened, &loop.Model{Model: adapter, Name: name(m), ContextWindow: m.ContextWindow, Tariff: tariff})
	}
	var unreachable error
	for _, alias := range chain.aliases {
		err := h.reach(ctx, chain.snapshot.Config.Models[alias])
		if err == nil {
			return opened, nil
		}
		unreachable = cmp.Or(unreachable, err)
	}
	return nil, unreachable
}

// open returns a model's adapter. It sends nothing and starts nothing:
// a key command runs only when a request needs its key.
func (h Host) open(snapshot *layering.Snapshot, alias string) (model.Model, error) {
	m := snapshot.Config.Models[alias]
	adapter := h.adapters()[m.Provider]
	if adapter == nil {
		return nil, resources.CodeNotFound.Errorf("no provider %q", m.Provider).
			WithHint(resources.Suggest(m.Provider, h.ProviderNames()))
	}
	settings := model.Settings{
		Model:           m.Model,
		BaseURL:         m.BaseURL,
		API:             m.API,
		APIKeyEnv:       m.APIKeyEnv,
		Temperature:     m.Temperature,
		MaxOutputTokens: m.MaxOutputTokens,
		ReasoningEffort: m.ReasoningEffort,
		ContextWindow:   m.ContextWindow,
		Timeout:         time.Duration(m.TimeoutSeconds) * time.Second,
	}
	var err error
	if len(m.APIKeyCommand) > 0 {
		settings.Keys, err = h.newKeyCommand(snapshot, alias)
	} else {
		err = h.readKey(m.Provider, &settings)
	}
	if err != nil {
		return nil, err
	}
	headers, err := h.headers(m)
	if err != nil {
		return nil, err
	}
	if len(headers) > 0 || len(m.ExtraBody) > 0 {
		settings.Extra = &model.Extra{Headers: headers, Body: m.ExtraBody}
	}
	opened, err := adapter(settings)
	if builtIn, ok := opened.(*wire.Model); ok {
		builtIn.Warn = h.Warn
	}
	return opened, err
}

// standard returns the facts about a model's provider, unless the host has replaced that provider.
func (h Host) standard(m *resources.Model) provider.Provider {
	if h.Providers[m.Provider] != nil {
		return provider.Provider{}
	}
	return provider.Named(m.Provider)
}

// reach fails if nothing listens at the model's address. It checks nothing
// behind a proxy, where only a real request could tell.
func (h Host) reach(ctx context.Context, m *resources.Model) error {
	standard := h.standard(m).URL
	if standard == "" {
		return nil
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(m.BaseURL, standard), nil)
	if err != nil {
		return err
	}
	if proxy, _ := http.ProxyFromEnvironment(req); proxy != nil {
		return nil
	}
	dialer := net.Dialer{Timeout: reachTimeout}
	port := cmp.Or(req.URL.Port(), req.URL.Scheme) // the dialer knows "http" and "https" as ports
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(req.URL.Hostname(), port))
	if err != nil {
		return resources.CodeUnreachable.Errorf("cannot reach the model at %s: %v", req.URL.Redacted(), err).
			WithHint("check that its server is running, and base_url at " + m.Origin.At("base_url").String())
	}
	return conn.Close()
}
