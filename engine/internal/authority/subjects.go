package authority

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

func (c *comparison) agent(was, now *resources.Agent) {
	if now == nil {
		c.gone(at(was.Origin, "agent", "name"), was.Override)
		return
	}
	if was == nil {
		c.appeared(at(now.Origin, "agent", "name"))
	}
	held, holds := c.before.ofAgent(was), c.after.ofAgent(now)
	c.subjectHoldings(held, holds)
	c.delegation(held, holds)
	c.model(was, now)
	c.modelChain(was, now)
	c.promptFiles(was, now)
	c.outputSchema(was, now)
	c.skills(was, now)
	c.memory(was, now)
	if was != nil {
		c.budgets(was.Execution, now.Execution, at(now.Origin, "agent", "execution"))
		c.journal()
	}
}

func (c *comparison) subjectHoldings(was, now *holding) {
	c.holdings(was, now)
	c.writing(was, now)
}

// promptFiles reports the files that reach the model, whatever the agent's tools may read.
func (c *comparison) promptFiles(was, now *resources.Agent) {
	var before []string
	if was != nil {
		before = was.Prompt.FileNames()
	}
	where := at(now.Origin, "prompt", "files")
	for _, name := range now.Prompt.FileNames() {
		if !slices.Contains(before, name) {
			c.widen(where, "now has the file %s in its prompt", word(name))
		}
	}
	for _, name := range before {
		if !slices.Contains(now.Prompt.FileNames(), name) {
			c.narrow(where, "no longer has the file %s in its prompt", word(name))
		}
	}
}

// outputSchema reports another file that reaches the model.
func (c *comparison) outputSchema(was, now *resources.Agent) {
	name := now.Output.Schema
	if name != "" && (was == nil || was.Output.Schema != name) {
		c.widen(at(now.Origin, "agent", "output", "schema"), "now has the file %s in its prompt, as its output schema", word(name))
	}
}

// journal reports a move of the journal, which holds every conversation, unless both places are in the project.
func (c *comparison) journal() {
	was, now := &c.before.snapshot.Config, &c.after.snapshot.Config
	describe := func(db resources.DB) (place, key string, local bool) {
		if db.URLEnv != "" {
			return strings.TrimSuffix("the database at $"+db.URLEnv+", project "+db.Project, ", project "), "url_env", false
		}
		return word(db.Path), "path", filepath.IsLocal(db.Path)
	}
	from, oldKey, wasLocal := describe(was.DB)
	to, key, local := describe(now.DB)
	if from == to || wasLocal && local {
		return
	}
	direction := Widened
	_, where := now.At("db", key)
	if local {
		direction = Narrowed
		_, where = was.At("db", oldKey)
	}
	c.report(direction, where, "now has its runs recorded in %s (was %s)", to, from)
}

func (c *comparison) profile(was, now *resources.Profile) {
	if now == nil {
		c.gone(at(was.Origin), was.Override)
		return
	}
	if was == nil {
		c.appeared(at(now.Origin))
	}
	c.subjectHoldings(c.before.ofProfile(was), c.after.ofProfile(now))
	scripted := was != nil && was.Script != nil
	switch {
	case scripted && now.Script != nil:
		c.script(was.Script, now.Script, now.Origin, "its prompt")
	case scripted:
		c.narrow(at(now.Origin), "no longer runs the script %s", was.Script.File)
	case now.Script != nil:
		c.widen(at(now.Origin, "path"), "now runs the script %s, which can read every source", now.Script.File)
	}
}

// appeared reports a subject that only the later side can run.
func (c *comparison) appeared(where place) {
	if _, existed := c.before.snapshot.Entry(c.subject); existed {
		c.widen(where, "was invalid, and can now run")
	} else {
		c.widen(where, "is a new %s", c.subject.Kind)
	}
}

// gone reports a subject that only the earlier side can run.
func (c *comparison) gone(where place, override bool) {
	for _, problem := range c.after.snapshot.Problems(c.subject) {
		if problem.Severity == resources.SeverityError {
			c.report(Widened, problem.Position, "is now invalid, so what it is meant to do cannot be told: %s", problem.Message)
			return
		}
	}
	if override {
		c.widen(where, "is removed, and no longer overrides the global %s of that name", c.subject.Kind)
	} else {
		c.narrow(where, "is removed")
	}
}

func (c *comparison) budgets(was, now resources.Execution, table place) {
	for _, budget := range []struct {
		key, unit string
		was, now  int
	}{
		{"max_turns", "turns", was.MaxTurns, now.MaxTurns},
		{"timeout_seconds", "seconds", was.TimeoutSeconds, now.TimeoutSeconds},
		{"max_total_tokens", "tokens", was.MaxTotalTokens, now.MaxTotalTokens},
		{"max_tool_calls", "tool calls", was.MaxToolCalls, now.MaxToolCalls},
	} {
		if budget.was != budget.now {
			c.moved(raised(budget.was, budget.now), table.sub(budget.key), "can now spend %s %s on a run (was %s)",
				limit(budget.now), budget.unit, limit(budget.was))
		}
	}
	if was.MaxCostUSD != now.MaxCostUSD {
		more := now.MaxCostUSD == 0 || was.MaxCostUSD != 0 && now.MaxCostUSD > was.MaxCostUSD
		c.moved(more, table.sub("max_cost_usd"), "can now spend %s on a run (was %s)", money(now.MaxCostUSD), money(was.MaxCostUSD))
	}
}

// endpoint is where a conversation goes. It is the zero value for a model
// that sends it nowhere.
type endpoint struct {
	description string
	// identity differs where the endpoints do, even if masking hides how.
	identity [3]string
	where    place
}

func (s *State) endpoint(agent *resources.Agent) endpoint {
	if agent == nil {
		return endpoint{}
	}
	if agent.Harness != "" {
		return endpoint{"the " + agent.Harness + " program, which brings its own tools", [3]string{"harness", agent.Harness}, at(agent.Origin, "agent", "harness")}
	}
	model := s.snapshot.Config.Models[agent.Model]
	if model == nil || model.Origin.File == "" {
		return endpoint{fmt.Sprintf("the model %q, %s", agent.Model, outside), [3]string{"alias", agent.Model}, at(agent.Origin, "agent", "model")}
	}
	if model.Provider == "extractive" {
		return endpoint{where: at(model.Origin, "provider")}
	}
	return provider(model.Provider, model.BaseURL, model.APIKeyEnv, at(model.Origin))
}

func provider(name, baseURL, keyEnv string, table place) endpoint {
	e := endpoint{name, [3]string{name, strings.TrimRight(baseURL, "/"), keyEnv}, table}
	if baseURL != "" {
		e.description += " at " + baseURL
	}
	if keyEnv != "" {
		e.description += " with the key in " + keyEnv
	}
	return e
}

// differingKey names the first setting in which two providers differ.
func differingKey(was, now endpoint) string {
	for i, key := range []string{"provider", "base_url", "api_key_env"} {
		if was.identity[i] != now.identity[i] {
			return key
		}
	}
	return ""
}

func (c *comparison) model(wasAgent, nowAgent *resources.Agent) {
	was, now := c.before.endpoint(wasAgent), c.after.endpoint(nowAgent)
	key := differingKey(was, now)
	if key == "" {
		return
	}
	where := now.where.sub(key)
	if nowAgent.Harness == "" && (wasAgent == nil || wasAgent.Model != nowAgent.Model) {
		where = at(nowAgent.Origin, "agent", "model")
	}
	direction, what := destination("its conversation", was, now)
	c.moved(direction == Widened, where, "%s", what)
}
