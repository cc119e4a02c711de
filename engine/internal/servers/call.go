package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// Call is the host's order to call a tool.
type Call struct {
	Snapshot  *layering.Snapshot
	Server    *resources.Server
	Tool      string
	Arguments Arguments
	Caller    toolset.Caller
}

// Answer is how a server answered a call.
type Answer struct {
	Result tool.Result
	// IsError says that the tool failed. Stderr then quotes the end of the server's stderr, if it wrote any.
	IsError bool
	Stderr  string
	// Took leaves out the server's start.
	Took time.Duration
}

// Call starts a server, calls one tool through the gate, and ends the server.
// It disregards the lock, which is there to protect models.
func (h Host) Call(ctx context.Context, call Call) (*Answer, error) {
	if err := call.Arguments.check(); err != nil {
		return nil, err
	}
	var background sync.WaitGroup
	defer background.Wait()
	// The journal opens while the server starts. The call reports a failure.
	background.Go(func() { _, _ = call.Caller.Journal(ctx) })
	h.MCP.OnlyTool = call.Tool
	session, err := h.connect(ctx, call.Server)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	defer h.rememberTools(call.Server, session.Tools)
	if err := checkOffered(session, call.Server, call.Tool); err != nil {
		return nil, err
	}
	impl := session.Tool(call.Tool)
	parameters := ParametersOf(impl.InputSchema)
	arguments, err := call.Arguments.typed(parameters)
	if err != nil {
		return nil, err
	}
	h.warnOfUnknown(call.Tool, call.Arguments, parameters)

	answer := &Answer{}
	run := impl.Run
	impl.Run = func(ctx context.Context, c tool.Call) (tool.Result, error) {
		began := time.Now()
		result, err := run(ctx, c)
		answer.Took = time.Since(began)
		if _, answer.IsError = errors.AsType[*mcpclient.ToolError](err); answer.IsError {
			answer.Stderr = session.Stderr()
		}
		background.Go(session.Close) // while the result is journalled
		return result, err
	}
	served, err := h.Tools.Order(call.Snapshot, call.Server, impl, call.Caller)
	if err != nil {
		return nil, err
	}
	answer.Result, err = served.Call(ctx, impl.Name, arguments, false)
	if answer.IsError && resources.CodeOf(err) == resources.CodeFailed {
		answer.Result.Text = err.Error()
		err = nil
	}
	if known, ok := errors.AsType[*resources.Error](err); ok && resources.CodeOf(err) == resources.CodeInvalidArguments {
		known.Hint = cmp.Or(known.Hint, call.Tool+" takes "+signature(parameters))
	}
	return answer, cmp.Or(err, served.Close())
}

func (h Host) connect(ctx context.Context, server *resources.Server) (*mcpclient.Session, error) {
	session, err := mcpclient.Connect(ctx, server, h.MCP)
	if err != nil {
		return nil, err
	}
	for _, warning := range session.Warnings {
		h.MCP.Warn(warning)
	}
	return session, nil
}

// checkOffered says why a tool cannot be called, if it cannot.
func checkOffered(session *mcpclient.Session, server *resources.Server, name string) error {
	if !server.Offers(name) {
		return resources.CodeDenied.Errorf("allow_tools or deny_tools in %s hides the tool %q", server.Origin.File, name)
	}
	for _, withheld := range session.Withheld {
		if withheld.Name == name {
			return resources.CodeInvalid.Errorf("the tool %q is withheld: %s", name, withheld.Reason)
		}
	}
	var names []string
	for _, t := range session.Tools {
		names = append(names, t.Name)
	}
	if !slices.Contains(names, name) {
		return notOffered("tool", server, name, names)
	}
	return nil
}

func notOffered(noun string, server *resources.Server, name string, known []string) error {
	ref := server.Ref()
	return problem.NotFound(noun+" of MCP server "+ref+" named", name, known, "`agt mcp probe "+ref+"` lists its "+noun+"s")
}

// warnOfUnknown catches a misspelt optional argument, which most servers drop in silence.
func (h Host) warnOfUnknown(name string, arguments Arguments, parameters []Parameter) {
	for _, key := range arguments.unknown(parameters) {
		warning := fmt.Sprintf("%s declares no argument %q; %s", name, key, resources.Suggest(key, namesOf(parameters)))
		h.MCP.Warn(strings.TrimSuffix(warning, "; "))
	}
}

// signature lists parameters as they are typed.
func signature(parameters []Parameter) string {
	var pairs []string
	for _, p := range parameters {
		choices := p.Values
		if len(choices) == 0 || len(choices) > 8 {
			choices = strings.Fields(strings.ToUpper(strings.Join(p.Types, " ")))
		}
		pairs = append(pairs, p.Name+"="+cmp.Or(strings.Join(choices, "|"), "VALUE"))
	}
	return cmp.Or(strings.Join(pairs, " "), "no arguments")
}
