package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
)

// shownAgain is how many of the last messages a chat shows when it continues an earlier conversation.
const shownAgain = 3

func promptLabel(p *render.Printer) render.Text { return p.Bold(p.Cyan(">")) }

// say writes a text that comes from agt and not from the model, wrapped to the terminal.
func (c *chat) say(text render.Text) { c.err.Wrapped("", text) }

func (c *chat) printGreeting() {
	model := c.describeModel(c.modelAlias())
	if agent := c.engine.Snapshot().Agents[c.agent]; agent != nil {
		model = cmp.Or(agent.Harness, model)
	}
	c.say(render.Sprintf("%s %s", c.err.Bold(c.agent), c.err.Dim("· "+model)))
	c.say(c.err.Dim("/help lists commands and keys. Esc stops a turn, and Ctrl-D leaves."))
}

// describeModel returns the provider and the model that an alias stands for.
func (c *chat) describeModel(alias string) string {
	m := c.engine.Snapshot().Config.Models[alias]
	if m == nil {
		return alias
	}
	return strings.TrimSuffix(m.Provider+"/"+m.Model, "/")
}

// printConversation shows the last messages of an earlier conversation, and how its last run ended.
func (c *chat) printConversation(exchanges []engine.Exchange) {
	if len(exchanges) == 0 {
		return
	}
	if left := len(exchanges) - shownAgain; left > 0 {
		const format = "\n… %s, up to run %s"
		c.say(c.err.Dim(fmt.Sprintf(format, render.Count(left, "earlier message"), exchanges[left-1].Run.ID)))
		exchanges = exchanges[left:]
	}
	for _, exchange := range exchanges {
		c.printExchange(exchange)
	}
	c.printEnding(c.err, c.last())
}

func (c *chat) printExchange(exchange engine.Exchange) {
	const longestInput = 10
	p := c.err
	input := render.Hang(promptLabel(p)+" ", render.Sprintf("%s", exchange.Run.Input), p.Room())
	if len(input) > longestInput {
		input = append(input[:longestInput], p.Dim("  …"))
	}
	p.Line("")
	p.Rows(input)
	p.Line("")
	for _, event := range exchange.Events {
		switch {
		case event.Type == engine.EventTurn && event.Message != nil:
			p.Rows(p.Markdown().Render(event.Message.Text()))
		case event.Type == engine.EventCallFinished:
			printFinishedCall(p, "", exchange.Run.Call(event.Call), event, 0)
		}
	}
}

// printEnding says what a message used, and why it has no answer if it has none.
func (c *chat) printEnding(p *render.Printer, run *engine.Run) {
	printRemedies(p, run)
	switch {
	case run.Reason == "question":
		printQuestion(p, *run.Question)
		c.say(p.Dim("Your next message answers it."))
	case run.Reason == "approval" && (run.OnApproval == "park" || run.OnApproval == "wait"):
		printEnding(p, run)
		return
	case len(run.TreeCallsWith(engine.CallUncertain)) > 0 && !run.Status.Final() && c.person == nil:
		printEnding(p, run)
		return
	case run.Status == engine.RunCompleted && strings.TrimSpace(run.Output) == "":
		c.say(p.Yellow("The model ended with an empty answer."))
	case run.Status == engine.RunFailed, run.Reason == "model_unavailable":
		c.say(render.Sprintf("%s %s", p.Red("stopped:"), cmp.Or(run.Detail, run.Reason)))
		c.say(p.Dim("Send a message to go on."))
	case run.Status != engine.RunCompleted:
		c.say(p.Yellow("Stopped.") + " " + p.Dim("Send a message to go on."))
	}
	printFileCounts(p, run, "/diff, /undo")
	if run.Turns > 0 {
		c.say(p.Dim(strings.Join(append(spending(run), render.Duration(run.Active)), " · ")))
	}
}

func (c *chat) printTotals() {
	parts := append([]string{render.Count(len(c.runs), "message")}, spending(c.runs...)...)
	c.say(render.Sprintf("%s", strings.Join(parts, " · ")))
}

// printWayBack shows the conversation's totals, and the command that continues it later.
// The command is not wrapped, so that it can be copied.
func (c *chat) printWayBack() {
	if last := c.last(); last != nil {
		c.printTotals()
		c.err.Line("To come back to this conversation:\n  agt agent chat %s --continue %s", c.agent, last.ID)
	}
}
