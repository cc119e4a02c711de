package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// printEnding says how a run stands, which calls it was denied, and what to do next.
func printEnding(p *render.Printer, run *engine.Run) {
	printDenied(p, run)
	for _, call := range run.TreeCallsWith(engine.CallUncertain) {
		arguments := render.Brief(call.Arguments, 200)
		p.Line("%s %s %s %s may or may not have taken effect", p.Yellow("uncertain:"), call.ID, call.Tool, arguments)
	}
	for _, call := range awaitingApproval(run) {
		p.Line("%s %s %s", p.Yellow("needs approval:"), call.Tool, render.Brief(call.Arguments, 200))
	}
	if run.Reason == "question" {
		printQuestion(p, *run.Question)
	}
	if run.Status == engine.RunCompleted && strings.TrimSpace(run.Output) == "" && run.Turns > 0 {
		p.Line("%s the model ended with an empty answer", p.Yellow("warning:"))
	}
	printWork(p, run)
	status := p.Status(run.Status)
	if run.Reason != "" && run.Reason != string(run.Status) {
		status = render.Sprintf("%s (%s)", status, run.Reason)
	}
	if run.Detail != "" {
		p.Line("run %s %s: %s", run.ID, status, run.Detail)
		if run.Usage.CostUSD != nil {
			p.Line("%s", p.Dim(totals(run)))
		}
	} else {
		p.Wrapped("", render.Sprintf("run %s %s %s", run.ID, status, p.Dim("· "+totals(run))))
	}
	for _, step := range nextSteps(run) {
		p.Hint(step)
	}
}

// printWork says what a run has changed. Nobody has counted or committed that yet if the run was killed.
func printWork(p *render.Printer, run *engine.Run) {
	diff := "`agt agent diff " + render.Short(run.ID) + "`"
	if run.Reason == "process_died" && run.Branch != "" && run.Root == "" {
		p.Line("its work may not be on branch %s yet %s", run.Branch, p.Dim("· "+diff+" shows it"))
		return
	}
	printFileCounts(p, run, diff+" shows how")
}

// awaitingApproval returns the calls, in a run and those below it, whose approval the run has stopped for.
func awaitingApproval(run *engine.Run) (calls []*engine.Call) {
	if run.Reason != "approval" {
		return nil
	}
	for _, call := range run.TreeCallsWith(engine.CallPending) {
		if call.Approval != "" && call.Child == "" {
			calls = append(calls, call)
		}
	}
	return calls
}

// printDenied lists the denied calls, and then what would let them run.
func printDenied(p *render.Printer, run *engine.Run) {
	for _, call := range run.TreeCallsWith(engine.CallDenied) {
		why := cmp.Or(call.DenialReason, call.Why())
		p.Line("%s %s %s: %s", p.Red("denied:"), call.Tool, render.Brief(call.Arguments, 60), why)
	}
	printRemedies(p, run)
}

// printRemedies says what would let the denied calls run.
func printRemedies(p *render.Printer, run *engine.Run) {
	var hints []string
	for _, call := range run.TreeCallsWith(engine.CallDenied) {
		if call.Approval != "" { // A person was asked, so no flag or setting is missing.
			continue
		}
		if call.Verdict == "ask" {
			hints = append(hints, "nobody could be asked: use --on-approval wait or park, or --approve "+call.Tool)
		}
		hints = append(hints, call.Remedy)
	}
	for i, hint := range hints {
		if slices.Index(hints, hint) == i {
			p.Hint(hint)
		}
	}
}

func totals(run *engine.Run) string {
	turns, calls := treeCounts(run)
	parts := []string{render.Count(turns, "turn"), render.Count(calls, "call")}
	if below := len(run.Tree()) - 1; below > 0 {
		parts = append(parts, render.Count(below, "delegated run"))
	}
	parts = append(parts, spending(run)...)
	return strings.Join(append(parts, render.Duration(run.Active)), " · ")
}

// spending returns the tokens and the cost of some runs and of those they delegated to, added up.
// It leaves out the cost if that of any run is unknown.
func spending(roots ...*engine.Run) []string {
	var runs []*engine.Run
	for _, root := range roots {
		runs = append(runs, root.Tree()...)
	}
	var in, out int
	cost := 0.0
	priced := true
	for _, run := range runs {
		in += run.Usage.InputTokens
		out += run.Usage.OutputTokens
		if run.Usage.CostUSD != nil {
			cost += *run.Usage.CostUSD
		} else if run.Turns > 0 {
			priced = false
		}
	}
	var parts []string
	if in+out > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", in, out))
	}
	if priced && slices.ContainsFunc(runs, func(run *engine.Run) bool { return run.Usage.CostUSD != nil }) {
		parts = append(parts, render.Dollars(cost))
	}
	return parts
}

// nextSteps returns hints on how to go on with a run that has stopped.
func nextSteps(run *engine.Run) (steps []string) {
	if run.Root != "" {
		return []string{fmt.Sprintf("`agt agent inspect %s` shows the whole tree", run.Root)}
	}
	switch run.Reason {
	case "question":
		return []string{fmt.Sprintf("answer with `agt agent continue %s ANSWER`", run.ID)}
	case "max_turns":
		return []string{fmt.Sprintf("go on with `agt agent continue %s 'Go on.'`; --max-turns N gives it more turns", run.ID)}
	case "timeout", "max_total_tokens", "max_tool_calls", "max_cost_usd":
		return []string{fmt.Sprintf("go on, with fresh budgets, with `agt agent continue %s 'Go on.'`", run.ID)}
	}
	paused := run.Status == engine.RunWaiting || run.Status == engine.RunInterrupted
	if !paused || run.Kind == "served" {
		return nil
	}
	for _, call := range run.TreeCallsWith(engine.CallUncertain) {
		const resolve = "find out, then run `agt agent resolve %s --call %s --outcome done` (or retry)"
		steps = append(steps, fmt.Sprintf(resolve, run.ID, call.ID))
	}
	for _, call := range awaitingApproval(run) {
		const decide = "read it with `agt approval list`, then run `agt approval approve %s` (or deny)"
		steps = append(steps, fmt.Sprintf(decide, call.Approval))
	}
	if run.Pin != nil && run.Pin.NotResumable != "" {
		return append(steps, "it cannot go on in another process: "+run.Pin.NotResumable)
	}
	if run.Kind == "queued" {
		return append(steps, "a worker will go on with it")
	}
	return append(steps, fmt.Sprintf("go on with `agt agent resume %s`", run.ID))
}
