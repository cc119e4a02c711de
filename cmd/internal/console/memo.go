package console

import (
	"maps"
	"sync"
	"time"

	"github.com/agt/agt/layering"
)

// A cached answer lasts keepFactor times as long as it took to compute, and at most keepAtMost.
// So pages that refresh often spend only a small share of the time on computing.
const (
	keepFactor = 20
	keepAtMost = 15 * time.Second
)

// memo caches the answers to slow questions about the whole project, until the projectState changes.
// Answers also expire, because the state misses a few things, such as a .gitignore in a subfolder.
type memo struct {
	mu      sync.Mutex
	state   projectState
	answers map[string]answer
}

type projectState struct {
	snapshot *layering.Snapshot
	// changes counts submitted forms, and edits of watched files: resources, their programs, the policy and the trust file.
	changes int64
	git     string
}

func (c *Console) projectState() projectState {
	snapshot := c.engine.Snapshot()
	return projectState{snapshot, c.changes.Load(), gitStamp(snapshot.Project.Root)}
}

type answer struct {
	value   any
	expires time.Time
}

// remember returns the cached answer to a question, or else calls work and caches its result.
// Errors are not cached. Callers share the answer, and must not change it.
func remember[T any](c *Console, question string, work func() (T, error)) (T, error) {
	state := c.projectState()
	if value, ok := c.memo.get(state, question); ok {
		return value.(T), nil
	}
	began := time.Now()
	value, err := work()
	if err == nil {
		keep := min(keepFactor*time.Since(began), keepAtMost)
		c.memo.put(state, question, answer{value, time.Now().Add(keep)})
	}
	return value, err
}

func (m *memo) get(state projectState, question string) (any, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state != state {
		m.state = state
		m.answers = map[string]answer{}
	}
	known := m.answers[question]
	return known.value, time.Now().Before(known.expires)
}

func (m *memo) put(state projectState, question string, a answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state == state {
		maps.DeleteFunc(m.answers, func(_ string, old answer) bool { return time.Now().After(old.expires) })
		m.answers[question] = a
	}
}
