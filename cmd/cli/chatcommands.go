package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/cmd/internal/render"
	"github.com/agt/agt/engine"
	"github.com/agt/agt/resources"
)

// chatCommand is something that a person can type in a chat, in place of a message.
type chatCommand struct {
	name string
	// argument names what may follow. It is empty if nothing may.
	argument string
	help     string
	run      func(c *chat, argument string) error
}

func chatCommands() []chatCommand {
	return []chatCommand{
		{"/help", "", "List the commands and keys.", (*chat).help},
		{"/model", "[ALIAS]", "List the models, or use another from now on.", (*chat).chooseModel},
		{"/attach", "[FILE]", "Send a text file or an image with the next message. With no file, send none.", (*chat).attach},
		{"/diff", "", "Show the latest changes to files that a message led to.", (*chat).diff},
		{"/undo", "[--force] [PATH]", "Take those changes back, or one path's. Again, to go further back.", (*chat).undo},
		{"/cost", "", "Show what this conversation has used.", (*chat).cost},
		{"/new", "", "Start a new conversation.", (*chat).startAnew},
		{"/exit", "", "Leave.", func(*chat, string) error { return errLeave }},
	}
}

// parseChatCommand splits a command from its argument. Only a slash followed by lower-case letters
// counts as a command, so that a message can begin with a path such as /etc/hosts.
func parseChatCommand(text string) (name, argument string, ok bool) {
	name, argument, _ = strings.Cut(strings.TrimRight(text, " \t\n"), " ")
	ok = strings.TrimRight(name, "abcdefghijklmnopqrstuvwxyz") == "/" && !strings.Contains(argument, "\n")
	return name, strings.TrimSpace(argument), ok
}

func completeChatCommand(text string) []string {
	var completions []string
	for _, command := range chatCommands() {
		if text != "" && strings.HasPrefix(command.name, text) {
			completions = append(completions, command.name+" ")
		}
	}
	return completions
}

func (c *chat) runCommand(name, argument string) error {
	for _, command := range chatCommands() {
		switch {
		case command.name != name:
		case command.argument == "" && argument != "":
			return usage("%s takes nothing after it", name)
		default:
			return command.run(c, argument)
		}
	}
	return resources.CodeUsage.Errorf("there is no command %s", name).
		WithHint("/help lists them; to send this as a message, put a space before it")
}

func (c *chat) help(string) error {
	var entries [][2]string
	for _, command := range chatCommands() {
		entries = append(entries, [2]string{command.name + " " + command.argument, command.help})
	}
	c.printEntries(entries)
	c.err.Line("")
	c.printEntries([][2]string{
		{"Enter", "Send the message."},
		{"Ctrl-J", `Begin a new line. So do Alt-Enter, and \ before Enter.`},
		{"Up, Down", "Go through earlier messages."},
		{"Tab", "Complete a command."},
		{"Esc", "Stop the turn."},
		{"Ctrl-C", "Stop the turn, or drop what you typed."},
		{"Ctrl-D", "Leave."},
	})
	return nil
}

// printEntries writes names, each with its text beside it.
func (c *chat) printEntries(entries [][2]string) {
	const nameWidth = 15
	for _, entry := range entries {
		name := render.Sprintf("%-*s ", nameWidth, entry[0])
		c.err.Wrapped(c.err.Cyan(name), render.Sprintf("%s", entry[1]))
	}
}

func (c *chat) chooseModel(alias string) error {
	models := c.engine.Reload().Config.Models
	if alias != "" {
		if err := c.useModel(alias); err != nil {
			return err
		}
		c.say(render.Sprintf("From now on the model is %s.", c.describeModel(alias)))
		return nil
	}
	var entries [][2]string
	for _, alias := range slices.Sorted(maps.Keys(models)) {
		description := c.describeModel(alias)
		if alias == c.modelAlias() {
			description += " (in use)"
		}
		entries = append(entries, [2]string{alias, description})
	}
	c.printEntries(entries)
	return nil
}

func (c *chat) useModel(alias string) error {
	models := c.engine.Snapshot().Config.Models
	if models[alias] == nil {
		return resources.CodeNotFound.Errorf("there is no model %q", alias).
			WithHint("the aliases that .ctx/config.toml defines are: " + strings.Join(slices.Sorted(maps.Keys(models)), ", "))
	}
	c.next.Model = alias
	return nil
}

func (c *chat) attach(path string) error {
	if path == "" {
		c.next.Attachments = nil
		c.say("Nothing goes with your next message.")
		return nil
	}
	file, err := c.readAttachment(typedPath(path))
	if err != nil {
		return err
	}
	c.next.Attachments = append(c.next.Attachments, file)
	c.say(render.Sprintf("%s goes with your next message.", file.Name))
	return nil
}

// typedPath reads a path as a shell would. A file that is dragged into a terminal comes quoted for one.
func typedPath(typed string) string {
	path := strings.ReplaceAll(strings.Trim(typed, `'"`), `\ `, " ")
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, _ := os.UserHomeDir() // Without one, the file is not found.
		return filepath.Join(home, rest)
	}
	return path
}

func (c *chat) cost(string) error {
	c.printTotals()
	if last := c.last(); last != nil && last.Turns > 0 && last.Usage.CostUSD == nil {
		c.say(c.err.Dim("To see the cost, give the model a price in .ctx/config.toml."))
	}
	return nil
}

// startAnew begins a new conversation, with the same model and limits.
func (c *chat) startAnew(string) error {
	c.printWayBack()
	if last := c.last(); last != nil {
		c.next.Model = cmp.Or(c.next.Model, last.Model)
	}
	c.runs = nil
	c.next.Attachments = nil
	c.approved.Forget()
	c.servers.Close()
	c.say("This is a new conversation.")
	return nil
}

// latestChanges is standingChanges for the chat's runs. It says so if there are none.
func (c *chat) latestChanges() (id string, diff engine.RunDiff, err error) {
	id, diff, err = c.standingChanges(c.engine, c.runs)
	if id == "" {
		c.say("This conversation has no changes that still stand.")
	}
	return id, diff, err
}

func (c *chat) diff(string) error {
	_, diff, err := c.latestChanges()
	printChangedFiles(c.err, diff.Changes)
	if diff.Diff != "" {
		c.err.Diff(diff.Diff)
	}
	return err
}

func (c *chat) undo(argument string) error {
	id, _, err := c.latestChanges()
	if id == "" || err != nil {
		return err
	}
	before, after, force := strings.Cut(" "+argument+" ", " --force ")
	command := agentUndoCmd{runArg: runArg{ID: id}, Force: force}
	if path := strings.TrimSpace(before + after); path != "" {
		command.Paths = []string{typedPath(path)}
	}
	undone, err := command.undo(c.app, c.engine)
	if err == nil {
		printUndone(c.err, undone)
	}
	return err
}
