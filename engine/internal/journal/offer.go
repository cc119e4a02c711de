package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/agt/agt/engine/model"
	"github.com/agt/agt/resources"
)

// Offer names the system prompt and the list of tools that a model was sent.
// The journal holds each distinct one once, however many runs use it.
type Offer struct {
	System string `json:"system"`
	Tools  string `json:"tools"`
}

// storedTool is a [model.Tool] with the keys that the journal stores.
type storedTool struct {
	Name           string          `json:"name"`
	Description    string          `json:"description"`
	InputSchema    json.RawMessage `json:"input_schema"`
	Implementation string          `json:"implementation"`
}

// AppendOffered appends a turn, and stores the system prompt and tools that the model
// was sent. Use it in place of [Owner.Append] when they differ from the previous turn's.
func (o *Owner) AppendOffered(ctx context.Context, turn Event, system string, tools []model.Tool) error {
	stored := make([]storedTool, len(tools))
	for i, t := range tools {
		stored[i] = storedTool(t)
	}
	list, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	turn.Offer = Offer{System: textDigest(system), Tools: textDigest(string(list))}
	return o.append(ctx, []Event{turn}, func(t tx) error {
		if err := keepText(t, o.ID, turn.Offer.System, system); err != nil {
			return err
		}
		return keepText(t, o.ID, turn.Offer.Tools, string(list))
	})
}

// Offered returns the system prompt and the tools that an offer names.
func (j *Journal) Offered(ctx context.Context, offer Offer) (system string, tools []model.Tool, err error) {
	system, err = j.text(ctx, offer.System)
	if err != nil {
		return "", nil, err
	}
	list, err := j.text(ctx, offer.Tools)
	if err != nil {
		return "", nil, err
	}
	var stored []storedTool
	err = json.Unmarshal([]byte(list), &stored)
	for _, t := range stored {
		tools = append(tools, model.Tool(t))
	}
	return system, tools, err
}

func textDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// keepText stores a text, and records that the run uses it. The text is stored as
// a JSON string, because PostgreSQL accepts neither NUL nor invalid UTF-8.
func keepText(t tx, run, digest, text string) error {
	body, err := json.Marshal(text)
	if err != nil {
		return err
	}
	if _, err := t.exec(`INSERT INTO texts VALUES (?1, ?2) ON CONFLICT DO NOTHING`, digest, string(body)); err != nil {
		return err
	}
	_, err = t.exec(`INSERT INTO text_uses VALUES (?1, ?2) ON CONFLICT DO NOTHING`, run, digest)
	return err
}

func (j *Journal) text(ctx context.Context, digest string) (string, error) {
	var body, text string
	err := j.driver.transact(ctx, read, func(t tx) error {
		return t.query(`SELECT body FROM texts WHERE digest = ?1`, []any{digest}, []any{&body}, nil)
	})
	if err != nil {
		return "", err
	}
	if body == "" {
		return "", resources.CodeNotFound.Errorf("the journal has no prompt or list of tools with the digest %q", digest)
	}
	err = json.Unmarshal([]byte(body), &text)
	return text, err
}

// dropTexts deletes the texts that only this run uses.
func dropTexts(t tx, run string) error {
	_, texts := t.exec(`DELETE FROM texts WHERE digest IN (SELECT digest FROM text_uses WHERE run = ?1)
		AND NOT EXISTS (SELECT 1 FROM text_uses WHERE text_uses.digest = texts.digest AND run <> ?1)`, run)
	_, uses := t.exec(`DELETE FROM text_uses WHERE run = ?1`, run)
	return errors.Join(texts, uses)
}
