package cli

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agt/agt/resources"
)

// newParser knows every command, or only the one that leads args.
func newParser(root *commands, args ...string) *kong.Kong {
	return kong.Must(root,
		kong.Name("agt"),
		kong.Description("Run AI agents that are defined by plain files in your repository."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true}),
		kong.IgnoreFields(otherCommands(reflect.TypeFor[commands](), afterGlobals(args))...),
		kong.Vars{"kinds": join(resources.KindNames())},
		kong.PostBuild(addExamples),
		kong.PostBuild(arrangeHelp),
	)
}

// afterGlobals leaves out the flags that scripts often put before the command.
func afterGlobals(args []string) []string {
	for len(args) > 1 {
		switch args[0] {
		case "-C", "--config":
			args = args[2:]
		case "--json", "--no-global", "--trust", "--yes", "-y":
			args = args[1:]
		default:
			return args
		}
	}
	return args
}

// otherCommands returns patterns for the commands that args rule out.
// Modelling them all would be a quarter of agt's start-up.
func otherCommands(parent reflect.Type, args []string) []string {
	if len(args) == 0 || parent.Kind() != reflect.Struct {
		return nil
	}
	var chosen reflect.Type
	var others []string
	for field := range parent.Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand && strings.ToLower(field.Name) == args[0] {
			chosen = field.Type
		} else if isCommand {
			others = append(others, field.Name)
		}
	}
	pattern := "^" + parent.Name() + `\.(` + strings.Join(others, "|") + ")$"
	switch {
	case chosen != nil:
		return append(otherCommands(chosen, args[1:]), pattern)
	case slices.Equal(args, []string{"--version"}):
		return []string{pattern}
	}
	return nil
}

// addExamples puts each command's example tags in its help.
func addExamples(k *kong.Kong) error {
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		if examples := node.Tag.GetAll("example"); len(examples) > 0 {
			node.Detail = strings.TrimSpace(node.Detail + "\n\nExample:\n\n    " + strings.Join(examples, "\n    "))
		}
		for _, child := range node.Children {
			visit(child)
		}
	}
	visit(k.Model.Node)
	return nil
}
