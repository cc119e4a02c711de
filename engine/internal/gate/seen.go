package gate

import (
	"slices"
	"sync"

	"github.com/agt/agt/engine/tool"
)

// Seen is what a conversation has seen of the project's files. It is safe for concurrent use.
type Seen struct {
	mu     sync.Mutex
	sights []tool.Sight
	known  map[tool.Sight]bool
}

// Add records each sight only once, since an outside client may read the same file any number of times.
func (s *Seen) Add(sights []tool.Sight) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[tool.Sight]bool{}
	}
	for _, sight := range sights {
		if !s.known[sight] {
			s.known[sight] = true
			s.sights = append(s.sights, sight)
		}
	}
}

func (s *Seen) all() []tool.Sight {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.sights)
}
