package lua

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/agt/agt/engine/profile"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/resources"
)

// Options is what a Runner takes from its host. Its functions may be nil, and
// are called concurrently.
type Options struct {
	// Environ is where ${VAR} and env.get look.
	Environ []string
	// Secret is told of each credential that a script is given.
	Secret func(value string)
	// Log gets each line that a script logs, with credentials masked.
	Log func(line string)
}

// Runner runs scripts, a few at a time. It is safe for concurrent use.
type Runner struct {
	options Options
	slots   chan struct{}
	// declared holds what each file last computed, as a *resources.Profile.
	declared sync.Map
}

// NewRunner returns a Runner. It starts nothing.
func NewRunner(options Options) *Runner {
	return &Runner{options: options, slots: make(chan struct{}, maxRunning)}
}

// Tool returns a script tool as an implementation. No part of the script is
// evaluated until Run, so the caller checks trust and approval before that.
func (r *Runner) Tool(t *resources.ScriptTool, knowledge profile.Knowledge) tool.Tool {
	schema := t.InputSchema
	if schema == nil {
		schema = json.RawMessage(`{"type":"object"}`)
	}
	return tool.Tool{
		Name:           t.Name,
		Implementation: "lua." + t.Name,
		Description:    t.Description,
		Version:        t.Script.Version(),
		InputSchema:    schema,
		Needs:          t.Needs(),
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			allowed := &allowance{table: "tools.script." + t.Name, hosts: t.AllowHosts, env: t.AllowEnv}
			s := &session{Runner: r, script: &t.Script, allowed: allowed, trusted: true, knowledge: knowledge}
			value, err := s.run(ctx, entryExecute, call.Arguments)
			if err != nil {
				return tool.Result{}, err
			}
			result := tool.Result{JSON: value}
			_ = json.Unmarshal(value, &result.Text) // a model reads a string as it is
			return result, nil
		},
	}
}

// Profile returns a Lua profile in the form of a compiled one. Variables in
// its settings are expanded only if it is trusted.
func (r *Runner) Profile(p *resources.Profile, trusted bool) profile.Profile {
	return profile.Profile{
		Name:        p.Name,
		Description: p.Description,
		Tools:       p.Tools,
		Arguments:   p.Arguments,
		Resolve: func(ctx context.Context, args map[string]string, knowledge profile.Knowledge) (profile.Prompt, error) {
			arguments, err := json.Marshal(args)
			if err != nil {
				return profile.Prompt{}, err
			}
			s := &session{Runner: r, script: p.Script, trusted: trusted, knowledge: knowledge}
			var prompt profile.Prompt
			err = s.runInto(ctx, entryResolve, arguments, &prompt)
			return prompt, err
		},
	}
}

// Declare returns p with the declarations that its script computes, which it
// learns by running the script's top level. The name stays as it is.
func (r *Runner) Declare(ctx context.Context, p *resources.Profile) (*resources.Profile, error) {
	if p.Script == nil || len(p.Script.Unresolved) == 0 {
		return p, nil
	}
	computed, err := r.computed(ctx, p.Script)
	if err != nil {
		return nil, err
	}
	full := *p
	full.Description = cmp.Or(p.Description, computed.Description)
	if len(p.Tools) == 0 {
		full.Tools = computed.Tools
	}
	if len(p.Arguments) == 0 {
		full.Arguments = computed.Arguments
	}
	return &full, nil
}

// computed runs a script once for each version of its file.
func (r *Runner) computed(ctx context.Context, script *resources.Script) (*resources.Profile, error) {
	if known, ok := r.declared.Load(script.File); ok && known.(*resources.Profile).Script.Source == script.Source {
		return known.(*resources.Profile), nil
	}
	bare := &resources.Script{File: script.File, Source: script.Source, Timeout: declareSeconds}
	computed := new(resources.Profile)
	if err := (&session{Runner: r, script: bare}).runInto(ctx, entryDeclare, nil, computed); err != nil {
		return nil, err
	}
	computed.Script = bare
	r.declared.Store(script.File, computed)
	return computed, nil
}

// allowance is what a table of config.toml lets its script reach.
type allowance struct {
	table      string
	hosts, env []string
}

// session is the parent's side of one call.
type session struct {
	*Runner
	script *resources.Script
	// allowed is nil for a profile.
	allowed   *allowance
	trusted   bool
	knowledge profile.Knowledge

	secrets []string
	logged  int
	client  *http.Client
	// sent says that a request with side effects may have reached its server,
	// and unanswered that one of those got no response.
	sent, unanswered bool
}

func (s *session) runInto(ctx context.Context, entry string, arguments json.RawMessage, into any) error {
	value, err := s.run(ctx, entry, arguments)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(value, into); err != nil {
		return s.failure(resources.CodeFailed, "", "%v", inLuaTerms(err))
	}
	return nil
}

func (s *session) failure(code resources.Code, hint, format string, args ...any) *resources.Error {
	return code.Errorf("%s", s.mask(s.script.File+": "+fmt.Sprintf(format, args...))).WithHint(hint)
}

// inLuaTerms words a decoding error without Go's types.
func inLuaTerms(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: unexpected %s", mismatch.Field, mismatch.Value)
	}
	return err
}
