package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

type agentContinueCmd struct {
	runArg
	messageArgs
	messageFlags
	runFlags
}

func (c agentContinueCmd) Run(a *app, e *engine.Engine) error {
	input, err := c.read(a, "the agent")
	if err != nil {
		return err
	}
	putOffCollection()
	return c.follow(a, func(options engine.RunOptions) (*engine.Run, error) {
		options.Model = c.Model
		if err := c.addTo(a, &options); err != nil {
			return nil, err
		}
		return followUp(a.ctx, e.Runs(), c.ID, input, options)
	})
}

// promptQuestion puts a model's question to the person. A number picks that choice.
func (a *app) promptQuestion(ctx context.Context, question engine.Question) (string, error) {
	printQuestion(a.err, question)
	answer := a.person.askText(ctx, "Your answer (or Enter, to answer later):")
	return pickChoice(question, answer), nil
}

// pickChoice returns the choice that printQuestion shows under the number in answer, or else answer.
func pickChoice(question engine.Question, answer string) string {
	n, err := strconv.Atoi(strings.TrimSpace(answer))
	if err != nil || n < 1 || n > len(question.Choices) {
		return answer
	}
	return question.Choices[n-1]
}

// followUp continues a run. If the run has asked a question and input is a number, it sends the choice with that number.
func followUp(ctx context.Context, runs engine.Runs, id, input string, options engine.RunOptions) (*engine.Run, error) {
	if _, err := strconv.Atoi(strings.TrimSpace(input)); err != nil {
		return runs.Continue(ctx, id, input, options)
	}
	parent, _, err := runs.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if parent.Reason == "question" || parent.Reason == "answered" {
		input = pickChoice(*parent.Question, input)
	}
	return runs.Continue(ctx, parent.ID, input, options)
}

func printQuestion(p *render.Printer, question engine.Question) {
	p.Line("%s", p.Yellow(strings.TrimSuffix("question from "+question.Agent, " from ")+":"))
	for line := range strings.Lines(question.Text) {
		p.Wrapped("  ", render.Sprintf("%s", strings.TrimSuffix(line, "\n")))
	}
	for i, choice := range question.Choices {
		p.Wrapped(render.Sprintf("  %d. ", i+1), render.Sprintf("%s", choice))
	}
}
