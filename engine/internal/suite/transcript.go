package suite

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/gate"
	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/plainjson"
	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/internal/recording"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/model"
)

// isRepeatable reports whether a run ended by what the model and the files decided, and so would end so again.
func isRepeatable(r *journal.Record) bool {
	byChance := []string{journal.ReasonTimeout, journal.ReasonModelError, journal.ReasonNotResumable, journal.ReasonChanged}
	return r.Status == journal.Completed || r.Status == journal.Failed && !slices.Contains(byChance, r.Reason)
}

// recordingOf returns a run as a recording, which still has to be scrubbed.
func recordingOf(t *run.Transcript) *recording.Recording {
	rec := &recording.Recording{
		Agent:  t.Record.Agent,
		Model:  t.Pin.Model,
		System: t.System,
		Tools:  toolsOf(t.Offer),
		Input:  t.Record.Input,
		Status: string(t.Record.Status),
		Reason: t.Record.Reason,
		Result: t.Record.Result,
	}
	// What a summary or a failed request cost counts with the turn that follows it.
	var used []model.Usage
	for i, event := range t.Events {
		switch {
		case event.Type == journal.EventSummary, event.Type == journal.EventSpent, filledWindow(t, i):
			used = append(used, event.Usage)
		case event.Type == journal.EventTurn:
			turn := turnOf(t.Record, event)
			turn.Usage = recording.Total(append(used, event.Usage)...)
			rec.Turns = append(rec.Turns, turn)
			used = nil
		}
	}
	return rec
}

// filledWindow reports whether event i is a turn whose answer was lost because it filled the model's window.
// The only other turn without a message is a last one that was cut off or refused.
func filledWindow(t *run.Transcript, i int) bool {
	isTurn := func(e journal.Event) bool { return e.Type == journal.EventTurn }
	if !isTurn(t.Events[i]) || t.Events[i].Message != nil {
		return false
	}
	isLast := !slices.ContainsFunc(t.Events[i+1:], isTurn)
	stop := model.Stop(t.Record.Reason)
	return !isLast || stop != model.StopLength && stop != model.StopRefusal
}

// toolsOf sorts the tools by name, since a server need not keep to one order.
func toolsOf(offer run.Offer) []recording.Tool {
	const digestLength = 12
	bindings := map[string]string{}
	for _, pinned := range offer.Pin.Tools {
		bindings[pinned.Name] = pinned.Version[:min(len(pinned.Version), digestLength)]
	}
	var tools []recording.Tool
	for _, t := range offer.Tools {
		tools = append(tools, recording.Tool{
			Name:           t.Name,
			Implementation: t.Implementation,
			Binding:        bindings[t.Name],
			InputSchema:    t.InputSchema,
			Description:    t.Description,
		})
	}
	slices.SortFunc(tools, func(a, b recording.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

func turnOf(r *journal.Record, event journal.Event) recording.Turn {
	if event.Message == nil {
		// The turn was cut off or refused, which ended the run.
		return recording.Turn{Text: event.Text, Stop: model.Stop(r.Reason)}
	}
	turn := recording.Turn{Text: event.Message.Text()}
	for _, made := range event.Message.Calls() {
		call := r.Call(made.ID)
		recorded := recording.Call{
			Tool:      call.Tool,
			Arguments: argumentsOf(call.Arguments),
			Status:    string(call.Status),
			AskedBy:   askedBy(call.Decision),
		}
		if call.Result != nil {
			recorded.Result = call.Result.Text
			for _, media := range call.Result.Media {
				recorded.Media = append(recorded.Media, media.MIMEType)
			}
		}
		turn.Calls = append(turn.Calls, recorded)
	}
	return turn
}

// askedBy counts only an approval that the agent's own file asks for. What the host asks for differs
// between clones.
func askedBy(decision policy.Decision) string {
	switch {
	case gate.NeededPerson(decision):
		return recording.AskedByTool
	case decision.AskedByAgent():
		return recording.AskedByAgent
	}
	return ""
}

// argumentsOf returns what a model wrote as JSON: an object as it is, and anything else as a string.
func argumentsOf(written string) json.RawMessage {
	object := cmp.Or(strings.TrimSpace(written), "{}")
	if object[0] == '{' && json.Valid([]byte(object)) {
		return json.RawMessage(object)
	}
	quoted, _ := plainjson.Marshal(written)
	return quoted
}

// writtenOf is the reverse of argumentsOf.
func writtenOf(arguments json.RawMessage) string {
	var written string
	if arguments[0] == '"' && json.Unmarshal(arguments, &written) == nil {
		return written
	}
	return string(arguments)
}
