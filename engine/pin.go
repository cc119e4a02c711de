package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/digest"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/layering"
	"github.com/agt/agt/resources"
)

// newPin describes what a run under s depends on, with the tools loaded so far.
func (r *runner) newPin(run *journal.Run, s *scope) *journal.Pin {
	alias := cmp.Or(run.Model, s.agent.Model)
	pin := &journal.Pin{
		Model: strings.TrimSuffix(r.binding.Provider+"/"+r.binding.Model, "/"),
		Versions: map[string]string{
			"agent " + s.agent.Name:  s.agent.Origin.Version,
			"model binding " + alias: digest.Of(s.snapshot.Config.Models[alias]),
		},
		NotResumable: s.notResumable(),
	}
	for _, server := range s.servers() {
		pin.Versions["MCP server "+server.Ref()] = server.Origin.Version
	}
	for _, t := range r.toolset.tools {
		maps.Copy(pin.Versions, t.Versions())
		pin.Tools = append(pin.Tools, journal.PinnedTool{Name: t.Name, Implementation: t.Implementation, Version: t.BindingVersion})
	}
	return pin
}

// notResumable says why a run under s could not be resumed, if so.
func (s *scope) notResumable() string {
	for _, server := range s.servers() {
		if !server.Resumable {
			return "the session with MCP server " + server.Ref() + " is not resumable"
		}
	}
	return ""
}

// withProvenance adds the commit that the run is under.
func (r *runner) withProvenance(ctx context.Context, pin *journal.Pin) *journal.Pin {
	// A repository that cannot be read costs the run its commit, and no more.
	pin.Commit, pin.Dirty, _ = r.engine.History().repo().Head(ctx, r.scope.snapshot)
	return pin
}

// editMark names a resource as it is in a snapshot, for [journal.Run.Edits].
func editMark(snapshot *layering.Snapshot, id resources.ID) string {
	entry, _ := snapshot.Entry(id)
	return id.String() + "@" + entry.Version
}

// ownEdits returns the parts of a pin that come from resources which are as the run wrote them.
func (r *runner) ownEdits(run *journal.Run, s *scope) map[string]bool {
	wrote := func(kind resources.Kind, name string) bool {
		return slices.Contains(run.Edits, editMark(s.snapshot, resources.ID{Kind: kind, Name: name}))
	}
	own := map[string]bool{"agent " + s.agent.Name: wrote(resources.KindAgent, s.agent.Name)}
	for _, server := range s.servers() {
		own["MCP server "+server.Ref()] = wrote(resources.KindMCP, server.Ref())
	}
	for _, t := range r.toolset.tools {
		remote, isRemote := strings.CutPrefix(t.Implementation, "mcp.")
		ref, _, _ := strings.Cut(remote, ".")
		for part := range t.Versions() {
			own[part] = wrote(resources.KindTool, t.Name) || isRemote && own["MCP server "+ref]
		}
	}
	return own
}

// drift lists what differs between the run's pin and now, less what its own edits explain.
func (r *runner) drift(run *journal.Run, s *scope, now *journal.Pin) []string {
	if run.Pin == nil {
		return nil
	}
	own, all := r.ownEdits(run, s), maps.Clone(run.Pin.Versions)
	maps.Copy(all, now.Versions)
	var changed, cameOrWent []string
	edited := false
	for part := range all {
		switch was, is := run.Pin.Versions[part], now.Versions[part]; {
		case was == is:
		case was == "" || is == "":
			cameOrWent = append(cameOrWent, part)
		case own[part]:
			edited = true
		default:
			changed = append(changed, part)
		}
	}
	if !edited {
		changed = append(changed, cameOrWent...)
	}
	slices.Sort(changed)
	return changed
}

// unchanged fails if the run cannot go on under r's pin.
func (r *runner) unchanged(run *journal.Run) error {
	changed := r.drift(run, r.scope, r.pin)
	if len(changed) == 0 {
		return nil
	}
	return refuse("changed", "undo the change to resume it, or end it with `agt agent cancel "+run.ID+"`",
		"run %s cannot be resumed, because this has changed since it began:\n  %s", run.ID, strings.Join(changed, "\n  "))
}
