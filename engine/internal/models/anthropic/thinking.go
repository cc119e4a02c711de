package anthropic

import "github.com/agt/agt/engine/internal/models/wire"

// minBudget is the least that the API takes as budget_tokens.
const minBudget = 1024

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

// setThinking asks for a reasoning effort. The API has two ways to turn thinking on
// ("adaptive" and "enabled") and two to turn it off ("disabled" and "between_tools").
// A model accepts at most one of each pair. If other is set, the second is used.
func (r *request) setThinking(effort string, other bool) {
	if effort == "minimal" {
		effort = "low"
	}
	r.OutputConfig.Effort = ""
	switch {
	case effort == "":
	case effort == "none" && other:
		r.Thinking = thinking{Type: "between_tools"}
	case effort == "none":
		r.Thinking = thinking{Type: "disabled"}
	case other:
		r.Thinking = thinking{Type: "enabled", Budget: budget(effort, r.MaxTokens)}
	default:
		r.Thinking = thinking{Type: "adaptive"}
		r.OutputConfig.Effort = effort
	}
}

// budget returns the tokens to allow for thinking. Where it can, it leaves half of maxTokens for the answer.
func budget(effort string, maxTokens int) int {
	tokens := 16 * minBudget
	switch effort {
	case "low":
		tokens = 2 * minBudget
	case "medium":
		tokens = 8 * minBudget
	}
	return max(minBudget, min(tokens, maxTokens/2))
}

// thinkingRefused says whether the model refused the way in which thinking was
// asked for, and not just the level.
func (r *request) thinkingRefused(report wire.Report) bool {
	switch r.Thinking.Type {
	case "disabled":
		return report.Mentions("thinking") && report.Mentions("disabled")
	case "adaptive":
		return report.Mentions("adaptive", "support the effort parameter") || report.RefusesField("output_config:")
	}
	return false
}
