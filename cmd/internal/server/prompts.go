package server

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

type agentList struct {
	Agents []engine.ProfileInfo `json:"agents"`
}

func describePrompt(p engine.ProfileInfo) *mcp.Prompt {
	// Some clients drop a prompt that has no description.
	prompt := &mcp.Prompt{Name: p.Name, Description: cmp.Or(p.Description, "Act as "+p.Name)}
	for _, argument := range p.Arguments {
		prompt.Arguments = append(prompt.Arguments, &mcp.PromptArgument{Name: argument.Name, Description: argument.Description, Required: argument.Required})
	}
	return prompt
}

// getPrompt gives the system prompt as the first user message: MCP has no system role.
func (s *Server) getPrompt(ctx context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	prompt, err := s.resolve(ctx, request.Params.Name, request.Params.Arguments)
	if err != nil {
		return nil, s.protocolError(err)
	}
	messages := []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: prompt.System}}}
	for _, message := range prompt.Messages {
		messages = append(messages, &mcp.PromptMessage{Role: mcp.Role(message.Role), Content: &mcp.TextContent{Text: message.Content}})
	}
	return &mcp.GetPromptResult{Messages: messages}, nil
}

func agentListTool() *mcp.Tool {
	return describeTool(engine.ToolInfo{
		Name: "agent_list", ReadOnly: true, InputSchema: json.RawMessage(`{"properties":{}}`),
		Description: "List this project's agents and profiles: roles that you can take up with agent_prompt.",
	})
}

func (s *Server) agentList(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return s.toolResult(tool.JSON(agentList{s.Profiles(ctx)}))
}

func agentPromptTool() *mcp.Tool {
	return describeTool(engine.ToolInfo{
		Name: "agent_prompt", ReadOnly: true,
		Description: "Get the instructions of one of this project's agents or profiles, and the tools it is meant to use. Use it when asked to act as one.",
		InputSchema: json.RawMessage(`{"required":["name"],"properties":{"name":{"type":"string","description":"As agent_list gives it"},
"arguments":{"type":"object","additionalProperties":{"type":"string"},"description":"Values for the arguments that agent_list shows"}}}`),
	})
}

func (s *Server) agentPrompt(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var in struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if json.Unmarshal(request.Params.Arguments, &in) != nil || in.Name == "" {
		return s.toolResult(tool.Result{}, resources.CodeInvalidArguments.Errorf("name must be that of an agent or profile; agent_list gives them"))
	}
	args, err := promptArguments(in.Arguments)
	if err != nil {
		return s.toolResult(tool.Result{}, err)
	}
	prompt, err := s.resolve(ctx, in.Name, args)
	if err != nil {
		return s.toolResult(tool.Result{}, err)
	}
	return s.toolResult(tool.JSON(prompt))
}
