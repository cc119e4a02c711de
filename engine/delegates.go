package engine

import "github.com/agt/agt/engine/internal/policy"

// Delegate is an agent that another can hand work to, with its tools as it then has them.
type Delegate struct {
	Agent string `json:"agent"`
	// Ancestors names the agents above it, from the root down.
	Ancestors []string   `json:"ancestors"`
	Tools     []ToolInfo `json:"tools"`
}

// Delegates follows every chain of delegation from an agent, under host policy alone. Like [Tools.List], it is static.
func (t Tools) Delegates(name string) ([]Delegate, error) {
	scope, err := t.engine.tools.OfSubject(t.engine.Snapshot(), name, policy.Grants{})
	if err != nil {
		return nil, err
	}
	below, err := scope.Below()
	var delegates []Delegate
	for _, child := range below {
		delegates = append(delegates, Delegate{Agent: child.Agent.Name, Ancestors: child.Ancestors(), Tools: describeTools(child.Describe())})
	}
	return delegates, err
}
