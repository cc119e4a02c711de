package cli

import (
	"fmt"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
)

type sourcesCmd struct{}

func (sourcesCmd) Run(a *app, e *engine.Engine) error {
	sources, err := e.Knowledge().Sources(a.ctx)
	if err != nil {
		return err
	}
	return a.print(map[string][]index.SourceStatus{"sources": append([]index.SourceStatus{}, sources...)}, func(p *render.Printer) {
		if len(sources) == 0 && e.Snapshot().Diagnostics.HasErrors() {
			a.err.Line("No source is usable. `agt validate` shows the project's errors.")
			return
		}
		if len(sources) == 0 {
			a.err.Line("No sources yet. `agt init` sets one up.")
			return
		}
		table := p.Table("SOURCE", "DOCUMENTS", "CHUNKS", "SIZE", "SYNCED", "HEALTH")
		for _, s := range sources {
			synced := "never"
			if !s.SyncedAt.IsZero() {
				synced = render.Ago(s.SyncedAt)
			}
			health := p.Green("ok")
			if !s.Healthy {
				health = p.Red(s.Problem)
			}
			table.Row(p.Bold(s.Name), s.Documents, s.Chunks, size(s.Bytes), synced, health)
		}
		table.Flush()
	})
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
