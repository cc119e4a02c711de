package run

import (
	"cmp"
	"slices"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/mcpclient"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/resources"
)

// These lists say which keys of a resource a run depends on. Budgets, timeouts
// and descriptions are not among them, so a person can raise a limit and resume.
//
// The digests are stored. A field may be added, since an unset field does not
// count. To remove or redefine one, raise pinFormat and teach
// [recogniseRelease] the list as it was.
const pinFormat = 2

func agentFields(a *resources.Agent) digest.Fields {
	return digest.Fields{
		"model":            a.Model,
		"harness":          a.Harness,
		"tools":            a.Tools,
		"mcps":             a.MCPs,
		"memory":           memoryScope(a),
		"skills":           a.Skills,
		"allow":            slices.Sorted(slices.Values(a.Permissions.Allow)),
		"require_approval": slices.Sorted(slices.Values(a.Permissions.RequireApproval)),
		"system":           a.Prompt.System,
		"files":            a.Prompt.FileNames(),
		"environment":      a.Prompt.Environment,
		"output":           a.Output.Schema,
		"sandbox":          a.Sandbox,
		"delegation":       a.Delegates(),
	}
}

// memoryScope is "" for an agent with no memory. The retention is like a budget, and is not pinned.
func memoryScope(a *resources.Agent) string {
	if memory := a.Remembers(); memory != nil {
		return memory.Scope
	}
	return ""
}

// modelFields also leaves out the price, the fallback, the headers and the key
// command, because mending one of those is how a stopped run gets to go on.
func modelFields(m *resources.Model) digest.Fields {
	return digest.Fields{
		"provider":         m.Provider,
		"model":            m.Model,
		"base_url":         m.BaseURL,
		"api":              m.API,
		"api_key_env":      m.APIKeyEnv,
		"temperature":      m.Temperature,
		"reasoning_effort": m.ReasoningEffort,
		"extra_body":       m.ExtraBody,
	}
}

func serverFields(s *resources.Server) digest.Fields {
	return digest.Fields{
		"transport":            s.Transport,
		"command":              s.Command,
		"args":                 s.Args,
		"cwd":                  s.Cwd,
		"env":                  s.Env,
		"url":                  s.URL,
		"bearer_token_env_var": s.BearerTokenEnvVar,
		"http_headers":         s.HTTPHeaders,
		"env_http_headers":     s.EnvHTTPHeaders,
		"oauth":                s.OAuth,
		"roots":                s.Roots,
		"sandbox":              s.Sandbox,
		"instructions":         s.Instructions,
		"trust_read_only_hint": s.TrustReadOnlyHint,
		"allow_tools":          s.AllowTools,
		"deny_tools":           s.DenyTools,
		"resumable":            s.Resumable,
	}
}

func agentVersion(a *resources.Agent) string   { return digest.Of(pinFormat, agentFields(a)) }
func serverVersion(s *resources.Server) string { return digest.Of(pinFormat, serverFields(s)) }

func modelVersion(m *resources.Model) string {
	if m == nil {
		return "gone"
	}
	return digest.Of(pinFormat, modelFields(m))
}

// recogniseRelease lets a run go on that was pinned in format 1, by the first
// release. Where a stored version is the one that the release would compute for
// today's files, it takes the place of today's version. That is done in the
// tools too, because a waiting approval covers its tool's versions.
func recogniseRelease(state *journal.State, scope *toolset.Scope, tools gate.Tools, today *journal.Pin) {
	if state.Pin == nil {
		return
	}
	stored := state.Pin.Versions
	recognise := func(part, released string) bool {
		if released == "" || stored[part] != released {
			return false
		}
		today.Versions[part] = released
		return true
	}

	recognise(agentPart(scope.Agent), scope.Agent.Origin.Version)
	alias := cmp.Or(state.Model, scope.Agent.Model)
	if m := scope.Snapshot.Config.Models[alias]; m != nil {
		recognise(modelPart(alias), releasedModelVersion(m))
	}
	for _, server := range scope.Servers() {
		recognise(serverPart(server), server.Origin.Version)
	}
	for _, t := range tools {
		for part, released := range releasedToolVersions(t, stored) {
			if recognise(part, released) {
				t.Versions[part] = released
			}
		}
	}
}

func releasedModelVersion(m *resources.Model) string {
	fields := modelFields(m)
	fields["max_output_tokens"] = m.MaxOutputTokens
	fields["context_window"] = m.ContextWindow
	fields["timeout_seconds"] = m.TimeoutSeconds
	return digest.Of(fields)
}

// releasedToolVersions returns those versions of a tool that format 1 computed in another way.
func releasedToolVersions(t *gate.Tool, stored map[string]string) map[string]string {
	released := map[string]string{}
	// It hashed the wording of a built-in tool's schema, which no longer counts.
	if part := gate.SchemaOf(t.Name); t.Versions[part] == "" {
		released[part] = stored[part]
	}
	// It rounded the long numbers in the schema of a server's tool.
	if t.Definition.Server != nil {
		released[gate.SchemaOf(t.Name)] = t.SchemaVersion(mcpclient.Rounded)
	}
	// It hashed a Lua tool's whole table, with the timeout.
	if script := t.Definition.Script; script != nil {
		version := script.Origin.Version + script.Script.Version()
		released[gate.ImplementationOf(t.Name)] = digest.Of(t.Implementation, version, t.Needs)
	}
	return released
}
