package cli

import (
	"cmp"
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
	DryRun  bool     `xor:"dry" help:"Only count what would change."`

	DownloadModel bool `xor:"dry" help:"First download the local embedding model, if this machine lacks it."`
}

func (c syncCmd) Run(a *app, e *engine.Engine) error {
	if len(c.Sources) == 1 && c.Sources[0] == "all" {
		c.Sources = nil
	}
	if c.DownloadModel {
		if err := a.downloadModel(e); err != nil {
			return err
		}
	}
	began := time.Now()
	progress, done := a.progress()
	report, err := e.Knowledge().Sync(a.ctx, index.SyncOptions{Sources: c.Sources, Full: c.Full, DryRun: c.DryRun, Progress: progress})
	done()
	text := func(p *render.Printer) {
		note := "in " + render.Duration(time.Since(began))
		if c.DryRun {
			note = "(dry run)"
		}
		p.Line("%d added, %d updated, %d removed, %d unchanged, %d skipped %s",
			report.Added, report.Updated, report.Removed, report.Unchanged, report.Skipped, p.Dim(note))
		printFileNotes(a.err, "skipped", report.Skips)
		printFileNotes(a.err, "warning", report.Warnings)
	}
	if err == nil {
		return a.print(report, text)
	}
	// A source that fails does not stop the others. With --json, the error is the one result.
	if !a.JSON && report.Added+report.Updated+report.Removed+report.Unchanged+report.Skipped > 0 {
		text(a.out)
	}
	return err
}

// downloadModel shows a bar for each file on a terminal, and a line for each elsewhere.
func (a *app) downloadModel(e *engine.Engine) error {
	progress, done := a.progress()
	defer done()
	if progress == nil {
		var file string
		progress = func(p index.Progress) {
			if p.Source != file {
				file = p.Source
				a.err.Line("Downloading %s", file)
			}
		}
	}
	return e.Knowledge().DownloadModel(a.ctx, progress)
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
		label := p.Source + ": " + p.Stage
		if bar == nil || label != stage {
			done()
			stage = label
			bar = newProgressBar(label, p)
		}
		_ = bar.Set(p.Done)
	}, done
}

func newProgressBar(label string, p index.Progress) *progressbar.ProgressBar {
	const unknownTotal = -1 // It draws a spinner.
	return progressbar.NewOptions(cmp.Or(p.Total, unknownTotal),
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(render.Escape(label)),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionShowBytes(p.Stage == "downloading"),
	)
}
