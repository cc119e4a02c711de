package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/cmd/internal/terminal"
	"github.com/agt/agt/engine"
)

// historyLength is how many of the agent's earlier messages the Up key can recall.
const historyLength = 200

// errLeave ends a chat on a terminal in good order.
var errLeave = errors.New("the person leaves the chat")

// chatPrompt is a chat on a terminal.
type chatPrompt struct {
	*chat
	keyboard *terminal.Keyboard
	// draft is a message that could not be sent. The next prompt begins with it.
	draft string
	// entered holds what was entered in this chat. earlier returns the messages that the
	// agent was sent before the chat began. Both are newest first.
	entered []string
	earlier func() []string
}

// converse reads messages and commands until the person leaves.
func (c *chat) converse(keyboard *terminal.Keyboard, earlier []engine.Exchange) error {
	// Ctrl-C cancels the command's context. In a chat it must stop only the current step,
	// so the chat takes a context that only the other signals cancel.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(c.ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	c.ctx = ctx
	c.out.OnFailure = stop
	// Between two steps, Ctrl-C does nothing.
	between := make(chan os.Signal, 1)
	signal.Notify(between, os.Interrupt)
	defer signal.Stop(between)
	release := keyboard.Hold()
	defer release()

	began := time.Now()
	p := &chatPrompt{chat: c, keyboard: keyboard}
	p.earlier = sync.OnceValue(func() []string { return c.inputsBefore(began) })
	c.printGreeting()
	c.printConversation(earlier)
	for ctx.Err() == nil {
		err := p.step()
		if errors.Is(err, errLeave) {
			break
		}
		if err != nil {
			c.printError(err)
		}
	}
	c.printWayBack()
	return nil
}

// step reads one message or command, and carries it out.
func (p *chatPrompt) step() error {
	if p.draft == "" {
		err := p.settleUncertain()
		if err != nil && !errors.Is(err, errUnsettled) {
			p.printError(err)
		}
	}
	text, err := p.read()
	if err != nil || strings.TrimSpace(text) == "" {
		return err
	}
	p.entered = slices.Insert(p.entered, 0, text)
	if name, argument, ok := parseChatCommand(text); ok {
		return p.runCommand(name, argument)
	}
	p.draft = text
	if err := p.settleUncertain(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt)
	defer stop()
	ctx, stopWatching := p.keyboard.UntilEscape(ctx)
	defer stopWatching()
	before := p.last()
	p.err.Line("")
	err = p.send(ctx, text, p.printEnding)
	if p.last() != before {
		p.draft = ""
	}
	if wasSent(err) {
		return nil
	}
	return err
}

// read returns the next text, which is empty after Ctrl-C.
func (p *chatPrompt) read() (string, error) {
	p.err.Line("")
	if p.draft != "" {
		p.say(p.err.Dim("Your message was not sent. Enter tries again, and Ctrl-C drops it."))
		if len(p.next.Attachments) > 0 {
			p.say(p.err.Dim("Its files stay attached, until you enter /attach alone."))
		}
	}
	ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt)
	defer stop()
	text, err := p.keyboard.Read(ctx, terminal.Prompt{
		Label:    promptLabel(p.err),
		Message:  true,
		Draft:    p.draft,
		History:  p.history,
		Complete: completeChatCommand,
	})
	p.draft = ""
	switch {
	case errors.Is(err, io.EOF), p.ctx.Err() != nil:
		return "", errLeave
	case err != nil && text == "":
		p.say(p.err.Dim("Ctrl-D leaves the chat."))
		return "", nil
	case err != nil:
		p.entered = slices.Insert(p.entered, 0, text)
		return "", nil
	}
	return text, nil
}

func (p *chatPrompt) history() []string { return slices.Compact(slices.Concat(p.entered, p.earlier())) }

// inputsBefore returns the messages that the agent was sent before began, newest first.
// They come from the journal, so any credentials in them are masked.
func (c *chat) inputsBefore(began time.Time) []string {
	// If the journal cannot be read, the next message says so.
	runs, _ := c.engine.Runs().List(c.ctx, engine.RunFilter{Agent: c.agent, Limit: historyLength})
	var inputs []string
	for _, run := range runs {
		if run.Kind == "direct" && run.CreatedAt.Before(began) {
			inputs = append(inputs, run.Input)
		}
	}
	return inputs
}

var errUnsettled = errors.New("first say whether that call took effect")

// settleUncertain asks what became of each call that was cut off, since the conversation cannot go on until that is recorded.
func (c *chat) settleUncertain() error {
	last := c.last()
	if last == nil || last.Status.Final() || c.person == nil {
		return nil
	}
	ctx, stop := signal.NotifyContext(c.ctx, os.Interrupt)
	defer stop()
	runs := c.engine.Runs()
	// Another command may have settled it meanwhile.
	run, _, err := runs.Get(ctx, last.ID)
	for err == nil && !run.Status.Final() {
		uncertain := run.TreeCallsWith(engine.CallUncertain)
		if len(uncertain) == 0 {
			break
		}
		call := uncertain[0]
		c.say(render.Sprintf("\n%s %s", c.err.Yellow("This call was cut off:"), callTitle(c.err, call)))
		answer, unanswered := c.person.read(ctx, "Did it take effect? [y]es, [n]o, or Enter if you cannot tell:")
		if unanswered != nil {
			return errUnsettled
		}
		switch strings.ToLower(answer) {
		case "y", "yes":
			run, err = runs.Resolve(ctx, run.ID, call.ID, "done")
		case "n", "no":
			run, err = runs.Resolve(ctx, run.ID, call.ID, "retry")
		case "":
			// The next message then tells the model that nobody knows.
			run, err = runs.Cancel(ctx, run.ID)
		}
	}
	return err
}

// modelAlias returns the alias that the next message goes to.
func (c *chat) modelAlias() string {
	alias := c.next.Model
	if last := c.last(); last != nil {
		alias = cmp.Or(alias, last.Model)
	}
	if agent := c.engine.Snapshot().Agents[c.agent]; agent != nil {
		alias = cmp.Or(alias, agent.Model)
	}
	return alias
}
