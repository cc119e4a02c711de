package manage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// resourceTools are the built-in tools by which an agent manages resources.
// They see the files as they are now, not as the run pinned them.
type resourceTools struct {
	*Editor
	probeServer Prober
}

// Prober starts or contacts a server, and lists its tools.
type Prober func(context.Context, *resources.Server) (tool.Result, error)

// resourceArgs holds the arguments of all of them.
type resourceArgs struct {
	Kind             resources.Kind  `json:"kind"`
	Reference        string          `json:"reference"`
	Agent            string          `json:"agent"`
	Data             json.RawMessage `json:"data"`
	Add              Lists           `json:"add"`
	Remove           Lists           `json:"remove"`
	ExpectedRevision string          `json:"expected_revision"`
}

func (a resourceArgs) target() Target {
	return Target{Kind: a.Kind, Name: a.Reference, Revision: a.ExpectedRevision}
}

const (
	kindProperty      = `"kind":{"type":"string","enum":["mcp","agent","tool"],"description":"An MCP server, an agent, or a tool binding."}`
	referenceProperty = `"reference":{"type":"string","description":"The resource's name; category/name for a server outside the default category."}`
	revisionProperty  = `"expected_revision":{"type":"string","description":"The revision that resource_read gave. The call is refused if the file has changed since."}`
	namesSchema       = `{"type":"array","items":{"type":"string"}}`
	listProperties    = `"type":"object","additionalProperties":false,"properties":{"tools":` + namesSchema + `,"mcps":` + namesSchema + `,"allow":` + namesSchema + `,"require_approval":` + namesSchema + `}`
	writeProperties   = `"data":{"type":"object","description":"For mcp, the whole file: {\"mcpServers\":{NAME:{command,args,cwd,env} or {url,bearer_token_env_var}}}; write secrets as ${VARIABLE}. ` +
		`For agent: any of description, model, tools, mcps, prompt, execution{max_turns,timeout_seconds}, permissions{allow,require_approval}. ` +
		`For tool: any of implementation, description, config, fixed, restrictions{sources,paths,max_output_bytes}. For those two, keys left out stay, and null removes one."},` +
		`"add":{"description":"Items to add to an agent's lists.",` + listProperties + `},"remove":{"description":"Items to remove from an agent's lists.",` + listProperties + `}`
)

func objectSchema(required string, properties ...string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","additionalProperties":false,"required":[%s],"properties":{%s}}`, required, strings.Join(properties, ","))
}

// withArgs decodes a call's arguments, and words errors for a model: with the
// hints of diagnostics, and without those that name a command's flags.
func withArgs[T any](f func(context.Context, tool.Call, resourceArgs) (T, error)) func(context.Context, tool.Call) (T, error) {
	return func(ctx context.Context, call tool.Call) (result T, err error) {
		var args resourceArgs
		if err := json.Unmarshal(call.Arguments, &args); err != nil {
			return result, err
		}
		result, err = f(ctx, call, args)
		if problems, ok := errors.AsType[resources.Diagnostics](err); ok {
			var lines []string
			for _, d := range problems {
				lines = append(lines, strings.TrimSuffix(d.String()+"; "+d.Hint, "; "))
			}
			err = resources.CodeInvalid.Errorf("%s", strings.Join(lines, "\n"))
		} else if known, ok := errors.AsType[*resources.Error](err); ok && strings.Contains(known.Hint, " --") {
			err = &resources.Error{Code: known.Code, Message: known.Message}
		}
		return result, err
	}
}

// Tools returns the built-in tools by which an agent manages resources. It does no I/O.
func (e *Editor) Tools(probe Prober) []tool.Tool {
	t := resourceTools{e, probe}
	reads := []resources.Capability{resources.ReadOnly}
	manages := []resources.Capability{resources.ResourceManagement}
	one := objectSchema(`"kind","reference"`, kindProperty, referenceProperty)
	tools := []tool.Tool{{
		Name: "resource_list", Description: "List the MCP servers, agents and tool bindings, and whether each is valid.",
		Needs: reads, InputSchema: objectSchema("", kindProperty), Run: withArgs(t.list),
	}, {
		Name: "resource_read", Description: "Read a resource's file, with its revision and its problems.",
		Needs: reads, InputSchema: one, Run: withArgs(t.read),
	}, {
		Name: "resource_test", Description: "Validate a resource. Starts and contacts nothing.",
		Needs: reads, InputSchema: one, Run: withArgs(t.test),
	}, {
		Name: "agent_mcp_list", Description: "List the MCP servers attached to an agent.",
		Needs: reads, InputSchema: objectSchema("", `"agent":{"type":"string","description":"The agent's name; yourself if left out."}`), Run: withArgs(t.attached),
	}, {
		Name: "resource_write",
		Description: "Create or change a resource of this project. To attach a server to an agent, give kind agent and add.mcps; " +
			"with no reference, that agent is you, and the new tools arrive in your next turn.",
		Needs: manages, InputSchema: objectSchema(`"kind"`, kindProperty, referenceProperty, writeProperties, revisionProperty),
		Preview: withArgs(t.preview(writeRequest)), Run: withArgs(t.carryOut(writeRequest)),
	}, {
		Name: "resource_delete", Description: "Move a resource of this project to the trash. Refused while something refers to it.",
		Needs: manages, InputSchema: objectSchema(`"kind","reference"`, kindProperty, referenceProperty, revisionProperty),
		Preview: withArgs(t.preview(deleteRequest)), Run: withArgs(t.carryOut(deleteRequest)),
	}, {
		Name: "mcp_probe", Description: "Start or connect to a registered MCP server, list its tools, and disconnect. Calls none of them.",
		Needs: manages, InputSchema: objectSchema(`"reference"`, referenceProperty),
		Preview: withArgs(t.previewProbe), Run: withArgs(t.probe),
	}}
	for i := range tools {
		tools[i].Version = "1"
	}
	return tools
}

