package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/manage"
	"github.com/agt/agt/engine/internal/toolset"
	"github.com/agt/agt/resources"
)

// A run's pin holds a version of each thing that the run depends on, under a
// name that a person can read. A run is resumed only while they all still hold.

func agentPart(agent *resources.Agent) string    { return "agent " + agent.Name }
func modelPart(alias string) string              { return "model binding " + alias }
func serverPart(server *resources.Server) string { return "MCP server " + server.Ref() }

// newPin describes what the run depends on now. model is the model's name, for people.
func newPin(state *journal.State, scope *toolset.Scope, tools gate.Tools, model string) *journal.Pin {
	alias := cmp.Or(state.Model, scope.Agent.Model)
	pin := &journal.Pin{
		Model: model,
		Versions: map[string]string{
			agentPart(scope.Agent): agentVersion(scope.Agent),
			modelPart(alias):       modelVersion(scope.Snapshot.Config.Models[alias]),
		},
		NotResumable: whyNotResumable(scope),
	}
	for _, server := range scope.Servers() {
		pin.Versions[serverPart(server)] = serverVersion(server)
	}
	for _, t := range tools {
		maps.Copy(pin.Versions, t.Versions)
		pinned := journal.PinnedTool{Name: t.Name, Implementation: t.Implementation}
		if binding := t.Definition.Binding; binding != nil {
			pinned.Version = binding.Origin.Version
		}
		pin.Tools = append(pin.Tools, pinned)
	}
	recogniseRelease(state, scope, tools, pin)
	return pin
}

// leaveOutFollowed takes out of the next pin the changes that running servers
// have announced, which are nobody's edit. They are the parts that differ from the
// stored pin, but that the run already had in use.
func leaveOutFollowed(next, inUse, stored *journal.Pin) {
	parts := maps.Clone(stored.Versions)
	maps.Copy(parts, inUse.Versions)
	for part := range parts {
		if next.Versions[part] != inUse.Versions[part] {
			continue
		}
		if version, pinned := stored.Versions[part]; pinned {
			next.Versions[part] = version
		} else {
			delete(next.Versions, part)
		}
	}
}

// serversPinnedByRelease names the run's servers whose versions the first release stored.
func serversPinnedByRelease(state *journal.State, scope *toolset.Scope) (refs []string) {
	if state.Pin == nil {
		return nil
	}
	for _, server := range scope.Servers() {
		if state.Pin.Versions[serverPart(server)] == server.Origin.Version {
			refs = append(refs, server.Ref())
		}
	}
	return refs
}

// whyNotResumable says why a run in this scope could not be resumed, or returns "".
func whyNotResumable(scope *toolset.Scope) string {
	for _, server := range scope.Servers() {
		if !server.Resumable {
			return "the session with MCP server " + server.Ref() + " is not resumable"
		}
	}
	return ""
}

// checkPin fails if the run cannot go on under the pin of today.
func checkPin(state *journal.State, scope *toolset.Scope, tools gate.Tools, today *journal.Pin) error {
	changed := drift(state, scope, tools, today)
	if len(changed) == 0 {
		return nil
	}
	list := strings.Join(changed, "\n  ")
	return resources.CodeChanged.Errorf("run %s cannot be resumed, because this has changed since it began:\n  %s", state.ID, list).
		WithHint("undo the change to resume it, or end it with `agt agent cancel " + state.ID + "`")
}

// drift lists the parts that differ between the run's pin and today's. It
// leaves out the differences that the run's own edits of resources explain.
func drift(state *journal.State, scope *toolset.Scope, tools gate.Tools, today *journal.Pin) []string {
	if state.Pin == nil {
		return nil
	}
	parts := maps.Clone(state.Pin.Versions)
	maps.Copy(parts, today.Versions)
	own := ownEdits(state, scope, tools)
	// A prompt file is an ordinary file, which any call with side effects may have written.
	mayHaveWritten := slices.ContainsFunc(state.Calls, func(call *journal.Call) bool { return call.SideEffects || call.Child != "" })
	var changed, cameOrWent []string
	edited := false
	for part := range parts {
		was := state.Pin.Versions[part]
		is := today.Versions[part]
		switch {
		case was == is:
		case mayHaveWritten && strings.HasPrefix(part, promptFilePart("")):
		case was == "" || is == "":
			cameOrWent = append(cameOrWent, part)
		case own[part]:
			edited = true
		default:
			changed = append(changed, part)
		}
	}
	// An edit of the agent or of a server can add and remove tools.
	if !edited {
		changed = append(changed, cameOrWent...)
	}
	slices.Sort(changed)
	return changed
}

// ownEdits returns the parts of a pin whose resources are exactly as the run wrote them.
func ownEdits(state *journal.State, scope *toolset.Scope, tools gate.Tools) map[string]bool {
	wrote := func(kind resources.Kind, name string) bool {
		return slices.Contains(state.Edits, manage.EditMark(scope.Snapshot, resources.ID{Kind: kind, Name: name}))
	}
	own := map[string]bool{agentPart(scope.Agent): wrote(resources.KindAgent, scope.Agent.Name)}
	for _, server := range scope.Servers() {
		own[serverPart(server)] = wrote(resources.KindMCP, server.Ref())
	}
	for _, t := range tools {
		server := t.Definition.Server
		for part := range t.Versions {
			own[part] = wrote(resources.KindTool, t.Name) || server != nil && own[serverPart(server)]
		}
	}
	return own
}
