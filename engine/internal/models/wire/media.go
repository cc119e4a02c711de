package wire

import (
	"crypto/sha256"
	"sync"

	"github.com/agt/agt/engine/model"
)

// mediaSet holds images and PDFs by their content. It is safe for concurrent use.
type mediaSet struct {
	mu   sync.Mutex
	sums map[[sha256.Size]byte]bool
}

func (s *mediaSet) add(items []model.Media) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sums == nil {
		s.sums = map[[sha256.Size]byte]bool{}
	}
	for _, item := range items {
		s.sums[sha256.Sum256(item.Data)] = true
	}
}

func (s *mediaSet) has(item model.Media) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sums) > 0 && s.sums[sha256.Sum256(item.Data)]
}

func (s *mediaSet) size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sums)
}

// mediaIn returns the images and PDFs of a request.
func mediaIn(req model.Request) (items []model.Media) {
	for _, message := range req.Messages {
		for _, part := range message.Parts {
			if part.Media != nil {
				items = append(items, *part.Media)
			}
			if part.Result != nil {
				items = append(items, part.Result.Media...)
			}
		}
	}
	return items
}

// suspicion is a rejection that a request's media may have caused. Not every server says so when they did.
type suspicion struct {
	media  []model.Media
	report Report
}

// leftOut is told that a request was answered once it had no media. They stay out of later
// requests only if the rejection was about media. New ones are sent, since one bad file may be the cause.
func (m *Model) leftOut(s suspicion) {
	// A server that takes only text may refuse content that is a list of parts.
	if s.report.Mentions("image", "pdf", "media_type", "modal", "must be a string") {
		m.refused.add(s.media)
	}
	if m.Warn == nil {
		return
	}
	warning := "the model at " + m.Client.BaseURL + " answered without seeing the images or PDFs, because it rejected the request that had them"
	if s.report.Message != "" {
		warning += ": " + m.Client.short(s.report.Message)
	}
	m.Warn(warning)
}