func (t resourceTools) load() *layering.Snapshot { return t.loader.Load() }

func (t resourceTools) list(_ context.Context, _ tool.Call, args resourceArgs) (tool.Result, error) {
	type listed struct {
		Kind        resources.Kind  `json:"kind"`
		Reference   string          `json:"reference"`
		Description string          `json:"description,omitempty"`
		Layer       resources.Layer `json:"layer"`
		Valid       bool            `json:"valid"`
	}
	snapshot := t.load()
	all := []listed{}
	for _, entry := range snapshot.Entries {
		managed := slices.Contains([]resources.Kind{resources.KindMCP, resources.KindAgent, resources.KindTool}, entry.Kind)
		if managed && cmp.Or(args.Kind, entry.Kind) == entry.Kind {
			all = append(all, listed{entry.Kind, entry.Name, resources.Mask(descriptionOf(snapshot, entry)), entry.Layer, entry.Valid})
		}
	}
	return tool.JSON(map[string][]listed{"resources": all})
}

func descriptionOf(snapshot *layering.Snapshot, entry layering.Entry) string {
	switch {
	case !entry.Valid:
		return ""
	case entry.Kind == resources.KindAgent:
		return snapshot.Agents[entry.Name].Description
	case entry.Kind == resources.KindMCP:
		return snapshot.Servers[entry.Name].Description
	}
	t, _ := snapshot.Tool(entry.Name)
	return t.Description
}

func (t resourceTools) read(_ context.Context, _ tool.Call, args resourceArgs) (tool.Result, error) {
	text, err := t.Read(args.target())
	if err == nil {
		err = inReach(t.load(), text.TextFile)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return tool.JSON(text)
}

func (t resourceTools) test(_ context.Context, _ tool.Call, args resourceArgs) (tool.Result, error) {
	snapshot := t.load()
	entry, err := snapshot.Find(args.Kind, args.Reference)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.JSON(struct {
		OK          bool                  `json:"ok"`
		Diagnostics resources.Diagnostics `json:"diagnostics"`
	}{entry.Valid, append(resources.Diagnostics{}, snapshot.Problems(entry.ID)...)})
}

func (t resourceTools) attached(_ context.Context, call tool.Call, args resourceArgs) (tool.Result, error) {
	type listed struct {
		Reference   string `json:"reference"`
		Description string `json:"description,omitempty"`
		Transport   string `json:"transport"`
		Disabled    bool   `json:"disabled"`
	}
	snapshot := t.load()
	servers := []listed{}
	entry, err := problem.FindValid(snapshot, resources.KindAgent, cmp.Or(args.Agent, call.Agent))
	if err != nil {
		return tool.Result{}, err
	}
	for _, ref := range snapshot.Agents[entry.Name].MCPs {
		s, _ := snapshot.Server(ref)
		servers = append(servers, listed{s.Ref(), resources.Mask(s.Description), s.Transport, s.Disabled})
	}
	return tool.JSON(map[string][]listed{"servers": servers})
}

// probeTarget needs trust, unlike the command: only the host's own order
// starts a server that it has not trusted.
func (t resourceTools) probeTarget(ref string) (*resources.Server, error) {
	snapshot := t.load()
	entry, err := problem.FindValid(snapshot, resources.KindMCP, ref)
	if err != nil {
		return nil, err
	}
	server := snapshot.Servers[entry.Name]
	if server.Disabled {
		return nil, resources.CodeDenied.Errorf("MCP server %s is disabled", entry.Name)
	}
	return server, t.Trust.Check(trust.Server(snapshot, server))
}

func (t resourceTools) previewProbe(_ context.Context, _ tool.Call, args resourceArgs) (tool.Preview, error) {
	server, err := t.probeTarget(args.Reference)
	if err != nil {
		return tool.Preview{}, err
	}
	return tool.Preview{Notes: []string{fmt.Sprintf("Lists the tools of %s: %s", server.Ref(), server.Masked().Target())}}, nil
}

func (t resourceTools) probe(ctx context.Context, _ tool.Call, args resourceArgs) (tool.Result, error) {
	server, err := t.probeTarget(args.Reference)
	if err != nil {
		return tool.Result{}, err
	}
	return t.probeServer(ctx, server)
}
