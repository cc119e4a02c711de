package mcpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/resources"
)

// The ways in which a tool can differ from a lock.
const (
	Added   = "added"
	Changed = "changed"
	Removed = "removed"
)

// Drift is one tool's difference from a lock.
type Drift struct {
	Tool   string `json:"tool"`
	Change string `json:"change"`
	// Diff is a unified diff of a changed tool, from the lock to the server.
	Diff string `json:"diff,omitempty"`
}

// Compare returns how tools differ from those pinned, sorted by name.
func Compare(pinned, tools []resources.RemoteTool) []Drift {
	var drift []Drift
	for _, before := range pinned {
		if now, ok := find(tools, before.Name); !ok {
			drift = append(drift, Drift{Tool: before.Name, Change: Removed})
		} else if !same(before, now) {
			diff := udiff.Unified(before.Name+" (pinned)", now.Name+" (server)", indented(before), indented(now))
			drift = append(drift, Drift{Tool: before.Name, Change: Changed, Diff: diff})
		}
	}
	for _, now := range tools {
		if _, ok := find(pinned, now.Name); !ok {
			drift = append(drift, Drift{Tool: now.Name, Change: Added})
		}
	}
	slices.SortFunc(drift, func(a, b Drift) int { return strings.Compare(a.Tool, b.Tool) })
	return drift
}

// Enforce fails if a pinned tool has changed or gone, and otherwise hides the
// tools that are not pinned. A nil lock pins nothing and hides nothing. Call
// it before the session is shared.
func (s *Session) Enforce(lock *resources.Lock) error {
	if lock == nil {
		return nil
	}
	server := s.dialer.server
	var differences, hidden []string
	for _, drift := range Compare(lock.Tools, s.Tools) {
		switch {
		case drift.Change == Added:
			hidden = append(hidden, drift.Tool)
		case drift.Change == Changed:
			differences = append(differences, strings.TrimSuffix(drift.Diff, "\n"))
		case server.Offers(drift.Tool):
			differences = append(differences, fmt.Sprintf("the pinned tool %q is gone or unusable", drift.Tool))
		}
	}
	if len(differences) > 0 {
		return &resources.Error{
			Code:    "conflict",
			Message: fmt.Sprintf("the tools of MCP server %q changed since its tools.lock was written:\n%s", server.Ref(), s.dialer.secrets.clean(strings.Join(differences, "\n"))),
			Hint:    fmt.Sprintf("if the change is expected, accept it with `agt mcp lock %s`", server.Ref()),
		}
	}
	if len(hidden) > 0 {
		s.Tools = slices.DeleteFunc(s.Tools, func(t resources.RemoteTool) bool { return slices.Contains(hidden, t.Name) })
		s.Warnings = append(s.Warnings, fmt.Sprintf("MCP server %q: tools that are not pinned are hidden (%s); `agt mcp lock %s` pins them",
			server.Ref(), shorten(strings.Join(hidden, ", ")), server.Ref()))
	}
	return nil
}

func same(a, b resources.RemoteTool) bool { return indented(a) == indented(b) }

// indented writes a tool so that layout and key order make no difference.
func indented(t resources.RemoteTool) string {
	t.InputSchema, t.OutputSchema, t.Annotations = canonical(t.InputSchema), canonical(t.OutputSchema), canonical(t.Annotations)
	var text bytes.Buffer
	_ = json.Indent(&text, encode(t), "", "  ")
	return text.String() + "\n"
}

// canonical returns JSON with sorted keys, and nil for anything else.
func canonical(data json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return nil
	}
	return encode(value)
}
