package toolset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/agt/agt/engine/internal/authority"
	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/plainjson"
)

const searchImplementation = "builtin.retrieval.search"

// narrowSearch leaves in the schema that a model sees only the modes and sources
// that can work. Calls are still checked against the whole schema.
func (s *Scope) narrowSearch(t *gate.Tool) {
	var schema map[string]json.RawMessage
	var properties map[string]map[string]any
	if json.Unmarshal(t.InputSchema, &schema) != nil || json.Unmarshal(schema["properties"], &properties) != nil {
		return
	}
	if s.Snapshot.Config.Embedding.Provider == "disabled" {
		delete(properties, "mode")
	}
	sources := s.Knowledge().OrAll(authority.SourcesOf(t.Definition))
	if len(sources) < 2 {
		delete(properties, "source")
	} else if source := properties["source"]; source != nil {
		source["enum"] = sources
	}
	schema["properties"], _ = plainjson.Marshal(properties) // both were decoded from JSON
	t.InputSchema, _ = plainjson.Marshal(schema)
}

// FollowServers lists again the tools of each server that has announced a change, within
// that server's lock, and reports whether there was one. Other tools stay as they are.
func (set *Set) FollowServers(ctx context.Context, s *Scope) bool {
	followed := false
	for _, session := range set.sessions {
		if session.Outdated() {
			session.Relist(ctx)
			followed = true
		}
	}
	if !followed {
		return false
	}
	tools := slices.DeleteFunc(slices.Clone(set.Tools), func(t *gate.Tool) bool { return t.Definition.Server != nil })
	for _, t := range s.tools {
		if t.Server == nil {
			continue
		}
		if impl, err := set.remoteTool(s, t); err == nil {
			tools = append(tools, set.bind(s, impl, t))
		} else {
			s.host.Warn(fmt.Sprintf("tool %s is left out: %v", t.Name, err))
		}
	}
	for _, server := range s.attached {
		tools = append(tools, set.serverTools(s, server)...)
	}
	set.Tools = tools.Distinct()
	return true
}
