// Package provider holds the facts about the model providers that agt reaches
// itself: addresses, key variables, default models and prices. It does no I/O.
package provider

import (
	"strings"

	"github.com/agt/agt/resources"
)

// Provider is a model API at its maker's own address.
type Provider struct {
	Name string
	URL  string
	// KeyEnv is the standard variable for its key, if it needs one.
	KeyEnv string
	// DefaultModel is what `agt init` chooses when KeyEnv is set.
	DefaultModel string
	// MaxTools is the most tools that one request may offer, if there is a known limit.
	MaxTools int
	// Models holds only what the provider's own pages confirm: a wrong price is worse than none.
	Models map[string]Model
}

// IsOwnAddress reports whether a model's base_url, which may be empty, leads to the provider itself.
func (p Provider) IsOwnAddress(baseURL string) bool {
	return baseURL == "" || strings.TrimSuffix(baseURL, "/") == p.URL
}

// Model is what is known of a model at its provider's own address. What is unknown is zero.
type Model struct {
	ContextWindow int
	// ShutdownDate is written as 2006-01-02.
	ShutdownDate string
	Tariff       *Tariff
}

// All returns the providers, in the order that `agt init` prefers them. The
// facts were last checked on 2026-12-26.
func All() []Provider {
	return []Provider{{
		Name: "openai", URL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY", DefaultModel: "gpt-6.1-terra",
		MaxTools: 128,
		Models: map[string]Model{
			"gpt-6.1-terra": {ContextWindow: 1_050_000, Tariff: &Tariff{
				Price:     resources.Price{Input: 1, Output: 5, CacheRead: 0.05, CacheWrite: 1.25},
				LongAbove: 272_000,
				LongPrice: resources.Price{Input: 2, Output: 7.5, CacheRead: 0.1, CacheWrite: 2.5},
			}},
			"gpt-5":      {ShutdownDate: "2026-12-11"},
			"gpt-5-mini": {ShutdownDate: "2026-12-11"},
			"gpt-5-nano": {ShutdownDate: "2026-12-11"},
		},
	}, {
		Name: "anthropic", URL: "https://api.anthropic.com", KeyEnv: "ANTHROPIC_API_KEY", DefaultModel: "claude-sonnet-5-5",
		Models: map[string]Model{
			"claude-sonnet-5-5": {ContextWindow: 1_000_000, Tariff: &Tariff{
				Price: resources.Price{Input: 2, Output: 10, CacheRead: 0.1, CacheWrite: 2.5},
			}},
			"claude-opus-5-5": {ContextWindow: 1_000_000, Tariff: &Tariff{
				Price: resources.Price{Input: 4, Output: 20, CacheRead: 0.2, CacheWrite: 5},
			}},
			"claude-sonnet-4-5":          {ShutdownDate: "2026-11-30"},
			"claude-sonnet-4-5-20250929": {ShutdownDate: "2026-11-30"},
		},
	}, {
		Name: "ollama", URL: "http://127.0.0.1:11434",
	}}
}

// Named returns the provider with this name, or the zero Provider if [All] does not list it.
func Named(name string) Provider {
	for _, p := range All() {
		if p.Name == name {
			return p
		}
	}
	return Provider{}
}
