package cli

import (
	"encoding/base64"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

type mcpCallCmd struct {
	serverArg
	Tool  string   `arg:"" predictor:"server-tool" help:"The tool, as the server names it."`
	Pairs []string `arg:"" optional:"" name:"key=value" predictor:"tool-argument" help:"An argument, typed by the tool's schema. Repeat a key for an array."`
	Args  string   `placeholder:"JSON" help:"The arguments, as a JSON object; - for stdin."`
	traceFlag
}

func (c mcpCallCmd) Run(a *app, e *engine.Engine) error {
	object, err := a.readArguments(c.Args)
	if err != nil {
		return err
	}
	arguments := engine.ServerArguments{JSON: object, Pairs: c.Pairs}
	answer, err := c.servers(a, e).Call(a.ctx, c.ref(), c.Tool, arguments)
	if err != nil {
		return err
	}
	result := struct {
		Result       any           `json:"result"`
		IsError      bool          `json:"is_error"`
		Milliseconds int64         `json:"milliseconds"`
		Media        []model.Media `json:"media,omitempty"`
	}{resultValue(answer.Result), answer.IsError, answer.Took.Milliseconds(), answer.Result.Media}
	err = a.print(result, func(p *render.Printer) { printToolResult(p, answer.Result) })
	if err != nil || !answer.IsError {
		return err
	}
	if c.Trace {
		answer.Stderr = "" // The trace has already shown it.
	}
	a.err.Line("%s the tool %s failed%s", a.err.Red("error:"), c.Tool, answer.Stderr)
	return exitFailure
}

type mcpReadCmd struct {
	serverArg
	URI string `arg:"" predictor:"server-resource" help:"The resource's URI."`
	traceFlag
}

func (c mcpReadCmd) Run(a *app, e *engine.Engine) error {
	contents, err := c.servers(a, e).Read(a.ctx, c.ref(), c.URI)
	if err != nil {
		return err
	}
	result := map[string][]engine.ResourceContents{"contents": append([]engine.ResourceContents{}, contents...)}
	return a.print(result, func(p *render.Printer) {
		for _, part := range contents {
			if len(contents) > 1 {
				p.Line("%s", p.Bold(part.URI))
			}
			if part.Blob == "" {
				p.Indented("", part.Text)
			} else {
				unpadded := strings.TrimRight(part.Blob, "=")
				printAttachment(p, part.MIMEType, base64.RawStdEncoding.DecodedLen(len(unpadded)))
			}
		}
	})
}

type mcpPromptCmd struct {
	serverArg
	Name  string   `arg:"" predictor:"server-prompt" help:"The prompt."`
	Pairs []string `arg:"" optional:"" name:"key=value" predictor:"prompt-argument" help:"An argument."`
	traceFlag
}

func (c mcpPromptCmd) Run(a *app, e *engine.Engine) error {
	prompt, err := c.servers(a, e).Prompt(a.ctx, c.ref(), c.Name, c.Pairs)
	if err != nil {
		return err
	}
	return a.print(prompt, func(p *render.Printer) {
		for _, message := range prompt.Messages {
			p.Line("%s", p.Bold(message.Role+":"))
			p.Indented("  ", message.Text())
		}
	})
}
