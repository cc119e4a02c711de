package provider

import (
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Tariff is what a model's tokens cost.
type Tariff struct {
	Price resources.Price
	// If LongAbove is not zero, a request with more input tokens than that costs LongPrice throughout.
	LongAbove int
	LongPrice resources.Price
}

// Cost returns what one request cost, in US dollars.
func (t Tariff) Cost(used model.Usage) float64 {
	price := t.Price
	if t.LongAbove > 0 && used.InputTokens > t.LongAbove {
		price = t.LongPrice
	}
	uncached := max(0, used.InputTokens-used.CachedTokens-used.CacheWriteTokens)
	perMillion := float64(uncached)*price.Input +
		float64(used.CachedTokens)*price.CacheRead +
		float64(used.CacheWriteTokens)*price.CacheWrite +
		float64(used.OutputTokens)*price.Output
	return perMillion / 1e6
}
