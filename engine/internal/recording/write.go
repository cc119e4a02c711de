package recording

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/agt/agt/engine/model"
)

// format is the newest version of the file format.
const format = 1

// line is one line of the file. Exactly one of its parts is set, apart from the
// header's three. A text is written one line at a time, below the line that it
// belongs to, so that a diff shows only the lines that changed.
type line struct {
	Format int    `json:"format,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Model  string `json:"model,omitempty"`

	System *struct{} `json:"system,omitempty"`
	Tool   *Tool     `json:"tool,omitempty"`
	Input  *struct{} `json:"input,omitempty"`
	Turn   *Turn     `json:"turn,omitempty"`
	Call   *Call     `json:"call,omitempty"`
	End    *end      `json:"end,omitempty"`
	Text   *string   `json:"text,omitempty"`
}

type end struct {
	Status string          `json:"status"`
	Reason string          `json:"reason,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// Marshal returns the file's text, which is JSON Lines.
func (r *Recording) Marshal() ([]byte, error) {
	var lines []line
	add := func(head line, text string) {
		lines = append(lines, head)
		if text == "" {
			return
		}
		for part := range strings.SplitSeq(text, "\n") {
			lines = append(lines, line{Text: &part})
		}
	}
	add(line{Format: format, Agent: r.Agent, Model: r.Model}, "")
	add(line{System: &struct{}{}}, r.System)
	for _, t := range r.Tools {
		add(line{Tool: &t}, t.Description)
	}
	add(line{Input: &struct{}{}}, r.Input)
	for _, turn := range r.Turns {
		// What a provider's cache held differs at each renewal, and says nothing of the agent.
		turn.Usage = model.Usage{InputTokens: turn.InputTokens, OutputTokens: turn.OutputTokens, CostUSD: turn.CostUSD}
		add(line{Turn: &turn}, turn.Text)
		for _, call := range turn.Calls {
			add(line{Call: &call}, call.Result)
		}
	}
	add(line{End: &end{Status: r.Status, Reason: r.Reason, Result: r.Result}}, "")

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, l := range lines {
		if l.Text != nil {
			out.WriteString("  ")
		}
		if err := encoder.Encode(l); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}
