package cli

import (
	"encoding/json"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type sandboxCmd struct {
	Run sandboxRunCmd `cmd:"" help:"Run a command as an agent's shell would, and exit as it did." example:"agt sandbox run --agent coder -- go test ./..."`
}

type sandboxRunCmd struct {
	Agent          string   `required:"" placeholder:"NAME" help:"The agent whose sandbox to use."`
	TimeoutSeconds int      `placeholder:"N" help:"Stop the command after this long; 120 unless given."`
	Command        []string `arg:"" help:"After --, a program and its arguments, or one line of shell in quotes."`
}

func (c sandboxRunCmd) Run(a *app, e *engine.Engine) error {
	result, err := e.Tools().Shell(a.ctx, c.Agent, shellLine(c.Command), c.TimeoutSeconds)
	if err != nil {
		return err
	}
	var ended struct {
		ExitCode int    `json:"exit_code"`
		Output   string `json:"output"`
	}
	if err := json.Unmarshal(result.JSON, &ended); err != nil {
		return err
	}
	err = a.print(result.JSON, func(p *render.Printer) {
		if ended.Output != "" {
			p.Indented("", ended.Output)
		}
	})
	if err == nil && ended.ExitCode != 0 {
		return exitStatus(max(ended.ExitCode, 1))
	}
	return err
}

// shellLine returns the line for the shell to run. A single word is already one. Several are a program
// and its arguments, and each is quoted.
func shellLine(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}
