package loop

import (
	"strings"

	"github.com/agt/agt/engine/model"
)

const (
	// These are estimates: tokenizers differ, and a provider that refuses a
	// request gets a shorter one.
	bytesPerToken  = 4
	tokensPerMedia = 1500

	elided = "[elided to fit the context window]"
)

// tokens estimates the size of a request.
func tokens(req model.Request) int {
	size, results := len(req.System), 0
	for _, t := range req.Tools {
		size += len(t.Name) + len(t.Description) + len(t.InputSchema)
	}
	for _, message := range req.Messages {
		for _, part := range message.Parts {
			size += len(part.Text)
			if part.Call != nil {
				size += len(part.Call.Tool) + len(part.Call.Arguments)
			}
			if part.Result != nil {
				results += resultTokens(part.Result)
			}
		}
	}
	return size/bytesPerToken + results
}

func resultTokens(r *model.Result) int {
	return len(r.Text)/bytesPerToken + len(r.Media)*tokensPerMedia
}

// elide shortens tool results in place, oldest first, until req is within
// budget tokens. Every call keeps its result, and the newest results keep as
// much of their start as fits. It reports whether it shortened any.
func elide(req model.Request, budget int) (shortened bool) {
	excess := tokens(req) - budget
	for i, message := range req.Messages {
		for _, part := range message.Parts {
			result := part.Result
			if excess <= 0 || result == nil || (len(result.Text) <= len(elided) && result.Media == nil) {
				continue
			}
			before, keep := resultTokens(result), 0
			if i == len(req.Messages)-1 {
				keep = max(0, len(result.Text)-excess*bytesPerToken-len(elided))
			}
			result.Text, result.Media = strings.ToValidUTF8(result.Text[:keep], "")+elided, nil
			excess -= before - resultTokens(result)
			shortened = true
		}
	}
	return shortened
}
