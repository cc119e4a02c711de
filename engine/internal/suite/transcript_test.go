package suite

import (
	"testing"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/internal/run"
	"github.com/agt/agt/engine/model"
)

func TestAnAnswerThatFilledTheWindowIsNoTurnOfARecording(t *testing.T) {
	lost := journal.Event{Type: journal.EventTurn, Usage: model.Usage{InputTokens: 90}}
	answer := &model.Message{Role: model.RoleAssistant, Parts: []model.Part{{Text: "Done."}}}
	for reason, last := range map[model.Stop]journal.Event{
		"":                {Message: answer},
		model.StopRefusal: {Text: "Done."},
	} {
		last.Type = journal.EventTurn
		last.Usage.InputTokens = 10
		turns := recordingOf(&run.Transcript{
			Record: &journal.Record{Reason: string(reason)},
			Offer:  run.Offer{Pin: &journal.Pin{}},
			Events: []journal.Event{lost, last},
		}).Turns
		if len(turns) != 1 || turns[0].Text != "Done." || turns[0].Stop != reason || turns[0].InputTokens != 100 {
			t.Errorf("a run that stopped with %q has the turns %+v", reason, turns)
		}
	}
}
