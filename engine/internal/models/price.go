package models

import (
	"net/url"

	"github.com/agt/agt/engine/internal/models/provider"
	"github.com/agt/agt/resources"
)

// known returns the built-in facts about the models of m's provider. It returns nil if m
// has another address, since a gateway may have other prices and dates.
func (h Host) known(m *resources.Model) map[string]provider.Model {
	standard := h.standard(m)
	if !standard.IsOwnAddress(m.BaseURL) {
		return nil
	}
	return standard.Models
}

// tariff returns nil if the model's price is unknown.
func (h Host) tariff(m *resources.Model) *provider.Tariff {
	switch {
	case m.Price != nil:
		return &provider.Tariff{Price: *m.Price}
	case len(m.ExtraBody) > 0:
		// Fields such as service_tier change the price.
		return nil
	}
	return h.known(m)[m.Model].Tariff
}

// reportsCost reports whether the model's server is known to say what each turn cost.
func reportsCost(m *resources.Model) bool {
	address, err := url.Parse(m.BaseURL)
	return err == nil && address.Hostname() == "openrouter.ai"
}
