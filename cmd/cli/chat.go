package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

type agentChatCmd struct {
	Name     string `arg:"" predictor:"agent" help:"The agent."`
	Continue string `placeholder:"RUN" predictor:"run" help:"Go on with this run's conversation; last is the newest run."`
	Model    string `placeholder:"ALIAS" predictor:"model" help:"Use this model in place of the agent's."`
	worktreeFlag
	messageFlags
	runFlags
}

// chat is a conversation in which each message is a run that continues the one before.
type chat struct {
	*app
	engine *engine.Engine
	flags  runFlags
	agent  string
	// next holds the model, the limits and the attachments of the next message.
	next engine.RunOptions
	// runs are those of the conversation, oldest first.
	runs []*engine.Run
	// approved holds the tools to which the person has said "always".
	approved engine.KeptApprovals
	// servers keeps MCP servers running from one message to the next.
	servers engine.KeptServers
}

func (c agentChatCmd) Run(a *app, e *engine.Engine) error {
	ch := &chat{app: a, engine: e, flags: c.runFlags, agent: c.Name}
	defer ch.servers.Close()
	ch.next.Worktree = c.Worktree
	if err := c.addTo(a, &ch.next); err != nil {
		return err
	}
	// --non-interactive clears a.person, so that no call prompts. Messages are still read from the terminal.
	typist := a.person
	// Report wrong flags or an unknown agent now, before the first message is typed.
	if _, err := c.options(a); err != nil {
		return err
	}
	if _, err := e.Tools().List(c.Name); err != nil {
		return err
	}
	if c.Model != "" {
		if err := ch.useModel(c.Model); err != nil {
			return err
		}
	}
	earlier, err := ch.takeUp(c.Continue)
	if err != nil {
		return err
	}
	if !c.Quiet {
		warnOfWithheldTools(a, e, c.Name)
	}
	if typist == nil {
		return ch.sendLines()
	}
	return ch.converse(typist.keyboard, earlier)
}

// takeUp makes the chat continue the conversation of run id, and returns its messages so far. An empty id does nothing.
func (c *chat) takeUp(id string) ([]engine.Exchange, error) {
	if id == "" {
		return nil, nil
	}
	exchanges, err := c.engine.Runs().Conversation(c.ctx, id)
	if err != nil {
		return nil, err
	}
	for _, exchange := range exchanges {
		c.runs = append(c.runs, exchange.Run)
	}
	if last := c.last(); last.Agent != c.agent {
		return nil, resources.CodeUsage.Errorf("run %s is not one of agent %s", last.ID, c.agent).
			WithHint("`agt agent history` lists the runs and their agents")
	}
	return exchanges, nil
}

// last returns the run that the next message continues, or nil.
func (c *chat) last() *engine.Run {
	if len(c.runs) == 0 {
		return nil
	}
	return c.runs[len(c.runs)-1]
}

// sendLines sends each line of stdin. It stops at a message that cannot be sent, since the later ones build on it.
func (c *chat) sendLines() error {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, engine.MaxInputBytes+len("\r\n"))
	var status error
	for c.scan(lines) {
		message, err := resources.DecodeText(lines.Bytes())
		if err != nil {
			return err
		}
		if strings.TrimSpace(message) == "" {
			continue
		}
		err = c.send(c.ctx, message, printEnding)
		if !wasSent(err) {
			return err
		}
		if !errors.Is(status, exitFailure) {
			status = err
		}
	}
	switch {
	case c.ctx.Err() != nil:
		return exitFailure
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return resources.CodeTooLarge.Errorf("a line of stdin is larger than %d MiB", engine.MaxInputBytes>>20).
			WithHint("put the text in a file that the agent can read or search")
	case lines.Err() != nil:
		return lines.Err()
	}
	return status
}

// scan is lines.Scan, but gives up when the command is stopped.
func (c *chat) scan(lines *bufio.Scanner) bool {
	scanned := make(chan bool, 1)
	go func() { scanned <- lines.Scan() }()
	select {
	case ok := <-scanned:
		return ok && c.ctx.Err() == nil
	case <-c.ctx.Done():
		return false
	}
}

// send reloads the resource files, runs one message, and shows the run. It returns the error that `agent run` would.
func (c *chat) send(ctx context.Context, message string, ending endingPrinter) error {
	c.engine.Reload()
	start := func(options engine.RunOptions) (run *engine.Run, err error) {
		options.Model = c.next.Model
		options.Worktree = c.next.Worktree
		options.MaxTurns = c.next.MaxTurns
		options.TimeoutSeconds = c.next.TimeoutSeconds
		options.Attachments = c.next.Attachments
		options.Servers = &c.servers
		c.rememberApprovals(&options)
		if last := c.last(); last != nil {
			run, err = followUp(ctx, c.engine.Runs(), last.ID, message, options)
		} else {
			run, err = c.engine.Runs().Start(ctx, c.agent, message, options)
		}
		if run != nil {
			// Answering a delegated run's question resumes the last run and starts no new one. Do not list that run twice.
			c.runs = slices.DeleteFunc(c.runs, func(earlier *engine.Run) bool { return earlier.ID == run.ID })
			c.runs = append(c.runs, run)
			c.next.Attachments = nil
		}
		return run, err
	}
	return c.flags.followTo(c.app, start, ending)
}

// wasSent reports whether an error from send means that the message did run, whether or not the run succeeded.
func wasSent(err error) bool {
	_, ran := errors.AsType[exitStatus](err)
	return ran || err == nil
}

// rememberApprovals makes "always" last for the chat, or until the agent's files change.
func (c *chat) rememberApprovals(options *engine.RunOptions) {
	if options.Review == nil {
		return
	}
	options.Review = func(ctx context.Context, approval engine.Approval) engine.Reply {
		lasting := "chat"
		if approval.Root != "" {
			lasting = "message"
		}
		return c.approved.Review(approval, func() engine.Reply { return c.askApproval(ctx, approval, lasting) })
	}
	show := options.OnEvent
	options.OnEvent = func(run *engine.Run, event engine.Event) {
		c.approved.Observe(event)
		show(run, event)
	}
}
