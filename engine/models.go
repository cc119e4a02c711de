package engine

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/agt/agt/engine/internal/anthropic"
	"github.com/agt/agt/engine/internal/extractive"
	"github.com/agt/agt/engine/internal/ollama"
	"github.com/agt/agt/engine/internal/openai"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/index"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

func (e *Engine) providers() map[string]model.Provider {
	providers := map[string]model.Provider{
		"openai": openai.New, "anthropic": anthropic.New, "ollama": openai.NewOllama, "extractive": extractive.New,
	}
	maps.Copy(providers, e.options.Providers)
	return providers
}

func modelBinding(snapshot *layering.Snapshot, alias string) (*resources.Model, error) {
	if _, broken := snapshot.Config.Broken("models", alias); broken {
		return nil, configProblems(snapshot)
	}
	if m := snapshot.Config.Models[alias]; m != nil {
		return m, nil
	}
	return nil, notFound("model", alias, slices.Sorted(maps.Keys(snapshot.Config.Models)), "define [models."+alias+"] in .ctx/config.toml")
}

// newModel reads the model's key, so the binding must be trusted by now.
func (e *Engine) newModel(m *resources.Model) (model.Model, error) {
	settings, err := e.withKey(m.Provider, model.Settings{
		Model: m.Model, BaseURL: m.BaseURL, API: m.API, APIKeyEnv: m.APIKeyEnv,
		Temperature: m.Temperature, MaxOutputTokens: m.MaxOutputTokens, ReasoningEffort: m.ReasoningEffort,
		Timeout: time.Duration(m.TimeoutSeconds) * time.Second,
	})
	if err != nil {
		return nil, err
	}
	providers := e.providers()
	if providers[m.Provider] == nil {
		return nil, notFound("provider", m.Provider, e.catalog.Providers, "")
	}
	return providers[m.Provider](settings)
}

// withKey fills in the key. The provider's standard variable goes only to its
// default address, unless the settings name it.
func (e *Engine) withKey(provider string, settings model.Settings) (model.Settings, error) {
	if settings.BaseURL == "" {
		settings.APIKeyEnv = cmp.Or(settings.APIKeyEnv, trust.StandardEndpoint(provider).KeyEnv)
	}
	if settings.APIKeyEnv == "" {
		return settings, nil
	}
	if settings.APIKey = e.getenv(settings.APIKeyEnv); settings.APIKey == "" {
		return settings, refuse("missing_key", "export it in the shell that runs agt",
			"%s is not set, and provider %s needs its key from it", settings.APIKeyEnv, provider)
	}
	e.secrets().Add(settings.APIKey)
	return settings, nil
}

const reachTimeout = 10 * time.Second

// reach fails if nothing listens at the model's address, so that a mistyped
// one leaves no run behind. Behind a proxy only a request can tell.
func (e *Engine) reach(ctx context.Context, m *resources.Model) error {
	standard := trust.StandardEndpoint(m.Provider).URL
	if standard == "" || e.options.Providers[m.Provider] != nil {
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
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(req.URL.Hostname(), cmp.Or(req.URL.Port(), req.URL.Scheme)))
	if err != nil {
		return refuse("unreachable", "check that its server is running, and base_url at "+m.Origin.At("base_url").String(),
			"cannot reach the model at %s: %v", req.URL.Redacted(), err)
	}
	return conn.Close()
}

// embedder puts off trust and the key until something is to be embedded,
// which a keyword search never needs.
type embedder struct {
	engine   *Engine
	snapshot *layering.Snapshot
}

func (b embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if err := b.engine.Trust().check(trust.Embedding(b.snapshot)); err != nil {
		return nil, err
	}
	config := b.snapshot.Config.Embedding
	settings, err := b.engine.withKey(config.Provider, model.Settings{Model: config.Model, BaseURL: config.BaseURL, APIKeyEnv: config.APIKeyEnv})
	if err != nil {
		return nil, err
	}
	var provider index.Embedder
	if config.Provider == "ollama" {
		provider, err = ollama.NewEmbedder(settings, config.Dims)
	} else {
		provider, err = openai.NewEmbedder(settings, config.Dims)
	}
	if err != nil {
		return nil, err
	}
	return provider.Embed(ctx, texts)
}
