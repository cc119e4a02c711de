package mcpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file answers what a server asks of agt. Up to revision 2025-11-25 it asks
// with a request of its own. After that, it asks in its answer to agt's request.

const (
	// maxInputBytes bounds what a server asks at once.
	maxInputBytes    = 1 << 20
	maxInputRequests = 32

	// codeRejected is the protocol's error for a request that is refused. A server
	// that passed on "method not found" would seem not to know its own tool.
	codeRejected = -1
)

// capabilities are the same with and without a person to ask, since some servers
// choose their tools by them, and a lock must hold for every run.
func (d *dialer) capabilities() *mcp.ClientCapabilities {
	offered := &mcp.ClientCapabilities{}
	if !d.opts.WithoutElicitation {
		offered.Elicitation = &mcp.ElicitationCapabilities{
			Form: &mcp.FormElicitationCapabilities{},
			URL:  &mcp.URLElicitationCapabilities{},
		}
	}
	if len(d.server.Roots) > 0 {
		offered.RootsV2 = &mcp.RootCapabilities{}
	}
	return offered
}

// supply returns the input that a server asks for, or a *jsonrpc.Error.
func (d *dialer) supply(ctx context.Context, l *link, method string, params json.RawMessage) (mcp.InputResponse, error) {
	switch {
	case method == "elicitation/create":
		return d.elicit(ctx, l, params)
	case method == "roots/list" && len(d.server.Roots) > 0:
		return d.roots(), nil
	case method == "roots/list":
		return nil, &jsonrpc.Error{Code: codeRejected, Message: `agt offers no roots: list them under "roots" in mcp.json`}
	case method == "sampling/createMessage":
		d.warnf("it asked to use the model, and was refused: agt does not offer sampling")
		return nil, &jsonrpc.Error{Code: codeRejected, Message: "agt does not offer sampling: it lends no server its model"}
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: fmt.Sprintf("agt does not know %q", method)}
}

// roots returns the server's roots as file URIs. A relative one starts at the project's root.
func (d *dialer) roots() *mcp.ListRootsResult {
	result := &mcp.ListRootsResult{}
	for _, root := range d.server.Roots {
		path := strings.ReplaceAll(root, "${project}", d.opts.Root)
		if !filepath.IsAbs(path) {
			path = filepath.Join(d.opts.Root, path)
		}
		uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(path)), "/")}
		result.Roots = append(result.Roots, &mcp.Root{URI: uri.String(), Name: filepath.Base(path)})
	}
	return result
}

// answerRequests answers a server's own requests in the SDK's place, except for ping.
func (d *dialer) answerRequests(l *link) mcp.Middleware {
	screen := l.screen
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "ping" || strings.HasPrefix(method, "notifications/") {
				return next(ctx, method, req)
			}
			ctx, cancel := during(ctx, screen.underWay())
			defer cancel()
			response, err := d.supply(ctx, l, method, screen.paramsOf(req.GetID()))
			if err != nil {
				return nil, err
			}
			return response.(mcp.Result), nil
		}
	}
}

// during returns the context for answering a server's request. The protocol does not say which of
// agt's own requests that belongs to, so the context has the values of one of them. It ends when the
// last of them does, or at once if there is none.
func during(asked context.Context, requests []context.Context) (context.Context, context.CancelFunc) {
	if len(requests) == 0 {
		ctx, cancel := context.WithCancel(asked)
		cancel()
		return ctx, cancel
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(requests[0]))
	go func() {
		defer cancel()
		for _, request := range requests {
			select {
			case <-request.Done():
			case <-asked.Done(): // which it is, at the latest, once it is answered
			}
		}
	}()
	return ctx, cancel
}

// asksForInput recognises a result that is not final.
func asksForInput(result json.RawMessage) bool {
	var kind struct {
		ResultType string `json:"resultType"`
	}
	const wanted = "input_required"
	return bytes.Contains(result, []byte(wanted)) && json.Unmarshal(result, &kind) == nil && kind.ResultType == wanted
}

// gatherInput returns the next round of a request whose result asks for input.
func (d *dialer) gatherInput(ctx context.Context, l *link, result json.RawMessage) (round, error) {
	var asked struct {
		Requests map[string]struct {
			Method string          `json:"method"`
			Params json.RawMessage `json:"params"`
		} `json:"inputRequests"`
		State string `json:"requestState"`
	}
	if len(result) > maxInputBytes || json.Unmarshal(result, &asked) != nil || len(asked.Requests) > maxInputRequests {
		return round{}, &problem{text: fmt.Sprintf(
			"its request for input has the wrong shape, more than %d parts, or more than %d MiB",
			maxInputRequests, maxInputBytes>>20)}
	}
	next := round{state: asked.State, responses: mcp.InputResponseMap{}}
	for _, key := range slices.Sorted(maps.Keys(asked.Requests)) {
		part := asked.Requests[key]
		response, err := d.supply(ctx, l, part.Method, part.Params)
		if err != nil {
			return round{}, &problem{text: fmt.Sprintf("it needs an answer to %s, but %v", part.Method, err)}
		}
		next.responses[key] = response
	}
	return next, ctx.Err()
}
