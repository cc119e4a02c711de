package wire

import (
	"bytes"
	"slices"
	"sync"

	"github.com/agt/agt/engine/model"
)

// memo caches the result of converting each message of the last request. Every request holds
// the whole conversation, so without it a run's work would grow with the square of its length.
type memo[T any] struct {
	mu      sync.Mutex
	sources []source
	made    []T
}

// source is what a value in a memo was made of.
type source struct {
	message model.Message
	form    any
}

// convert returns produce(i) for each message, but calls it only from the first message that
// differs from last time, in itself or in its form. So produce(i) may depend only on the messages
// up to i and on form(i), which must be comparable. The caller must not change the result.
func (m *memo[T]) convert(messages []model.Message, form func(i int) any, produce func(i int) T) []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	same := 0
	for same < min(len(messages), len(m.sources)) && m.sources[same].is(messages[same], form(same)) {
		same++
	}
	if same < len(m.sources) {
		m.sources = slices.Delete(m.sources, same, len(m.sources))
		m.made = slices.Clone(m.made[:same]) // An earlier request may still be reading these.
	}
	for i := same; i < len(messages); i++ {
		m.made = append(m.made, produce(i))
		m.sources = append(m.sources, source{copyOf(messages[i]), form(i)})
	}
	return m.made
}

// is reports whether a message and its form are unchanged. It is fast even for
// long texts, since Go does not compare the bytes of two strings that share their memory.
func (s source) is(message model.Message, form any) bool {
	return s.form == form && s.message.Role == message.Role && slices.EqualFunc(s.message.Parts, message.Parts, samePart)
}

func samePart(a, b model.Part) bool {
	return a.Text == b.Text && equalBy(a.Call, b.Call, sameCall) && equalBy(a.Result, b.Result, sameResult) &&
		equalBy(a.Reasoning, b.Reasoning, sameReasoning) && equalBy(a.Media, b.Media, sameMedia)
}

func equalBy[T any](a, b *T, equal func(T, T) bool) bool {
	return a == b || a != nil && b != nil && equal(*a, *b)
}

func sameCall(a, b model.Call) bool { return a == b }

func sameResult(a, b model.Result) bool {
	return a.CallID == b.CallID && a.Text == b.Text && a.IsError == b.IsError && slices.EqualFunc(a.Media, b.Media, sameMedia)
}

func sameReasoning(a, b model.Reasoning) bool {
	return a.Format == b.Format && bytes.Equal(a.Data, b.Data)
}

func sameMedia(a, b model.Media) bool { return a.MIMEType == b.MIMEType && bytes.Equal(a.Data, b.Data) }

// copyOf returns a message that stays as it is when its owner edits the original.
// Only the bytes of media and of reasoning are shared, which nobody edits.
func copyOf(message model.Message) model.Message {
	message.Parts = slices.Clone(message.Parts)
	for i := range message.Parts {
		part := &message.Parts[i]
		part.Call = clone(part.Call)
		part.Reasoning = clone(part.Reasoning)
		part.Media = clone(part.Media)
		part.Result = clone(part.Result)
		if part.Result != nil {
			part.Result.Media = slices.Clone(part.Result.Media)
		}
	}
	return message
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
