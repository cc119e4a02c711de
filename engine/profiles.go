package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// ProfileInfo describes a profile, or an agent as another client takes it up.
type ProfileInfo struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tools       []string `json:"tools"`
	// Source is "toml", "lua" or "go".
	Source    string               `json:"source"`
	Arguments []resources.Argument `json:"arguments"`
	// File holds the prompt or the script. It is empty for a compiled profile.
	File string `json:"-"`
}

// Profiles gives other clients their prompts: those of inline, Lua and
// compiled profiles, and those of agents.
type Profiles struct{ engine *Engine }

// Profiles returns the profile service.
func (e *Engine) Profiles() Profiles { return Profiles{e} }

// List describes the valid profiles and agents, by name. It runs the top level
// of a script that computes its declarations, and leaves out one that fails.
func (p Profiles) List(ctx context.Context) []ProfileInfo {
	snapshot := p.engine.Snapshot()
	infos := []ProfileInfo{}
	for _, name := range p.names(snapshot) {
		if info, _, err := p.find(ctx, snapshot, name); err == nil {
			infos = append(infos, info)
		} else if ctx.Err() == nil {
			p.engine.warn(fmt.Sprintf("profile %s is left out: %v", name, err))
		}
	}
	return infos
}

// Find describes one profile or agent.
func (p Profiles) Find(ctx context.Context, name string) (ProfileInfo, error) {
	info, _, err := p.find(ctx, p.engine.Snapshot(), name)
	return info, err
}

// Resolve makes a prompt, from the index as it is. A missing argument is an
// error with code "invalid_arguments", and a script that runs too long one with
// code "timeout".
func (p Profiles) Resolve(ctx context.Context, name string, args map[string]string) (profile.Prompt, error) {
	snapshot := p.engine.Snapshot()
	info, resolve, err := p.find(ctx, snapshot, name)
	if err != nil {
		return profile.Prompt{}, err
	}
	// A client's form sends an empty text for a field that was left blank.
	given := map[string]string{}
	maps.Copy(given, args)
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	for _, argument := range info.Arguments {
		if argument.Required && given[argument.Name] == "" {
			return profile.Prompt{}, resources.CodeInvalidArguments.Errorf("%s needs the argument %q", name, argument.Name).
				WithHint(argument.Description)
		}
	}
	prompt, err := resolve(ctx, given, p.engine.indexes.Under(snapshot))
	if err != nil {
		return profile.Prompt{}, err
	}
	if prompt.Tools == nil {
		prompt.Tools = info.Tools
	}
	prompt.System, prompt.Messages = p.engine.Redact(prompt.System), append([]profile.Message{}, prompt.Messages...)
	for i, message := range prompt.Messages {
		if message.Role != "user" && message.Role != "assistant" {
			return profile.Prompt{}, resources.CodeFailed.Errorf("message %d of %s has the role %q", i+1, name, message.Role).
				WithHint(`the roles are "user" and "assistant"`)
		}
		prompt.Messages[i].Content = p.engine.Redact(message.Content)
	}
	return prompt, nil
}

func (p Profiles) names(snapshot *layering.Snapshot) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(snapshot.Profiles)), maps.Keys(snapshot.Agents))
	return slices.Compact(slices.Sorted(slices.Values(append(names, p.engine.catalog.Profiles...))))
}

type resolver = func(context.Context, map[string]string, profile.Knowledge) (profile.Prompt, error)

func fixedPrompt(system string) resolver {
	return func(context.Context, map[string]string, profile.Knowledge) (profile.Prompt, error) {
		return profile.Prompt{System: resources.Mask(system)}, nil
	}
}

func (p Profiles) find(ctx context.Context, snapshot *layering.Snapshot, name string) (ProfileInfo, resolver, error) {
	describe := func(description string, tools []string, arguments []resources.Argument, source, file string) ProfileInfo {
		return ProfileInfo{
			Name: name, Description: description, Source: source, File: file,
			Tools: append([]string{}, tools...), Arguments: append([]resources.Argument{}, arguments...),
		}
	}
	for _, compiled := range p.engine.options.Profiles {
		if compiled.Name == name {
			return describe(compiled.Description, compiled.Tools, compiled.Arguments, "go", ""), compiled.Resolve, nil
		}
	}
	if agent := snapshot.Agents[name]; agent != nil {
		tools := snapshot.ToolNames(agent)
		for _, ref := range agent.MCPs {
			tools = append(tools, "mcp."+ref+".*")
		}
		system := p.engine.runs.Instructions(snapshot, agent).Text
		return describe(agent.Description, tools, nil, "toml", agent.Origin.File), fixedPrompt(system), nil
	}
	declared := snapshot.Profiles[name]
	if declared == nil {
		return ProfileInfo{}, nil, p.missing(snapshot, name)
	}
	if declared.Script == nil {
		return describe(declared.Description, declared.Tools, declared.Arguments, "toml", declared.Origin.File), fixedPrompt(declared.SystemPrompt), nil
	}
	full, err := p.engine.tools.Lua.Declare(ctx, declared)
	if err != nil {
		return ProfileInfo{}, nil, err
	}
	resolve := func(ctx context.Context, args map[string]string, knowledge profile.Knowledge) (profile.Prompt, error) {
		trusted := p.engine.trust.Covers(trust.Profile(snapshot, declared))
		return p.engine.tools.Lua.Profile(full, trusted).Resolve(ctx, args, knowledge)
	}
	return describe(full.Description, full.Tools, full.Arguments, "lua", full.Script.File), resolve, nil
}

// missing says why there is no valid profile or agent of this name.
func (p Profiles) missing(snapshot *layering.Snapshot, name string) error {
	for _, kind := range []resources.Kind{resources.KindProfile, resources.KindAgent} {
		if entry, ok := snapshot.Entry(resources.ID{Kind: kind, Name: name}); ok {
			return snapshot.Problems(entry.ID)
		}
	}
	return problem.NotFound("agent or profile", name, p.names(snapshot), "`agt agent list` lists them")
}
