package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
)

// defaultWindow is enough for tools and a few files, and fits beside a small
// model in a laptop's memory. Ollama's own default there is 4,096.
const defaultWindow = 32768

// facts are what the server says of a model. What it does not say is zero.
type facts struct {
	// trained is the longest window that the model has. Ollama lowers num_ctx to it.
	trained int
	// configured is the num_ctx of the model's Modelfile.
	configured int
	// blind says that the model takes no images, which Ollama would drop silently.
	blind bool
}

// window returns the num_ctx to ask for.
func (f facts) window(s model.Settings) int {
	window := cmp.Or(s.ContextWindow, f.configured, defaultWindow)
	return min(window, cmp.Or(f.trained, window))
}

// facts asks the server about the model, and remembers the answer. A refusal is not
// an error here, since a proxy may offer only /api/chat. Nor is an unknown model,
// which the chat request reports better.
func (c *client) facts(ctx context.Context) (facts, error) {
	if known := c.known.Load(); known != nil {
		return *known, nil
	}
	if err := c.checkVersion(ctx); err != nil {
		return facts{}, err
	}
	known, err := c.show(ctx, c.settings.Model)
	if errors.Is(err, model.ErrUnknownModel) {
		return facts{}, nil
	}
	if _, rejected := wire.Rejection(err); err != nil && !rejected {
		return facts{}, err
	}
	c.known.Store(&known)
	return known, nil
}

// checkVersion refuses a server that is too old to know the truncate field.
func (c *client) checkVersion(ctx context.Context) error {
	var answer struct {
		Version string `json:"version"`
	}
	err := c.Fetch(ctx, "api/version", nil, &answer)
	if _, rejected := wire.Rejection(err); err != nil && !rejected {
		return err
	}
	var version [3]int
	_, _ = fmt.Sscanf(answer.Version, "%d.%d.%d", &version[0], &version[1], &version[2])
	if version == [3]int{} || slices.Compare(version[:], []int{0, 12, 6}) >= 0 { // a build from source is 0.0.0
		return nil
	}
	return wire.Invalid(
		fmt.Sprintf("Ollama %d.%d.%d at %s cuts long prompts without saying so", version[0], version[1], version[2], c.BaseURL),
		`upgrade it to 0.12.6 or later, or accept that with api = "chat" in the model's table in config.toml`)
}

func (c *client) show(ctx context.Context, name string) (facts, error) {
	question := struct {
		Model string `json:"model"`
	}{name}
	var answer struct {
		Parameters   string                     `json:"parameters"`
		Capabilities []string                   `json:"capabilities"`
		Info         map[string]json.RawMessage `json:"model_info"`
	}
	if err := c.Fetch(ctx, "api/show", question, &answer); err != nil {
		return facts{}, err
	}
	known := facts{blind: len(answer.Capabilities) > 0 && !slices.Contains(answer.Capabilities, "vision")}
	architecture := strings.Trim(string(answer.Info["general.architecture"]), `"`)
	known.trained, _ = strconv.Atoi(string(answer.Info[architecture+".context_length"]))
	for line := range strings.Lines(answer.Parameters) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "num_ctx" {
			known.configured, _ = strconv.Atoi(words[1])
		}
	}
	return known, nil
}
