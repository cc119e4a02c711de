package loop

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agt/agt/engine/internal/journal"
)

// quotedBytes is how much of a call's arguments, or of its result, the summariser reads.
const quotedBytes = 2000

// entry is a part of a transcript. Its text says who it is from, so that a request can begin with any entry.
type entry struct {
	// step is the index of the step that it comes from.
	step int
	text string
}

// transcribe writes steps as entries of about size bytes at most.
// What the person and the model said is all there. Calls and results are shortened.
func transcribe(steps []journal.Step, size int) (entries []entry) {
	quoted := min(quotedBytes, size)
	for i, step := range steps {
		add := func(label, text string) {
			entries = append(entries, entry{i, fmt.Sprintf("[%s]\n%s\n\n", label, text)})
		}
		label := string(step.Message.Role)
		for said := step.Message.Text(); said != ""; {
			end := pieceEnd(said, size)
			add(label, said[:end])
			said = said[end:]
			label = string(step.Message.Role) + ", continued"
		}
		for _, call := range step.Message.Calls() {
			add("call of "+call.Tool, clip(call.Arguments, quoted))
		}
		for _, result := range step.Results {
			add("result", clip(result.Text, quoted))
		}
	}
	return entries
}

// pieceEnd returns where to cut text within its first size bytes: after a line if it can, or else after a word.
func pieceEnd(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	for _, separator := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[:size], separator); i >= size/2 {
			return i + 1
		}
	}
	end := size
	for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// clip shortens text to about limit bytes, by leaving out its middle.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+"\n[…]\n"+text[len(text)-limit/2:], "")
}
