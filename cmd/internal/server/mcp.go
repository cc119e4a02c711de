package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

func newScope(s *Server, name string) *scope {
	options := &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}, Prompts: &mcp.PromptCapabilities{ListChanged: true}},
	}
	if name == "" {
		options.Instructions = "Search and read this project's documents with search and get. " +
			"When asked to act as one of the project's agents, get its instructions from agent_prompt; agent_list names them."
	}
	sc := &scope{server: s, name: name, mcp: mcp.NewServer(&mcp.Implementation{Name: "agt", Version: s.options.Version}, options)}
	sc.mcp.AddReceivingMiddleware(sc.intercept)
	return sc
}

// intercept keeps a long session's tools current, gives each client the tool
// names that it accepts, and lets no subscription hold up a shutdown.
func (sc *scope) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "tools/") {
			if err := sc.refresh(ctx); err != nil {
				return nil, sc.server.protocolError(err)
			}
		}
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			call.Params.Name = sc.ownName(call.Params.Name)
		}
		if list, ok := request.(*mcp.ListToolsRequest); ok && (sc.server.options.PlainNames || refusesDots(list)) {
			result, err := next(ctx, method, request)
			return sc.withPlainNames(result), err
		}
		if method == "subscriptions/listen" {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(sc.server.draining, cancel)()
		}
		return next(ctx, method, request)
	}
}

// publish makes the MCP server offer the scope's tools and prompts. It touches
// only those that changed, since each change is announced to the clients.
func (sc *scope) publish(ctx context.Context) {
	tools, prompts := map[string]string{}, map[string]string{}
	offer := func(t *mcp.Tool, handler mcp.ToolHandler) {
		if _, taken := tools[t.Name]; taken {
			return
		}
		if tools[t.Name] = fingerprint(t); tools[t.Name] != sc.tools[t.Name] {
			sc.addTool(t, handler)
		}
	}
	listed := sc.box.List()
	sc.plainNames = portableNames(listed)
	for _, t := range listed {
		offer(describeTool(t), sc.caller(t.Name))
	}
	if sc.name == "" {
		offer(agentListTool(), sc.server.agentList)
		offer(agentPromptTool(), sc.server.agentPrompt)
	}
	for _, p := range sc.server.profiles(ctx, sc.name) {
		if prompts[p.Name] = fingerprint(p); prompts[p.Name] != sc.prompts[p.Name] {
			sc.mcp.AddPrompt(describePrompt(p), sc.server.getPrompt)
		}
	}
	sc.mcp.RemoveTools(dropped(sc.tools, tools)...)
	sc.mcp.RemovePrompts(dropped(sc.prompts, prompts)...)
	sc.tools, sc.prompts = tools, prompts
}

func fingerprint(definition any) string {
	data, _ := json.Marshal(definition) // definitions hold only JSON
	return string(data)
}

func dropped(before, after map[string]string) (names []string) {
	for name := range before {
		if _, kept := after[name]; !kept {
			names = append(names, name)
		}
	}
	return names
}

// addTool survives a schema that the SDK refuses, which it does by a panic.
func (sc *scope) addTool(t *mcp.Tool, handler mcp.ToolHandler) {
	defer func() {
		if problem := recover(); problem != nil {
			sc.mcp.RemoveTools(t.Name)
			sc.server.options.Warn(fmt.Sprintf("tool %s is not offered over MCP: %v", t.Name, problem))
		}
	}()
	sc.mcp.AddTool(t, handler)
}

func describeTool(t engine.ToolInfo) *mcp.Tool {
	return &mcp.Tool{
		Name:        t.Name,
		Description: t.Description,
		InputSchema: portableSchema(t.InputSchema),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly},
	}
}

// caller returns the handler of the tool that agt knows by name.
func (sc *scope) caller(name string) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		// A request with no header came over stdio, where the client is the host.
		authorized := request.Extra == nil || request.Extra.Header == nil || sc.server.hasToken(request.Extra.Header)
		return sc.server.toolResult(sc.call(ctx, name, request.Params.Arguments, authorized))
	}
}

// toolResult gives a failure as a result too, for the model to read.
func (s *Server) toolResult(result tool.Result, err error) (*mcp.CallToolResult, error) {
	if err != nil {
		failure := s.describe(err)
		text := strings.TrimSpace(failure.Code + ": " + failure.Message + "\n" + failure.Hint)
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	}
	converted := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: cmp.Or(result.Text, string(result.JSON))}}}
	if bytes.HasPrefix(result.JSON, []byte("{")) {
		converted.StructuredContent = result.JSON
	}
	for i, media := range result.Media {
		var content mcp.Content
		switch kind, _, _ := strings.Cut(media.MIMEType, "/"); kind {
		case "image":
			content = &mcp.ImageContent{MIMEType: media.MIMEType, Data: media.Data}
		case "audio":
			content = &mcp.AudioContent{MIMEType: media.MIMEType, Data: media.Data}
		default:
			content = &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: fmt.Sprintf("agt:media/%d", i), MIMEType: media.MIMEType, Blob: media.Data}}
		}
		converted.Content = append(converted.Content, content)
	}
	return converted, nil
}

func (s *Server) protocolError(err error) error {
	failure := s.describe(err)
	converted := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: strings.TrimSpace(failure.Message + "\n" + failure.Hint)}
	if code := resources.CodeOf(failure); code == resources.CodeInvalidArguments || code == resources.CodeNotFound {
		converted.Code = jsonrpc.CodeInvalidParams
	}
	return converted
}
