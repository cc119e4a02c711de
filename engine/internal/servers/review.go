package servers

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/loop"
	"github.com/agt/agt/engine/internal/models/wire"
	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// What well-known clients and APIs take.
const (
	maxToolsInRequest = 128 // OpenAI, VS Code
	maxNamesTogether  = 60  // Cursor, for a server's name and a tool's
)

// Tokens estimates what offering one of a server's tools adds to each request to a model.
func Tokens(ref string, t resources.RemoteTool) int {
	return loop.ToolTokens(model.Tool{Name: toolName(ref, t.Name), Description: t.Description, InputSchema: t.InputSchema})
}

func toolName(ref, name string) string { return "mcp." + ref + "." + name }

// review returns what a server's author would want to mend in its tools.
func review(server *resources.Server, tools []resources.RemoteTool) (warnings []string) {
	if len(tools) > maxToolsInRequest {
		const format = "it has more than the %d tools that OpenAI and VS Code take at once"
		warnings = append(warnings, fmt.Sprintf(format, maxToolsInRequest))
	}
	for _, t := range tools {
		for _, finding := range reviewTool(server, t) {
			warnings = append(warnings, fmt.Sprintf("tool %q: %s", t.Name, finding))
		}
	}
	return warnings
}

func reviewTool(server *resources.Server, t resources.RemoteTool) []string {
	findings := wire.Objections(t.Name, t.InputSchema)
	if length := utf8.RuneCountInString(server.Name + t.Name); length > maxNamesTogether {
		const format = "with the server's, its name has %d characters, and Cursor takes %d"
		findings = append(findings, fmt.Sprintf(format, length, maxNamesTogether))
	}
	if strings.TrimSpace(t.Description) == "" {
		findings = append(findings, "it has no description, so a model cannot tell when to call it")
	}
	var undescribed []string
	for _, p := range ParametersOf(t.InputSchema) {
		if p.Description == "" {
			undescribed = append(undescribed, p.Name)
		}
	}
	if len(undescribed) > 0 {
		findings = append(findings, "no description for "+strings.Join(undescribed, ", "))
	}
	return findings
}
