package journal

import (
	"context"
	"time"
)

// Outline says where a conversation begins and ends.
type Outline struct {
	// First is the run that began it, and Key is that run's key, if it has one.
	First, Key string
	// Newest is the run that was added last, on whichever fork.
	Newest    string
	UpdatedAt time.Time
}

// Outlines returns the conversations that began with a direct run of an agent. The one with the newest run comes first.
func (j *Journal) Outlines(ctx context.Context, agent string) ([]Outline, error) {
	const query = `WITH RECURSIVE tree (root, label, id) AS (
			SELECT id, COALESCE(key, ''), id FROM runs
			WHERE kind = ?1 AND agent = ?2 AND NOT EXISTS (SELECT 1 FROM follow_ups WHERE run = runs.id)
			UNION ALL SELECT root, label, run FROM tree JOIN follow_ups ON parent = tree.id)
		SELECT root, label, tree.id, updated FROM tree JOIN runs ON runs.id = tree.id ORDER BY created DESC`
	var outlines []Outline
	var row Outline
	var updated int64
	seen := map[string]bool{}
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(query, []any{string(KindDirect), agent}, []any{&row.First, &row.Key, &row.Newest, &updated}, func() error {
			if !seen[row.First] {
				seen[row.First] = true
				row.UpdatedAt = time.UnixMicro(updated).UTC()
				outlines = append(outlines, row)
			}
			return nil
		})
	})
	return outlines, err
}
