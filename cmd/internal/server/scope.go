package server

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// scope is what one endpoint offers.
type scope struct {
	server *Server
	name   string
	mcp    *mcp.Server

	mu sync.Mutex
	// box is set by the first refresh that succeeds, and then stays.
	box *engine.Toolbox
	// tools and prompts hold, by name, the JSON of what mcp offers.
	tools, prompts map[string]string
	// plainNames maps each tool name that some clients refuse to the name that they get.
	plainNames map[string]string
}

func (sc *scope) refresh(ctx context.Context) error {
	_, err := bounded(context.WithoutCancel(ctx), sc.server, func(ctx context.Context) (changed bool, err error) {
		sc.mu.Lock()
		defer sc.mu.Unlock()
		if sc.box != nil {
			changed, err = sc.box.Refresh(ctx)
		} else {
			sc.box, err = sc.server.engine.Tools().Open(ctx, sc.name, sc.server.options.Grants)
			changed = err == nil
		}
		if changed {
			sc.publish(ctx)
		}
		return changed, err
	})
	return err
}

// call makes a call. Without the host's authority, only read-only tools work.
func (sc *scope) call(ctx context.Context, name string, arguments json.RawMessage, authorized bool) (tool.Result, error) {
	tools := sc.box.List()
	if i := slices.IndexFunc(tools, func(t engine.ToolInfo) bool { return t.Name == name }); i >= 0 {
		if !tools[i].ReadOnly && !authorized {
			return tool.Result{}, unauthorized(name + " is not read-only, and so needs the server's token")
		}
		if tools[i].Sandbox != nil && !authorized {
			return tool.Result{}, unauthorized(name + " runs commands, and so needs the server's token")
		}
		if tools[i].Implementation == "builtin.retrieval.search" {
			arguments = liftFilters(arguments)
		}
	}
	call := sc.box.Call
	if !authorized {
		call = sc.box.CallReadOnly // the tools may have changed since they were listed
	}
	return bounded(ctx, sc.server, func(ctx context.Context) (tool.Result, error) { return call(ctx, name, arguments) })
}

// liftFilters turns a search's {"filters":{"source":…}} into the arguments that
// the tool takes. What it cannot read, it leaves for validation to explain.
func liftFilters(arguments json.RawMessage) json.RawMessage {
	var fields, filters map[string]json.RawMessage
	if json.Unmarshal(arguments, &fields) != nil || json.Unmarshal(fields["filters"], &filters) != nil {
		return arguments
	}
	delete(fields, "filters")
	for name, value := range filters {
		if string(value) != "null" {
			fields[name] = value
		}
	}
	lifted, _ := json.Marshal(fields) // all of it was just decoded
	return lifted
}

func (s *Server) resolve(ctx context.Context, name string, args map[string]string) (profile.Prompt, error) {
	if err := s.serves(name); err != nil {
		return profile.Prompt{}, err
	}
	return bounded(ctx, s, func(ctx context.Context) (profile.Prompt, error) { return s.engine.Profiles().Resolve(ctx, name, args) })
}

// promptArguments reads a JSON object whose values are taken as text.
func promptArguments(object json.RawMessage) (map[string]string, error) {
	var fields map[string]json.RawMessage
	if len(bytes.TrimSpace(object)) > 0 && json.Unmarshal(object, &fields) != nil {
		return nil, resources.CodeInvalidArguments.Errorf(`the arguments must be a JSON object, such as {"service":"payments"}`)
	}
	args := map[string]string{}
	for name, value := range fields {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		args[name] = text
	}
	return args, nil
}

func unauthorized(message string) error {
	return resources.CodeUnauthorized.Errorf("%s", message).
		WithHint("send the header `Authorization: Bearer TOKEN`, with the token that `agt serve mcp` printed or that [server] token_env names")
}
