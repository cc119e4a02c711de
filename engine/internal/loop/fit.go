package loop

import (
	"context"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/journal"
	"github.com/agt/agt/engine/model"
)

// A provider caches the start of a request, and only while that stays the same.
// So a conversation is left alone until it is too long. Then it is shortened by
// much at once, and the journal records how, for all later turns and follow-ups.

// These are estimates: tokenizers differ, and a provider that refuses a request gets a shorter one.
const (
	bytesPerToken  = 4
	tokensPerMedia = 1500
)

// room returns the tokens that the conversation may take. A quarter of the
// window is left for the reply, and for error in the estimate.
func (l *Loop) room(m *Model) int { return m.ContextWindow*3/4 - l.fixedTokens() }

// fixedTokens returns the size of what every request holds.
func (l *Loop) fixedTokens() int {
	size := len(l.System)
	for _, t := range l.Tools.Usable() {
		size += toolBytes(t.Tool)
	}
	return size / bytesPerToken
}

// fit returns the conversation, shortened as far as the model's context window demands.
func (l *Loop) fit(ctx context.Context, run *journal.State, m *Model) (journal.Conversation, error) {
	c := run.Conversation()
	room := l.room(m)
	if m.ContextWindow == 0 || tokens(c) <= room {
		return c, nil
	}
	if cut := summaryCut(c, run.ID, room); cut > 0 {
		if err := l.summarise(ctx, run, m, cut); err != nil {
			return c, err
		}
		c = run.Conversation()
	}
	if cut := elisionCut(c, room/2); cut > 0 {
		if err := l.record(ctx, journal.Event{Type: journal.EventElided, Mark: c.Steps[cut].At}); err != nil {
			return c, err
		}
		c = run.Conversation()
	}
	trimResults(c.Steps[len(c.Steps)-1].Results, tokens(c)-room)
	return c, nil
}

// elisionCut returns how many of the oldest steps to elide, to come down to
// target tokens or as near as it can. The newest step is never among them.
func elisionCut(c journal.Conversation, target int) (cut int) {
	size := tokens(c)
	for i, step := range c.Steps[:len(c.Steps)-1] {
		saved := stepTokens(step) - elidedTokens(step)
		if size > target && saved > 0 {
			size -= saved
			cut = i + 1
		}
	}
	return cut
}

// summaryCut returns how many of the oldest steps a summary should stand for:
// none if eliding makes enough room. The run's own input is always kept whole.
func summaryCut(c journal.Conversation, run string, room int) int {
	input := slices.IndexFunc(c.Steps, func(s journal.Step) bool { return s.At == journal.Mark{Run: run} })
	room -= stepTokens(c.Steps[input])
	sizes := make([]int, len(c.Steps))
	older := len(c.Summary) / bytesPerToken
	for i, step := range c.Steps {
		if i != input {
			sizes[i] = elidedTokens(step)
			older += sizes[i]
		}
	}
	if room < minSummaryRoom || older <= room*2/3 {
		return 0
	}

	// The newest steps stay as they are, within a quarter of the room.
	cut := len(c.Steps) - 1
	kept := sizes[cut]
	for cut > 0 && kept+sizes[cut-1] <= room/4 {
		cut--
		kept += sizes[cut]
	}
	// An earlier run is summarised whole or not at all.
	for cut < input && c.Steps[cut].At.Message > 0 {
		cut++
	}
	if !slices.ContainsFunc(sizes[:cut], func(size int) bool { return size > 0 }) {
		return 0
	}
	return cut
}

// trimResults shortens results in place, first to last, by excess tokens. Each keeps as much of its start as fits.
func trimResults(results []model.Result, excess int) {
	for i := range results {
		result := &results[i]
		if excess <= 0 || len(result.Text) <= len(journal.Elided) && result.Media == nil {
			continue
		}
		before := resultTokens(*result)
		keep := max(0, len(result.Text)-excess*bytesPerToken-len(journal.Elided))
		result.Text = strings.ToValidUTF8(result.Text[:keep], "") + journal.Elided
		result.Media = nil
		excess -= before - resultTokens(*result)
	}
}

func tokens(c journal.Conversation) int {
	size := len(c.Summary) / bytesPerToken
	for _, step := range c.Steps {
		size += stepTokens(step)
	}
	return size
}

func stepTokens(step journal.Step) int {
	var bytes, size int
	for _, part := range step.Message.Parts {
		bytes += len(part.Text)
		if part.Call != nil {
			bytes += len(part.Call.Tool) + len(part.Call.Arguments)
		}
		if part.Media != nil {
			size += tokensPerMedia
		}
	}
	for _, result := range step.Results {
		size += resultTokens(result)
	}
	return size + bytes/bytesPerToken
}

func elidedTokens(step journal.Step) int {
	step.Elide()
	return stepTokens(step)
}

func resultTokens(r model.Result) int {
	return len(r.Text)/bytesPerToken + len(r.Media)*tokensPerMedia
}
