package authority

import (
	"slices"
	"strconv"

	"github.com/agt/agt/resources"
)

// keyCommandID stands for a model's api_key_command among the programs of a [State].
func keyCommandID(alias string) resources.ID {
	return resources.ID{Kind: resources.KindConfig, Name: "models." + alias}
}

func money(limit float64) string {
	if limit == 0 {
		return "any amount"
	}
	return "$" + strconv.FormatFloat(limit, 'f', -1, 64)
}

// fallbacks returns the aliases that an agent's model falls back on.
func (s *State) fallbacks(agent *resources.Agent) []string {
	if agent == nil {
		return nil
	}
	return s.snapshot.Config.Fallbacks(agent.Model)
}

// modelChain compares what an agent's model adds to its requests, and the models behind it.
func (c *comparison) modelChain(was, now *resources.Agent) {
	before, after := c.before.snapshot.Config.Models, c.after.snapshot.Config.Models
	var first *resources.Model
	if was != nil {
		first = before[was.Model]
	}
	budgeted := was != nil && was.Execution.MaxCostUSD > 0 && now.Execution.MaxCostUSD > 0
	c.modelSettings(now.Model, first, after[now.Model], budgeted)

	wasFallbacks, nowFallbacks := c.before.fallbacks(was), c.after.fallbacks(now)
	naming := after[now.Model]
	for _, alias := range nowFallbacks {
		var old *resources.Model
		var from endpoint
		if slices.Contains(wasFallbacks, alias) {
			old = before[alias]
			from = c.before.fallbackEndpoint(was, alias)
		}
		to := c.after.fallbackEndpoint(now, alias)
		if key := differingKey(from, to); key != "" {
			where := at(naming.Origin, "fallback")
			if old != nil {
				where = to.where.sub(key)
			}
			direction, what := destination("its conversation, on a fallback,", from, to)
			c.moved(direction == Widened, where, "%s", what)
		}
		c.modelSettings(alias, old, after[alias], budgeted)
		naming = after[alias]
	}
	for _, alias := range wasFallbacks {
		if !slices.Contains(nowFallbacks, alias) {
			c.narrow(at(now.Origin, "agent", "model"), "no longer falls back on the model %q", alias)
		}
	}
}

// fallbackEndpoint is where the agent's conversation goes when alias takes a turn.
func (s *State) fallbackEndpoint(agent *resources.Agent, alias string) endpoint {
	fallen := *agent
	fallen.Model = alias
	return s.endpoint(&fallen)
}

// modelSettings compares two versions of a model. Either may be nil.
func (c *comparison) modelSettings(alias string, was, now *resources.Model, budgeted bool) {
	if now == nil || now.Origin.File == "" {
		return
	}
	if was == nil {
		was = &resources.Model{Gateway: &resources.Gateway{}}
	}
	table := at(now.Origin)
	// Behind a gateway, another name can mean another company. A change of provider is reported apart.
	configured := c.before.snapshot.Config.Models[alias]
	onlyChosen := c.anyAlias && configured != nil && configured.Model == now.Model
	if was.Provider == now.Provider && was.Model != now.Model && now.Provider != "extractive" && !onlyChosen {
		c.widen(table.sub("model"), "now talks to the model %q (was %q)", now.Model, was.Model)
	}
	c.modelHeaders(was.HTTPHeaders, now.HTTPHeaders, table.sub("http_headers"), func(string) string { return "" })
	c.modelHeaders(was.EnvHTTPHeaders, now.EnvHTTPHeaders, table.sub("env_http_headers"), func(variable string) string {
		return ", with the value of " + variable
	})

	command := table.sub("api_key_command")
	sameCommand := slices.Equal(was.APIKeyCommand, now.APIKeyCommand)
	switch {
	case sameCommand && len(now.APIKeyCommand) > 0:
		c.programs(keyCommandID(alias), "gets its model's key", true, command)
	case sameCommand:
	case len(now.APIKeyCommand) == 0:
		c.narrow(command, "no longer runs %s for its model's key", was.KeyCommandLine())
	default:
		c.widen(command, "now runs %s for its model's key", now.KeyCommandLine())
	}

	switch {
	case sameJSON(was.ExtraBody, now.ExtraBody):
	case len(now.ExtraBody) == 0:
		c.narrow(table, "no longer adds fields to the requests to its model")
	default:
		c.widen(table.sub("extra_body"), "now adds %s to the requests to its model", string(now.ExtraBody))
	}
	if budgeted && was.Provider != "" {
		c.price(was.Price, now.Price, table.sub("price"))
	}
}

// modelHeaders compares two models' headers. It shows no literal value, since that may be a credential.
func (c *comparison) modelHeaders(was, now map[string]string, table place, describe func(value string) string) {
	for _, name := range keys(was, now) {
		old, had := was[name]
		value, has := now[name]
		switch {
		case !has:
			c.narrow(table, "no longer sends its model the header %s", name)
		case !had:
			c.widen(table.sub(name), "now sends its model the header %s%s", name, describe(value))
		case old != value:
			c.widen(table.sub(name), "now sends its model a changed header %s%s", name, describe(value))
		}
	}
}

// price compares two models' prices. Under a cost budget, a lower price lets the agent do more.
func (c *comparison) price(was, now *resources.Price, where place) {
	switch {
	case was == nil && now == nil:
	case was == nil || now == nil:
		c.widen(where, "now has its max_cost_usd counted at another price")
	case now.Input < was.Input || now.Output < was.Output || now.CacheRead < was.CacheRead || now.CacheWrite < was.CacheWrite:
		c.widen(where, "now has its max_cost_usd counted at a lower price")
	case *was != *now:
		c.narrow(where, "now has its max_cost_usd counted at a higher price")
	}
}
