package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/layering/watch"
	"github.com/agt/agt/resources"
)

// maxListed is how many files or tools one report names.
const maxListed = 20

// watchText writes a watch for a person: what each save changed, and nothing that an earlier report said.
type watchText struct {
	app    *app
	engine *engine.Engine
	// shown holds the diagnostics as of the last report.
	shown resources.Diagnostics
}

func (w *watchText) line(format string, args ...any) {
	p := w.app.out
	p.Line("%s %s", p.Dim(time.Now().Format(time.TimeOnly)), render.Sprintf(format, args...))
}

func (w *watchText) event(event engine.WatchEvent) {
	p := w.app.out
	snapshot := w.engine.Snapshot()
	switch event.Event {
	case "synced":
		w.line("synced: %d added, %d updated, %d removed", event.Sync.Added, event.Sync.Updated, event.Sync.Removed)
		return
	case "ready":
		w.line("ready: watching %s in %s", render.Count(len(snapshot.Entries), "resource"), snapshot.Project.Root)
	}
	for _, change := range event.Changed {
		var remark render.Text
		entry, exists := snapshot.Entry(change.ID)
		switch {
		case entry.Stale:
			remark = render.Sprintf(": %s, so its last good version stays", p.Red("invalid"))
		case exists && !entry.Valid:
			remark = render.Sprintf(": %s", p.Red("invalid"))
		case change.Cosmetic:
			remark = p.Dim(": cosmetic")
		}
		w.line("%s %s%s", changeMark(p, change.Change), p.Bold(change.ID), remark)
	}
	for _, file := range event.Files[:min(len(event.Files), maxListed)] {
		change := "modified"
		if _, err := os.Lstat(snapshot.Project.Abs(file)); errors.Is(err, fs.ErrNotExist) {
			change = "deleted"
		}
		w.line("%s %s", changeMark(p, change), file)
	}
	if more := len(event.Files) - maxListed; more > 0 {
		w.line("and %s", render.Count(more, "more file"))
	}
	if event.Event == "ready" || len(event.Changed)+len(event.Files) > 0 {
		printAuthority(p, "  ", event.Authority)
		p.Diagnostics(w.news(event))
		w.shown = event.Diagnostics
	}
}

// news returns the diagnostics that the last report did not have, and all the errors in the files just saved.
// A diagnostic that has only moved to another line is not new.
func (w *watchText) news(event engine.WatchEvent) resources.Diagnostics {
	known := map[[2]string]int{}
	for _, d := range w.shown {
		known[[2]string{d.File, d.Message}]++
	}
	var news resources.Diagnostics
	for _, d := range event.Diagnostics {
		key := [2]string{d.File, d.Message}
		saved := slices.ContainsFunc(event.Changed, func(change watch.Change) bool { return change.File == d.File })
		if known[key] <= 0 || saved && d.Severity == resources.SeverityError {
			news = append(news, d)
		}
		known[key]--
	}
	return news
}

func (w *watchText) slow(server string, logged []string) {
	w.line("%s", w.app.out.Dim("waiting for "+server+", which has not answered yet; a save starts it anew"))
	for _, line := range logged {
		w.app.out.Line("  | %s", render.Brief(line, 200))
	}
}

func (w *watchText) probed(probed engine.Probed) {
	p := w.app.out
	if probed.Err != nil {
		failure := w.app.describe(probed.Err).Error
		w.line("%s %s", p.Red("error:"), condense(failure.Message))
		p.Hint(failure.Hint)
		return
	}
	now := probed.Probe
	before := cmp.Or(probed.Before, &engine.Probe{})
	summary := toolsSummary(now.Tools)
	if change := totalTokens(now.Tools) - totalTokens(before.Tools); probed.Before != nil && change != 0 {
		summary += string(render.Sprintf(" (%+d)", change))
	}
	if len(probed.Added)+len(probed.Removed)+len(probed.Changed) == 0 && len(now.Tools) > 0 {
		summary += ", as before"
	}
	w.line("probed %s: %s", p.Bold(probed.Server), summary)
	w.printTools(probed)
	w.printNames("prompt", promptNames(before), promptNames(now))
	w.printNames("resource", resourceNames(before), resourceNames(now))
	if probed.Before != nil && before.Instructions != now.Instructions {
		p.Line("  %s instructions", changeMark(p, "changed"))
		w.printDiff(udiff.Unified("before", "now", before.Instructions+"\n", now.Instructions+"\n"))
	}
	w.printWarnings(shortWarnings(before), shortWarnings(now))
}

