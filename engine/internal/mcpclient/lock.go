package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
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
		} else if !matchesPin(before, now) {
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

// Pins returns the lock that pins the session as it is.
func (s *Session) Pins() *resources.Lock {
	lock := &resources.Lock{Tools: s.Tools}
	if s.dialer.server.Instructions {
		lock.Instructions = s.Instructions
	}
	return lock
}

// Drift returns how the session differs from a lock, which may be nil. A change
// of the instructions comes first, under the name [InstructionsDrift].
func (s *Session) Drift(lock *resources.Lock) []Drift {
	lock = cmp.Or(lock, &resources.Lock{})
	now := s.Pins()
	return append(compareInstructions(lock.Instructions, now.Instructions), Compare(lock.Tools, now.Tools)...)
}

// ConnectLocked is [Connect], and then enforces the server's lock. The first release did not take
// questions, so a lock that it wrote may fit only what the server lists to such a client.
func ConnectLocked(ctx context.Context, server *resources.Server, opts Options) (*Session, error) {
	s, err := Connect(ctx, server, opts)
	if err != nil {
		return nil, err
	}
	mismatch := s.Enforce(server.Lock)
	if mismatch == nil {
		return s, nil
	}
	s.Close()
	if !opts.WithoutElicitation {
		opts.WithoutElicitation = true
		if s, err := ConnectLocked(ctx, server, opts); err == nil {
			return s, nil
		}
	}
	return nil, mismatch
}

// Enforce fails if a pinned tool or the pinned instructions have changed or gone, and
// otherwise hides what is not pinned. A nil lock pins nothing and hides nothing. Call
// it before the session is shared.
func (s *Session) Enforce(lock *resources.Lock) error {
	if lock == nil {
		return nil
	}
	s.lock = lock
	if err := s.dialer.checkPins(lock, s.Tools, s.Instructions); err != nil {
		return err
	}
	var hidden []string
	s.Tools = slices.DeleteFunc(s.Tools, func(t resources.RemoteTool) bool {
		_, pinned := find(lock.Tools, t.Name)
		if !pinned {
			hidden = append(hidden, t.Name)
		}
		return !pinned
	})
	if len(hidden) > 0 {
		s.warnUnpinned(fmt.Sprintf("tools that are not pinned are hidden (%s)", shorten(strings.Join(hidden, ", "))))
	}
	if s.Pins().Instructions != s.ModelInstructions() {
		s.warnUnpinned("its instructions are not pinned, and are hidden")
	}
	return nil
}

func (s *Session) warnUnpinned(what string) {
	ref := s.dialer.server.Ref()
	s.Warnings = append(s.Warnings, fmt.Sprintf("MCP server %q: %s; `agt mcp lock %s` pins them", ref, what, ref))
}

// checkPins fails if something that a lock pins, and that the server's file still admits, has changed or gone.
func (d *dialer) checkPins(lock *resources.Lock, tools []resources.RemoteTool, instructions string) error {
	if lock == nil {
		return nil
	}
	var differences []string
	for _, drift := range Compare(lock.Tools, tools) {
		switch {
		case !d.server.Offers(drift.Tool):
		case drift.Change == Changed:
			differences = append(differences, strings.TrimSuffix(drift.Diff, "\n"))
		case drift.Change == Removed:
			differences = append(differences, fmt.Sprintf("the pinned tool %q is gone or unusable", drift.Tool))
		}
	}
	what := "tools"
	if len(differences) == 0 && d.server.Instructions && lock.Instructions != "" && lock.Instructions != instructions {
		what = "instructions"
		differences = append(differences, strings.TrimSuffix(instructionsDiff(lock.Instructions, instructions), "\n"))
	}
	if len(differences) == 0 {
		return nil
	}
	ref := d.server.Ref()
	shown := d.secrets.clean(strings.Join(differences, "\n"))
	return resources.CodeConflict.Errorf("the %s of MCP server %q changed since its tools.lock was written:\n%s", what, ref,
		shown).
		WithHint(fmt.Sprintf("if the change is expected, accept it with `agt mcp lock %s`", ref))
}

// matchesPin also accepts a pin whose long numbers are rounded, as the first release wrote them.
func matchesPin(pinned, now resources.RemoteTool) bool {
	pin := indented(pinned)
	return pin == indented(now) || pin == indented(withRoundedNumbers(now))
}

func withRoundedNumbers(t resources.RemoteTool) resources.RemoteTool {
	t.InputSchema = Rounded(t.InputSchema)
	t.OutputSchema = Rounded(t.OutputSchema)
	return t
}

// identical compares two tools that were listed, and so are in canonical form.
func identical(a, b resources.RemoteTool) bool { return reflect.DeepEqual(a, b) }

// indented writes a tool so that layout and key order make no difference.
func indented(t resources.RemoteTool) string {
	t.InputSchema, t.OutputSchema, t.Annotations = canonical(t.InputSchema), canonical(t.OutputSchema), canonical(t.Annotations)
	var text bytes.Buffer
	_ = json.Indent(&text, encode(t), "", "  ")
	return text.String() + "\n"
}
