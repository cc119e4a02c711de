package knowledge

import (
	"context"
	"slices"

	"github.com/agt/agt/engine/internal/problem"
	"github.com/agt/agt/index"
)

// rebuildOutdated syncs those of the sources whose index another version of agt wrote, and
// reports whether to read again. It asks for no trust. A source that cannot be synced is
// taken out of sources, with a warning, so that it does not keep the others from answering.
func (v View) rebuildOutdated(ctx context.Context, sources *[]string) bool {
	statuses, err := v.Sources(ctx)
	if err != nil {
		return false
	}
	usable, outdated := v.OrAll(*sources), false
	for _, status := range statuses {
		at := slices.Index(usable, status.Name)
		if !status.Outdated || at < 0 {
			continue
		}
		outdated = true
		err := v.Unattended().syncForSearch(ctx, index.SyncOptions{Sources: []string{status.Name}})
		if err != nil && ctx.Err() == nil {
			v.indexes.Warn(status.Name + " is left out, because its index could not be rebuilt: " + problem.Explain(err))
			usable = slices.Delete(usable, at, at+1)
		}
	}
	if !outdated || len(usable) == 0 {
		return false
	}
	*sources = usable
	return true
}
