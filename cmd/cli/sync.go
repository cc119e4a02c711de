package cli

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/index"
)

type syncCmd struct {
	Sources []string `arg:"" optional:"" name:"source" predictor:"source" help:"A source such as filesystem:project; all by default."`
	Full    bool     `help:"Read every file again."`
	DryRun  bool     `help:"Only count what would change."`
}

func (c syncCmd) Run(a *app, e *engine.Engine) error {
	if len(c.Sources) == 1 && c.Sources[0] == "all" {
		c.Sources = nil
	}
	began := time.Now()
	progress, done := a.progress()
	report, err := e.Knowledge().Sync(a.ctx, index.SyncOptions{Sources: c.Sources, Full: c.Full, DryRun: c.DryRun, Progress: progress})
	done()
	if err != nil {
		return err
	}
	return a.print(report, func(p *render.Printer) {
		note := "in " + render.Duration(time.Since(began))
		if c.DryRun {
			note = "(dry run)"
		}
		p.Line("%d added, %d updated, %d removed, %d unchanged, %d skipped %s",
			report.Added, report.Updated, report.Removed, report.Unchanged, report.Skipped, p.Dim(note))
		printFileNotes(a.err, "skipped", report.Skips)
		printFileNotes(a.err, "warning", report.Warnings)
	})
}

// printFileNotes writes a line for each reason, with the first file that it applies to.
func printFileNotes(p *render.Printer, kind string, notes []index.FileNote) {
	counts := map[string]int{}
	for _, n := range notes {
		counts[n.Reason]++
	}
	for _, n := range notes {
		if count := counts[n.Reason]; count == 1 {
			p.Line("%s: %s: %s", p.Yellow(kind), n.Path, n.Reason)
		} else if count > 1 {
			p.Line("%s: %s and %d more: %s", p.Yellow(kind), n.Path, count-1, n.Reason)
		}
		delete(counts, n.Reason)
	}
}

// progress draws a sync's progress on a terminal, until done is called.
func (a *app) progress() (update func(index.Progress), done func()) {
	if !a.err.IsTerminal() {
		return nil, func() {}
	}
	var bar *progressbar.ProgressBar
	var stage string
	// A bar that cannot be drawn is no reason to stop a sync.
	done = func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
	return func(p index.Progress) {
		if label := p.Source + ": " + p.Stage; bar == nil || label != stage {
			done()
			stage = label
			// A total of -1 draws a spinner.
			bar = progressbar.NewOptions(cmp.Or(p.Total, -1), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(render.Escape(stage)),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
				progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetRenderBlankState(true))
		}
		_ = bar.Set(p.Done)
	}, done
}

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
		} else if len(sources) == 0 {
			a.err.Line("No sources yet. `agt init` sets one up.")
			return
		}
		table := p.Table("SOURCE", "DOCUMENTS", "CHUNKS", "SIZE", "SYNCED", "HEALTH")
		for _, s := range sources {
			synced, health := "never", p.Green("ok")
			if !s.SyncedAt.IsZero() {
				synced = render.Ago(s.SyncedAt)
			}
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
