package mcpclient

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxInstructionBytes = 64 << 10
	// InstructionsDrift stands in a [Drift] where a tool's name would.
	InstructionsDrift = "(instructions)"
)

// instructions returns what a link's server has said of its use, fit to be shown and stored.
func (d *dialer) instructions(l *link) string {
	text := l.session.InitializeResult().Instructions
	if len(text) > maxInstructionBytes {
		d.warnf("its instructions are left out: they are longer than %d KiB", maxInstructionBytes>>10)
		return ""
	}
	return strings.TrimSpace(d.secrets.clean(text))
}

// ModelInstructions returns the instructions if a model is to get them: the
// server's file says so, and a lock that was enforced pins them.
func (s *Session) ModelInstructions() string {
	if !s.dialer.server.Instructions || s.lock != nil && s.lock.Instructions != s.Instructions {
		return ""
	}
	return s.Instructions
}

func compareInstructions(pinned, now string) []Drift {
	drift := Drift{Tool: InstructionsDrift, Change: Changed, Diff: instructionsDiff(pinned, now)}
	switch {
	case pinned == now:
		return nil
	case pinned == "":
		drift.Change = Added
	case now == "":
		drift.Change = Removed
	}
	return []Drift{drift}
}

func instructionsDiff(pinned, now string) string {
	ended := func(text string) string { return strings.TrimPrefix(text+"\n", "\n") }
	return udiff.Unified("instructions (pinned)", "instructions (server)", ended(pinned), ended(now))
}
