package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

const briefProblemWidth = 200

func (c diffCmd) behaviour(a *app, e *engine.Engine) error {
	diff, err := e.History().Behaviour(a.ctx, c.Revision)
	if err == nil && len(diff.Tests) == 0 {
		err = a.expectProject(e, false)
	}
	if err != nil {
		return err
	}
	defer a.warnOfStaged(e)
	return a.print(diff, func(p *render.Printer) {
		if c.Format == formatMarkdown {
			p.Printf("%s", behaviourComment(diff).Finish(c.asText("--behaviour")))
		} else {
			printBehaviour(p, diff)
		}
	})
}

func changedTests(diff *engine.BehaviourDiff) []engine.TestChange {
	return slices.DeleteFunc(slices.Clone(diff.Tests), func(test engine.TestChange) bool { return test.Change == "same" })
}

// verdicts says how a test came out before and after the change. A new or deleted test has only one verdict.
func verdicts(test engine.TestChange) string {
	switch {
	case test.Before == "" || test.Before == test.After:
		return test.After
	case test.After == "":
		return "was " + test.Before
	}
	return test.Before + " → " + test.After
}

func staleNotice(diff *engine.BehaviourDiff) string {
	return "This leaves out what the agents would do now in " + render.Count(len(diff.Stale), "stale test")
}

func printBehaviour(p *render.Printer, diff *engine.BehaviourDiff) {
	p.Line("%s.", diff.Summary)
	if len(diff.Stale) > 0 {
		p.Line("%s: %s", p.Yellow(staleNotice(diff)), strings.Join(diff.Stale, ", "))
		p.Hint("renew the recordings with `agt test --live --update`")
	}
	for _, test := range changedTests(diff) {
		style := p.Yellow
		switch test.Change {
		case "broke":
			style = p.Red
		case "fixed":
			style = p.Green
		}
		p.Line("\n%s %s %s", style(test.Change), p.Bold(test.Name), p.Dim("("+verdicts(test)+")"))
		for _, problem := range test.Problems {
			p.Line("%s", render.Brief(problem, briefProblemWidth))
		}
		for _, difference := range test.Differences {
			p.Line("%s", p.Cyan(difference.Part+":"))
			p.Diff(difference.Diff)
		}
	}
}

func behaviourComment(diff *engine.BehaviourDiff) *render.Comment {
	comment := &render.Comment{}
	comment.Add("**" + diff.Summary + ".**\n\n")
	if len(diff.Stale) > 0 {
		comment.Add(fmt.Sprintf("%s: %s. Renew the recordings with `agt test --live --update`.\n\n",
			staleNotice(diff), render.Code(strings.Join(diff.Stale, ", "))))
	}
	for _, test := range changedTests(diff) {
		var part strings.Builder
		fmt.Fprintf(&part, "#### %s %s (%s)\n\n", test.Change, render.Code(test.Name), verdicts(test))
		for _, problem := range test.Problems {
			fmt.Fprintf(&part, "%s\n\n", render.Code(problem))
		}
		for _, difference := range test.Differences {
			fmt.Fprintf(&part, "Its %s:\n\n%s\n", difference.Part, render.DiffBlock(difference.Diff))
		}
		comment.Add(part.String())
	}
	return comment
}
