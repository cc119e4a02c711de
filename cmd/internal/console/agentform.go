package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// maxChoices limits each list of the project's own tools, servers, skills or agents in the form.
// If there are more, the form has a field for typing their names instead.
const maxChoices = 40

// agentForm is an agent, and what can be chosen for it.
type agentForm struct {
	*resources.Agent
	Models                        []string
	ToolChoices, ServerChoices    choices
	SkillChoices, DelegateChoices choices
	Permissions                   []permission
}

// LongDescription reports whether the description has line ends, which a one-line field would drop.
func (f *agentForm) LongDescription() bool { return strings.ContainsAny(f.Description, "\r\n") }

// choices is one group of checkboxes in the agent form.
type choices struct {
	// Field is the name of the checkboxes. The text field for further names is "other_" + Field.
	Field   string
	Offered []choice
	// Others counts the names that have no checkbox.
	Others int
}

// IsEmpty reports whether there is nothing to choose.
func (c choices) IsEmpty() bool { return len(c.Offered)+c.Others == 0 }

type choice struct {
	Name, Description string
	Chosen            bool
}

// permission is "allow", "ask" or "deny" for a capability.
type permission struct {
	Capability resources.Capability
	Choice     string
}

// fitsForm reports whether an agent's text can be edited in the form: it is valid, and names no harness.
func fitsForm(text string) bool {
	agent, problems := resources.ParseAgent(resources.Source{Data: []byte(text)})
	return !problems.HasErrors() && agent.Harness == ""
}

// parseAgent parses a text for which fitsForm is true. An empty text gives an agent with only the defaults.
func parseAgent(text string) *resources.Agent {
	const smallestAgent = "[agent]\nname = 'new'\n[prompt]\nsystem = '.'"
	agent, _ := resources.ParseAgent(resources.Source{Data: []byte(cmp.Or(text, smallestAgent))})
	if text == "" {
		agent.Name, agent.Prompt.System = "", ""
	}
	return agent
}

// choicesOf returns a checkbox for each name in always, and for each in own unless there are too many.
// A chosen name gets one even if it no longer exists. Otherwise saving would silently remove it.
func choicesOf(field string, always, own, chosen []string) choices {
	result := choices{Field: field}
	if len(own) > maxChoices {
		result.Others = len(without(own, chosen))
		own = nil
	}
	for _, name := range union(slices.Concat(always, own), chosen) {
		result.Offered = append(result.Offered, choice{Name: name, Chosen: slices.Contains(chosen, name)})
	}
	return result
}

// offerable holds the names of everything that can be added to an agent.
type offerable struct{ builtIn, ownTools, servers, skills, agents []string }

func offerableIn(snapshot *layering.Snapshot) offerable {
	all := offerable{
		servers: slices.Collect(maps.Keys(snapshot.Servers)),
		agents:  slices.Collect(maps.Keys(snapshot.Agents)),
		skills:  slices.Collect(maps.Keys(snapshot.Skills)),
	}
	for _, skill := range snapshot.UnlistedSkills() {
		all.skills = append(all.skills, skill.Name)
	}
	for _, t := range snapshot.Tools() {
		if t.Binding == nil && t.Script == nil {
			all.builtIn = append(all.builtIn, t.Name)
		} else {
			all.ownTools = append(all.ownTools, t.Name)
		}
	}
	return all
}

func (c *Console) agentForm(agent *resources.Agent) *agentForm {
	snapshot := c.engine.Snapshot()
	all, _ := remember(c, "offerable", func() (offerable, error) { return offerableIn(snapshot), nil })
	form := &agentForm{
		Agent:           agent,
		Models:          union(slices.Collect(maps.Keys(snapshot.Config.Models)), []string{agent.Model}),
		ToolChoices:     choicesOf("tools", all.builtIn, all.ownTools, agent.Tools),
		ServerChoices:   choicesOf("mcps", nil, all.servers, agent.MCPs),
		SkillChoices:    choicesOf("skills", nil, all.skills, agent.Skills),
		DelegateChoices: choicesOf("delegates", nil, without(all.agents, []string{agent.Name}), agent.Delegates()),
	}
	for i, offered := range form.ToolChoices.Offered {
		t, _ := snapshot.Tool(offered.Name)
		form.ToolChoices.Offered[i].Description = t.Description
	}
	for _, capability := range resources.Capabilities() {
		answer := "deny"
		if slices.Contains(agent.Permissions.RequireApproval, capability) {
			answer = "ask"
		} else if slices.Contains(agent.Permissions.Allow, capability) {
			answer = "allow"
		}
		form.Permissions = append(form.Permissions, permission{capability, answer})
	}
	return form
}

func without[T comparable](list, drop []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(drop, item) })
}

// union returns the strings of both lists, sorted and without repeats.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
