package loop

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/resources"
)

const (
	correctionNote = "[agt] Your answer does not fit the output schema: "
	maxCorrections = 2
)

// Output holds a run's answer to a JSON Schema. The zero Output takes any answer.
type Output struct {
	// Schema is compact, so that the layout of its file makes no difference.
	Schema   json.RawMessage
	compiled *resources.Schema
}

// NewOutput reads the text of a schema's file.
func NewOutput(text string) (Output, error) {
	compiled, err := resources.CompileSchema([]byte(text))
	if err != nil {
		return Output{}, err
	}
	var schema bytes.Buffer
	if err := json.Compact(&schema, []byte(text)); err != nil {
		return Output{}, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	return Output{Schema: schema.Bytes(), compiled: compiled}, nil
}

// Instructions end the system prompt. Every model gets them, since some
// providers ignore a request's schema, and others enforce it without showing it to the model.
func (o Output) Instructions() string {
	if o.Schema == nil {
		return ""
	}
	return "\n\nYour final answer must be one JSON value that fits this JSON Schema, with no other text around it.\n" +
		"<output_schema>\n" + string(o.Schema) + "\n</output_schema>"
}

// Settle returns the stop that an answer leads to. If again is true there is
// none yet: the conversation now ends with a note that says what is wrong with the answer.
func (o Output) Settle(ctx context.Context, owner *journal.Owner, run *journal.State, answer string) (
	stop Stop, again bool, err error,
) {
	if o.Schema == nil {
		return Stop{Status: journal.Completed, Text: answer}, false, nil
	}
	value := withoutFence(answer)
	wrong := o.check(value)
	if wrong == nil {
		err := owner.Append(ctx, journal.Event{Type: journal.EventResult, Text: value})
		return Stop{Status: journal.Completed, Text: value}, false, err
	}
	if len(Corrections(run)) >= maxCorrections {
		const format = "its answer does not fit the output schema after %d corrections: %v"
		return failed(journal.ReasonInvalidOutput, format, maxCorrections, wrong), false, nil
	}
	note := correctionNote + wrong.Error() + "\nAnswer again, with the JSON value alone."
	return Stop{}, true, owner.Append(ctx, journal.Event{Type: journal.EventNote, Text: note})
}

// Corrections returns the notes with which a run's answers were sent back.
func Corrections(run *journal.State) []string { return run.Notes(correctionNote) }

func (o Output) check(value string) error {
	if value == "" {
		return errors.New("it is empty")
	}
	return o.compiled.Validate(json.RawMessage(value))
}

// withoutFence takes off the Markdown fence that many models put around JSON.
func withoutFence(answer string) string {
	answer = strings.TrimSpace(answer)
	inner, opens := strings.CutPrefix(answer, "```")
	inner, closes := strings.CutSuffix(inner, "```")
	if !opens || !closes {
		return answer
	}
	return strings.TrimSpace(strings.TrimPrefix(inner, "json"))
}
