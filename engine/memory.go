package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/agt/agt/engine/internal/journal"
)

// Note is something that an agent has saved for later runs. Its JSON form is
// that of `agt memory list --json`. A model wrote its text.
type Note = journal.Note

// Memory is the notes of the project's agents.
type Memory struct{ engine *Engine }

// Memory returns the memory service.
func (e *Engine) Memory() Memory { return Memory{e} }

// List returns the notes that an agent has saved, or with "" all notes, newest
// first. It also deletes those that have expired.
func (m Memory) List(ctx context.Context, agent string) ([]Note, error) {
	j, err := m.engine.existingJournal(ctx)
	if j == nil {
		return []Note{}, err
	}
	if err := j.ExpireNotes(ctx, "", time.Time{}); err != nil {
		m.engine.warn("the expired notes are not deleted yet: " + err.Error())
	}
	return j.Notes(ctx, journal.NoteFilter{Agent: agent})
}

// Delete deletes for good the note that id, or a prefix of it, names, and returns
// its whole id. Runs that saved or found it keep its text until they are pruned.
func (m Memory) Delete(ctx context.Context, id string) (string, error) {
	j, err := m.engine.existingJournal(ctx)
	if j == nil {
		return "", cmp.Or(err, journal.NotFound("note", id))
	}
	id, err = j.FindNote(ctx, id)
	if err != nil {
		return "", err
	}
	return id, j.DeleteNote(ctx, journal.NoteFilter{}, id)
}
