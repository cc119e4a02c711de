package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// grantFlags allow, for one command, more than the host policy does.
type grantFlags struct {
	Allow   []resources.Capability `placeholder:"CAP" enum:"read_only,workspace_write,process_execute,network,external_side_effect,resource_management,agent_delegate" help:"Allow a capability, such as workspace_write, beyond host policy. An agent's own permissions still apply."`
	Approve []string               `placeholder:"GLOB" sep:"none" help:"Approve in advance every call of the tools that match, such as 'workspace.*'."`
}

func (f grantFlags) grants() engine.CallOptions {
	return engine.CallOptions{Allow: f.Allow, Approve: f.Approve}
}

// callFlags are grantFlags, and the flags that say what happens when a call needs approval.
type callFlags struct {
	grantFlags
	OnApproval     string `placeholder:"MODE" help:"When a call needs a person: ask (default on a terminal), deny (default elsewhere), wait (for another process to decide) or park (exit 3, to resume later)."`
	NonInteractive bool   `help:"Never prompt: calls that need a person are denied."`
	ApprovalTTL    age    `placeholder:"AGE" help:"How long a request for approval lasts (default 1d)."`
}

// options turns the flags into the engine's options. With --non-interactive it also
// clears a.person, so that nothing else in the command prompts.
func (f callFlags) options(a *app) (engine.CallOptions, error) {
	options := f.grants()
	options.OnApproval = f.OnApproval
	options.ApprovalLifetime = time.Duration(f.ApprovalTTL)
	options.Announce = func(approval engine.Approval) {
		printApproval(a.err, approval)
		a.err.Line("waiting for `agt approval approve %s` (or deny)", approval.ID)
	}
	if f.NonInteractive {
		a.person = nil
		options.OnApproval = cmp.Or(f.OnApproval, "deny")
		if f.OnApproval == "ask" {
			return options, usage("--non-interactive and --on-approval ask do not go together")
		}
	}
	if a.person != nil {
		options.Review = a.promptApproval
	}
	return options, nil
}

func (a *app) promptApproval(ctx context.Context, approval engine.Approval) engine.Reply {
	return a.askApproval(ctx, approval, "run")
}

// askApproval shows a call, and asks the person whether it may run. lasting is the word that
// the question uses for how long an "always" lasts: "run", "chat" or "message".
func (a *app) askApproval(ctx context.Context, approval engine.Approval, lasting string) engine.Reply {
	printApprovalHeading(a.err, approval)
	// The diff of a built-in file tool holds all that its arguments say, and is easier to read.
	if approval.Diff == "" || !strings.HasPrefix(approval.Implementation, "builtin.scoped_file_") {
		printArguments(a.err, approval.Arguments)
	}
	printPreview(a.err, approval)
	question := "Run it? [y]es, [N]o, no with a [r]eason, [a]lways for this tool in this " + lasting + ":"
	if approval.NeedsPerson {
		question = "Run it? [y]es, [N]o, no with a [r]eason:"
	}
	// unclear is the last answer that was neither a yes nor a no.
	var unclear string
	for {
		answer := a.person.askText(ctx, question)
		choice, hasMore := readChoice(answer)
		isNo := choice == "n" || choice == "no"
		switch {
		case answer == "":
			return engine.Reply{Answer: engine.AnswerNo}
		case isNo && hasMore:
			return engine.Reply{Answer: engine.AnswerNo, Reason: answer}
		case isNo:
			return engine.Reply{Answer: engine.AnswerNo, Reason: unclear}
		case hasMore:
			// "yes, but keep the tests" sets a condition that agt cannot enforce, so ask again.
		case choice == "y" || choice == "yes":
			return engine.Reply{Answer: engine.AnswerYes}
		case choice == "a" || choice == "always":
			return engine.Reply{Answer: engine.AnswerYesToTool}
		case choice == "r" || choice == "reason":
			return engine.Reply{Answer: engine.AnswerNo, Reason: a.person.askText(ctx, "Tell the model why:")}
		}
		unclear = answer
		a.err.Wrapped("", a.err.Dim("That is no plain yes or no. If you now answer n, the model is told what you wrote."))
	}
}

// readChoice returns the first word of an answer, in lower case, and whether other words follow it.
// It ignores "please" and "thanks".
func readChoice(answer string) (choice string, hasMore bool) {
	words := strings.FieldsFunc(strings.ToLower(answer), func(r rune) bool { return strings.ContainsRune(" \t,.:;!", r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "please" || word == "thanks" })
	if len(words) == 0 {
		return "", false
	}
	return words[0], len(words) > 1
}

// printApproval shows all that a person is asked to allow, with nothing cut.
func printApproval(p *render.Printer, approval engine.Approval) {
	printApprovalHeading(p, approval)
	arguments, _ := render.JSON(approval.Arguments, "  ")
	p.Indented("  ", arguments)
	printPreview(p, approval)
}

func printApprovalHeading(p *render.Printer, approval engine.Approval) {
	name := p.Bold(approval.Tool)
	if approval.Implementation != approval.Tool {
		name = render.Sprintf("%s (%s)", name, approval.Implementation)
	}
	p.Line("")
	p.Wrapped("", p.Yellow("approval "+approval.ID+":")+" "+name)
	p.Wrapped("  ", p.Dim(strings.TrimSpace(approval.Agent+" run "+approval.Run)+"; "+approval.Rule))
}

// printArguments gives each argument one line, with nothing cut.
func printArguments(p *render.Printer, arguments json.RawMessage) {
	gjson.ParseBytes(arguments).ForEach(func(name, value gjson.Result) bool {
		encoded, _ := render.JSON(json.RawMessage(value.Raw), "")
		p.Printf("  %s: %s", name.Raw, encoded)
		return true
	})
}

func printPreview(p *render.Printer, approval engine.Approval) {
	p.Diff(approval.Diff)
	for _, note := range approval.Notes {
		p.Line("  %s %s", p.Yellow("!"), note)
	}
}
