package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/engine/model"
)

// printTestReport shows each test that did not pass, and then a summary.
func printTestReport(p *render.Printer, report *engine.TestReport, verbose bool, took time.Duration) {
	if len(report.Tests) == 0 {
		p.Line("No tests yet. `agt agent record last NAME` makes one from the latest run.")
		return
	}
	counts := map[engine.TestStatus]int{}
	var runs, passes, updated int
	for _, result := range report.Tests {
		counts[result.Status]++
		runs += result.Runs
		passes += result.Passes
		if result.Updated {
			updated++
		}
		if verbose || result.Status == engine.TestFailed || result.Status == engine.TestStale {
			p.Line("--- %s: %s (%s)", testLabel(p, result.Status), p.Bold(result.Name), testNote(result))
			printTestDetails(p, result)
		}
	}
	if runs > 0 {
		rate := fmt.Sprintf("%d of %s passed (%d%%)", passes, render.Count(runs, "run"), 100*passes/runs)
		if report.Usage != (model.Usage{}) {
			rate += ", using " + describeUsage(report.Usage)
		}
		p.Line("%s", rate)
	}
	if report.Recorded.InputTokens > 0 {
		p.Line("One recorded run of each test used %s", describeUsage(report.Recorded))
	}
	if updated > 0 {
		p.Line("Wrote %s", render.Count(updated, "recording"))
	}
	var parts []string
	for _, status := range []engine.TestStatus{engine.TestFailed, engine.TestStale, engine.TestPassed, engine.TestSkipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	verdict := p.Green("ok")
	if !report.OK {
		verdict = p.Red("FAIL")
	}
	p.Line("%s: %s in %s", verdict, strings.Join(parts, ", "), render.Duration(took))
}

func testLabel(p *render.Printer, status engine.TestStatus) render.Text {
	switch status {
	case engine.TestPassed:
		return p.Green("PASS")
	case engine.TestSkipped:
		return p.Dim("SKIP")
	case engine.TestStale:
		return p.Yellow("STALE")
	}
	return p.Red("FAIL")
}

func testNote(result engine.TestResult) string {
	note := render.Duration(time.Duration(result.Milliseconds) * time.Millisecond)
	if result.Runs > 1 {
		note = fmt.Sprintf("%d of %d runs passed, %s", result.Passes, result.Runs, note)
	}
	return note
}

// printTestDetails says why a test did not pass.
func printTestDetails(p *render.Printer, result engine.TestResult) {
	const indent = "    "
	p.Diagnostics(result.Diagnostics)
	if result.Reason != "" && len(result.Failures)+len(result.Diagnostics) == 0 {
		p.Indented(indent, result.Reason)
	}
	for _, failure := range result.Failures {
		p.Line("%s%s: %s", indent, p.Cyan(fmt.Sprintf("%s:%d", failure.File, failure.Line)), failure.Key)
		p.Line("%s  expected: %s", indent, failure.Expected)
		first, rest, _ := strings.Cut(firstLines(failure.Got, 20), "\n")
		p.Line("%s       got: %s", indent, first)
		if rest != "" {
			p.Indented(indent+"            ", rest)
		}
	}
	for line := range render.DiffLines(result.Difference) {
		p.Line("%s%s", indent, p.DiffLine(line))
	}
	if result.Hint != "" {
		p.Line("%s%s", indent, result.Hint)
	}
}

func firstLines(text string, limit int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > limit {
		lines = append(lines[:limit], "… and "+render.Count(len(lines)-limit, "more line"))
	}
	return strings.Join(lines, "\n")
}

func describeUsage(used model.Usage) string {
	text := fmt.Sprintf("%d tokens in and %d out", used.InputTokens, used.OutputTokens)
	if used.CostUSD != nil {
		text += ", for " + render.Dollars(*used.CostUSD)
	}
	return text
}

func printTestProgress(p *render.Printer, run engine.TestResult, done, total int) {
	p.Line("%s %s %s %s", p.Dim(fmt.Sprintf("[%d/%d]", done, total)), testLabel(p, run.Status), run.Name, p.Dim(testNote(run)))
}
