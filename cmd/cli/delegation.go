package cli

import (
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// childEvent shows the progress of a delegated run, indented and under its agent's name.
// The run's text is not shown, since it is meant for the agent that delegated.
func (l *liveRun) childEvent(run *engine.Run, event engine.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.quiet {
		return
	}
	p := l.app.err
	place := l.places[run.ID]
	if call := run.Call(event.Call); call != nil && call.Child != "" {
		l.places[call.Child] = childPlace{call: place.call, depth: place.depth + 1}
	}
	prefix := render.Text(strings.Repeat("  ", place.depth)) + p.Cyan(run.Agent) + " "
	switch event.Type {
	case engine.EventCallStarted, engine.EventCallFinished:
		call := run.Call(event.Call)
		l.printCall(prefix, call, event, 0)
		var doing render.Text
		if event.Type == engine.EventCallStarted {
			doing = p.Cyan(run.Agent) + " " + callTitle(p, call)
		}
		l.showDoing(place.call, doing)
	case engine.EventFallback:
		l.app.warn("the fallback " + event.Model + " takes this turn of " + run.Agent + ": " + event.Text)
	case engine.EventStopped:
		if !l.animated {
			p.Line("%s%s %s", prefix, p.Status(run.Status), p.Dim("· "+totals(run)))
		}
	}
}

// childPlace says which call of the root run a delegated run belongs to, and how many levels below the root it is.
type childPlace struct {
	call  string
	depth int
}

// showDoing records what a delegated run is doing. The status shows it under the call that delegated.
func (l *liveRun) showDoing(call string, doing render.Text) {
	for i := range l.busy {
		if l.busy[i].call == call {
			l.busy[i].below = doing
		}
	}
}

// printTree shows a run and those below it, each with what it has used by itself.
func printTree(p *render.Printer, root *engine.Run) {
	table := p.Table("AGENT", "RUN", "STATUS", "TURNS", "CALLS", "TOKENS IN", "TOKENS OUT", "COST", "INPUT")
	var add func(run *engine.Run, branch, stem string)
	add = func(run *engine.Run, branch, stem string) {
		used := run.Usage
		table.Row(branch+run.Agent, run.ID, p.Status(run.Status), run.Turns, len(run.Calls),
			used.InputTokens, used.OutputTokens, costOrDash(used.CostUSD), render.Brief(run.Input, 30))
		for i, child := range run.Children {
			if i == len(run.Children)-1 {
				add(child, stem+"└ ", stem+"  ")
			} else {
				add(child, stem+"├ ", stem+"│ ")
			}
		}
	}
	add(root, "", "")
	turns, calls := treeCounts(root)
	used := root.TreeUsage()
	table.Row(p.Bold("total"), "", "", turns, calls, used.InputTokens, used.OutputTokens, costOrDash(used.CostUSD), "")
	table.Flush()
}

func treeCounts(root *engine.Run) (turns, calls int) {
	for _, run := range root.Tree() {
		turns += run.Turns
		calls += len(run.Calls)
	}
	return turns, calls
}

func costOrDash(cost *float64) string {
	if cost == nil {
		return "-"
	}
	return render.Dollars(*cost)
}

// printDelegates shows, for each agent that can be delegated to, what it may do when it is reached by that chain of agents.
func printDelegates(p *render.Printer, delegates []engine.Delegate) {
	for _, delegate := range delegates {
		p.Line("\n%s %s", strings.Join(delegate.Ancestors, " → ")+" →", p.Bold(delegate.Agent))
		if len(delegate.Tools) == 0 {
			p.Line("%s", p.Dim("It has no tools."))
			continue
		}
		printDecisions(p, delegate.Tools)
		for _, t := range delegate.Tools {
			held := slices.Concat(t.Sources, t.Paths)
			switch {
			case t.Verdict == "deny":
			case t.Sandbox != nil:
				p.Line("%s runs in a sandbox that %s.", t.Name, t.Sandbox.String())
			case len(held) > 0:
				p.Line("%s reaches only %s.", t.Name, strings.Join(held, ", "))
			}
		}
	}
}

// warnOfWithheldBelow warns of the tools that a delegate loses because an agent above it does not permit them.
func warnOfWithheldBelow(a *app, e *engine.Engine, name string) {
	delegates, _ := e.Tools().Delegates(name) // the run reports what is wrong
	warned := map[string]bool{}
	for _, delegate := range delegates {
		for _, t := range delegate.Tools {
			byAncestor := slices.ContainsFunc(delegate.Ancestors, func(above string) bool {
				return e.Snapshot().Agents[above].Origin.File == t.File
			})
			warning := t.Name + " is not offered to " + delegate.Agent + ": " + t.Why()
			if t.Verdict == "deny" && byAncestor && !warned[warning] {
				warned[warning] = true
				a.warn(warning)
			}
		}
	}
}
