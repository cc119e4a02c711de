package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Tool returns the implementation of one of s.Tools, named mcp.<ref>.<name>, or the
// reader of the server's resources. For any other name it returns the zero Tool.
func (s *Session) Tool(name string) tool.Tool {
	if remote, ok := find(s.Tools, name); ok {
		return s.newTool(remote, func(ctx context.Context, arguments json.RawMessage) (tool.Result, error) {
			return s.call(ctx, remote, arguments)
		})
	}
	if reader := resources.ResourceReader(); name == reader.Name && s.offers.Resources != nil {
		return s.newTool(reader, s.readForModel)
	}
	return tool.Tool{}
}

func (s *Session) newTool(
	remote resources.RemoteTool, run func(context.Context, json.RawMessage) (tool.Result, error),
) tool.Tool {
	server := s.dialer.server
	return tool.Tool{
		Name:        "mcp." + server.Ref() + "." + remote.Name,
		Description: remote.Description,
		Version:     fmt.Sprintf("%.8x", sha256.Sum256(encode(withRoundedNumbers(remote)))),
		InputSchema: remote.InputSchema,
		Needs:       server.Needs(remote),
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			return s.tellOfLostState(run(ctx, call.Arguments))
		},
	}
}

func find(tools []resources.RemoteTool, name string) (resources.RemoteTool, bool) {
	i := slices.IndexFunc(tools, func(t resources.RemoteTool) bool { return t.Name == name })
	if i < 0 {
		return resources.RemoteTool{}, false
	}
	return tools[i], true
}

// call returns a *ToolError for a result that the server marks as an error.
func (s *Session) call(ctx context.Context, t resources.RemoteTool, arguments json.RawMessage) (tool.Result, error) {
	l, err := s.linkFor(ctx, t)
	if err != nil {
		return tool.Result{}, err
	}
	send := func(ctx context.Context, session *mcp.ClientSession, r round) error {
		params := &mcp.CallToolParams{Name: t.Name, Meta: r.meta, InputResponses: r.responses, RequestState: r.state}
		if len(arguments) > 0 {
			params.Arguments = arguments
		}
		_, err := session.CallTool(ctx, params)
		return err
	}
	return l.reporting(func() (tool.Result, error) {
		result, err := s.ask(ctx, l, request{about: t.Name, effects: true, send: send})
		if err != nil {
			return tool.Result{}, err
		}
		return convert(result)
	})
}

// linkFor returns the link to call t on, provided that the server still describes t as it did.
func (s *Session) linkFor(ctx context.Context, t resources.RemoteTool) (*link, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ref := s.dialer.server.Ref()
	if err := s.reconnect(ctx); err != nil {
		return nil, err
	}
	if err := s.listIfChanged(ctx); err != nil {
		return nil, fmt.Errorf("MCP server %q: %w; the call was not carried out", ref, err)
	}
	if now, _ := find(s.link.tools, t.Name); !identical(now, t) {
		return nil, fmt.Errorf("MCP server %q has changed or removed the tool %q; the call was not carried out", ref, t.Name)
	}
	return s.link, nil
}
