package toolset

import (
	"context"
	"fmt"
	"sync"

	"github.com/agt/agt/engine/internal/policy"
	"github.com/agt/agt/engine/tool"
	"github.com/agt/agt/layering"
)

// freshness keeps the index from lagging behind a caller's own calls. Any call
// with side effects may have changed files, so the next read of the index syncs first.
type freshness struct {
	mu    sync.Mutex
	stale bool
}

// keep wraps a tool that may make the index stale, or that reads it. A nil freshness wraps nothing.
func (f *freshness) keep(s *Scope, impl tool.Tool, definition layering.Tool) tool.Tool {
	run := impl.Run
	switch {
	case f == nil:
	case !policy.ReadOnly(impl.Needs):
		impl.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			defer f.expire()
			return run(ctx, call)
		}
	case definition.Traits.ReadsSources || definition.Traits.ListsSources:
		impl.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
			f.restore(ctx, s)
			return run(ctx, call)
		}
	}
	return impl
}

func (f *freshness) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stale = true
}

// restore syncs the scope's folders if they are stale. Reads that are made together wait for the one sync.
func (f *freshness) restore(ctx context.Context, s *Scope) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stale {
		return
	}
	folders := s.Folders()
	if len(folders) == 0 {
		return
	}
	err := s.Knowledge().Unattended().Refresh(ctx, folders...)
	f.stale = err != nil
	if err != nil && ctx.Err() == nil {
		s.host.Warn(fmt.Sprintf("the index may lack the latest changes: %v", err))
	}
}
