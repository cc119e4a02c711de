package toolset

import (
	"slices"
	"sync"

	"github.com/agt/agt/engine/tool"
)

// seen is what an outside client has seen of the project's files. It is safe for concurrent use.
type seen struct {
	mu     sync.Mutex
	sights []tool.Sight
	known  map[tool.Sight]bool
}

// add records each sight only once, since a client may read the same file any number of times.
func (s *seen) add(sights []tool.Sight) {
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

func (s *seen) all() []tool.Sight {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.sights)
}