// condense drops from a server's quoted output the repeats of a line, and the stack frames inside Node.js.
func condense(message string) string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "  |     at ") && strings.Contains(line, "node:") && strings.HasSuffix(line, ")")
	})
	return strings.Join(slices.Compact(lines), "\n")
}

func (w *watchText) printWarnings(before, now []string) {
	p := w.app.out
	for _, warning := range missingFrom(before, now) {
		p.Line("  %s %s", p.Yellow("warning:"), warning)
	}
	if gone := len(missingFrom(now, before)); gone > 0 {
		p.Line("  %s %s; %d left", p.Green("gone:"), render.Count(gone, "warning"), len(now))
	}
}

func (w *watchText) printTools(probed engine.Probed) {
	p := w.app.out
	for _, t := range probed.Probe.Tools {
		if slices.Contains(probed.Added[:min(len(probed.Added), maxListed)], t.Name) {
			description := p.Dim(render.Brief(t.Description, 60))
			p.Line("  %s %s(%s) %s", changeMark(p, "added"), p.Bold(t.Name), parameters(t.InputSchema), description)
		}
	}
	if more := len(probed.Added) - maxListed; more > 0 {
		p.Line("  %s %s", changeMark(p, "added"), render.Count(more, "more tool"))
	}
	for _, name := range probed.Removed {
		p.Line("  %s %s", changeMark(p, "removed"), p.Bold(name))
	}
	for _, name := range probed.Changed {
		p.Line("  %s %s", changeMark(p, "changed"), p.Bold(name))
		w.printDiff(probed.Diffs[name])
	}
}

// printDiff leaves out a diff's headings, since the line above it names its subject.
func (w *watchText) printDiff(diff string) {
	p := w.app.out
	for line := range render.DiffLines(diff) {
		if line.Kind != "file" && line.Kind != "hunk" {
			p.Line("    %s", p.DiffLine(line))
		}
	}
}

func (w *watchText) printNames(noun string, before, now []string) {
	p := w.app.out
	if added := missingFrom(before, now); len(added) > 0 {
		p.Line("  %s %s %s", changeMark(p, "added"), noun, render.Brief(join(added), 200))
	}
	if removed := missingFrom(now, before); len(removed) > 0 {
		p.Line("  %s %s %s", changeMark(p, "removed"), noun, render.Brief(join(removed), 200))
	}
}

func promptNames(probe *engine.Probe) (names []string) {
	for _, prompt := range probe.Prompts {
		names = append(names, prompt.Name+"("+promptArguments(prompt)+")")
	}
	return names
}

func resourceNames(probe *engine.Probe) (names []string) {
	for _, r := range slices.Concat(probe.Resources, probe.ResourceTemplates) {
		names = append(names, cmp.Or(r.URI, r.URITemplate))
	}
	return names
}

// shortWarnings returns the first line and the hint of each warning. It drops the diff against a lock,
// which holds every change since the lock was written and not only those of this save.
func shortWarnings(probe *engine.Probe) (warnings []string) {
	for _, warning := range probe.Warnings {
		first, _, _ := strings.Cut(warning, "\n")
		first = strings.TrimSuffix(first, ":")
		if i := strings.LastIndex(warning, "\n  hint: "); i >= 0 {
			first += warning[i:]
		}
		warnings = append(warnings, first)
	}
	return warnings
}

// missingFrom returns the items that list lacks.
func missingFrom(list, items []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(list, item) })
}

func (w *watchText) tested(report *engine.TestReport, err error) {
	if err != nil {
		w.app.printError(err)
		return
	}
	var took time.Duration
	for _, result := range report.Tests {
		took += time.Duration(result.Milliseconds) * time.Millisecond
	}
	w.line("ran %s", render.Count(len(report.Tests), "test"))
	printTestReport(w.app.out, report, false, took)
}
