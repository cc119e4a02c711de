package engine

import (
	"context"

	"github.com/agt/agt/engine/internal/journal"
)

// Outline says where a conversation begins and ends.
type Outline = journal.Outline

// Outlines returns an agent's conversations, the one that was last added to
// first. It leaves out those that began in the queue, and reads no run's log.
func (r Runs) Outlines(ctx context.Context, agent string) ([]Outline, error) {
	j, err := r.engine.existingJournal(ctx)
	if j == nil {
		return nil, err
	}
	return j.Outlines(ctx, agent)
}
