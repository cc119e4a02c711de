package journal

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"time"

	"github.com/agt/agt/resources"
)

// Notes are kept beside the runs, so that all who share a journal share them. They
// are no events: a note can be deleted, and it outlives the run that saved it.

// MaxNotes is how many notes one agent may keep.
const MaxNotes = 1000

// never is the expiry of a note that lasts until it is deleted.
const never = math.MaxInt64

// Note is something that an agent has saved for later runs.
type Note struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Run saved the note, and may have been pruned since.
	Run  string `json:"run"`
	Text string `json:"text"`
	// Scope is "agent" or "project".
	Scope   string    `json:"scope"`
	SavedAt time.Time `json:"saved_at"`
	// ExpiresAt is zero for a note that lasts until it is deleted.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// NoteFilter selects notes. The zero value selects all.
type NoteFilter struct {
	// Agent selects the notes that this agent saved. Shared adds those that others saved for the project.
	Agent  string
	Shared bool
}

// notesOfFilter is the condition for a filter, whose args are the first two parameters.
const notesOfFilter = `(?1 IN ('', agent) OR scope = ?2)`

func (f NoteFilter) args(more ...any) []any {
	scope := ""
	if f.Shared {
		scope = resources.MemoryOfProject
	}
	return append([]any{f.Agent, scope}, more...)
}

// SaveNote stores a note, and returns its id. The id follows from the agent
// and the text, so saving the same again only renews the note.
func (j *Journal) SaveNote(ctx context.Context, note Note) (string, error) {
	sum := sha256.Sum256([]byte(note.Agent + "\x00" + note.Text))
	id := hex.EncodeToString(sum[:8])
	expires := int64(never)
	if !note.ExpiresAt.IsZero() {
		expires = note.ExpiresAt.UnixMicro()
	}
	return id, j.driver.transact(ctx, writeSynced, func(t tx) error {
		var others int64
		err := t.query(`SELECT COUNT(*) FROM notes WHERE agent = ?1 AND id <> ?2`, []any{note.Agent, id}, []any{&others}, nil)
		if err != nil {
			return err
		}
		if others >= MaxNotes {
			return resources.CodeTooLarge.Errorf("the memory of agent %s is full, with %d notes", note.Agent, others).
				WithHint("forget a note that no longer holds, and save again")
		}
		_, err = t.exec(`INSERT INTO notes (id, agent, scope, run, saved, expires, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
			ON CONFLICT (id) DO UPDATE SET scope = ?3, run = ?4, saved = ?5, expires = ?6`,
			id, note.Agent, note.Scope, note.Run, note.SavedAt.UnixMicro(), expires, note.Text)
		return err
	})
}

// Notes returns those that f selects and that have not expired, newest first.
func (j *Journal) Notes(ctx context.Context, f NoteFilter) ([]Note, error) {
	notes := []Note{}
	var note Note
	var saved, expires int64
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT id, agent, scope, run, saved, expires, body FROM notes
			WHERE `+notesOfFilter+` AND expires > ?3 ORDER BY saved DESC, id`,
			f.args(time.Now().UnixMicro()), []any{&note.ID, &note.Agent, &note.Scope, &note.Run, &saved, &expires, &note.Text},
			func() error {
				note.SavedAt = time.UnixMicro(saved).UTC()
				note.ExpiresAt = time.Time{}
				if expires != never {
					note.ExpiresAt = time.UnixMicro(expires).UTC()
				}
				notes = append(notes, note)
				return nil
			})
	})
	return notes, err
}

// FindNote returns the id of the only note that begins with prefix.
func (j *Journal) FindNote(ctx context.Context, prefix string) (string, error) {
	return j.find(ctx, "note", prefix)
}

// DeleteNote deletes a note, if f selects it.
func (j *Journal) DeleteNote(ctx context.Context, f NoteFilter, id string) error {
	deleted, err := j.eraseNotes(ctx, notesOfFilter+` AND id = ?3`, f.args(id))
	if deleted == 0 {
		return cmp.Or(err, NotFound("note", id))
	}
	return err
}

// ExpireNotes deletes the notes that have expired. It also deletes those that agent saved
// before savedBefore, in case its retention has been shortened since. agent may be "".
func (j *Journal) ExpireNotes(ctx context.Context, agent string, savedBefore time.Time) error {
	const due = `expires <= ?1 OR (agent = ?2 AND saved < ?3)`
	args := []any{time.Now().UnixMicro(), agent, savedBefore.UnixMicro()}
	// Usually no note has expired. Check first, so that a read-only journal can still be read.
	var count int64
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT COUNT(*) FROM notes WHERE `+due, args, []any{&count}, nil)
	})
	if err == nil && count > 0 {
		_, err = j.eraseNotes(ctx, due, args)
	}
	return err
}

// eraseNotes deletes rows, and then the earlier copies of them in the database's log.
func (j *Journal) eraseNotes(ctx context.Context, condition string, args []any) (deleted int64, err error) {
	err = j.driver.transact(ctx, writeSynced, func(t tx) (err error) {
		deleted, err = t.exec(`DELETE FROM notes WHERE `+condition, args...)
		return err
	})
	if err != nil || deleted == 0 {
		return 0, err
	}
	return deleted, j.driver.shrink(ctx)
}
