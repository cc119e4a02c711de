package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/agt/agt/resources"
)

// usageError turns the parser's complaint about a command line into an error that says what to type instead.
func usageError(err error) error {
	parse, ok := errors.AsType[*kong.ParseError](err)
	if !ok {
		return resources.CodeUsage.Errorf("%s", err.Error()).WithHint("see `agt --help`")
	}
	message, hint := explainMistake(err.Error(), parse.Context)
	return resources.CodeUsage.Errorf("%s", message).WithHint(hint)
}

// explainMistake returns a clearer message and a hint. It matches the text of the parser's error, which has no types to tell apart.
func explainMistake(complaint string, parsed *kong.Context) (message, hint string) {
	command := cmp.Or(parsed.Selected(), parsed.Model.Node)
	isGroup := len(command.Children) > 0
	seeHelp := "see `" + command.FullPath() + " --help`"
	withoutGuess, _, _ := strings.Cut(complaint, ", did you mean ")
	word, isExtra := strings.CutPrefix(withoutGuess, "unexpected argument ")
	flag, isUnknownFlag := strings.CutPrefix(withoutGuess, "unknown flag ")
	isMissing := strings.HasPrefix(complaint, "expected ") || strings.HasPrefix(complaint, "missing ")
	switch {
	case isExtra && isGroup:
		return "`" + command.FullPath() + "` has no command \"" + word + "\"", cmp.Or(suggestCommand(command, word), listCommands(command))
	case isExtra && strings.Contains(word, "=") && hasFlag(command, "args"):
		return complaint, `give the arguments as JSON: --args '{"key": "value"}'`
	case isExtra && len(command.Positional) > 0:
		return complaint, "put quotes around an argument of several words, or " + seeHelp
	case isUnknownFlag && hasProgram(parsed):
		return withoutGuess, "if the flag is the program's, put -- before the program; or " + seeHelp
	case isUnknownFlag && !strings.HasPrefix(flag, "--"):
		// The parser suggests flags by spelling, which is useless for a flag of one letter.
		return withoutGuess, seeHelp
	case isMissing && isGroup:
		return "`" + command.FullPath() + "` needs a command", listCommands(command)
	case isMissing && len(missingValues(command)) > 0:
		message = "`" + command.FullPath() + "` needs " + strings.Join(missingValues(command), " and ")
		return message, "for example, `" + command.Tag.Get("example") + "`; " + seeHelp
	}
	return strings.ReplaceAll(complaint, `","`, `", "`), seeHelp
}

// suggestCommand returns a hint that names the command which word may stand for, or "".
func suggestCommand(group *kong.Node, word string) string {
	if word == "version" {
		return "did you mean `agt --version`?"
	}
	names := commandNames(group)
	var meant []string
	for _, name := range synonyms(word) {
		if slices.Contains(names, name) {
			meant = append(meant, "`"+group.FullPath()+" "+name+"`")
		}
	}
	for _, leaf := range group.Leaves(true) {
		if leaf.Name == word {
			meant = append(meant, "`"+leaf.FullPath()+"`")
		}
	}
	if len(meant) == 0 {
		return resources.Suggest(word, names)
	}
	return "did you mean " + strings.Join(meant, " or ") + "?"
}

// synonyms returns the verbs that mean the same as word, here or in other programs.
func synonyms(word string) []string {
	for _, verbs := range [][]string{
		{"list", "ls"},
		{"show", "info", "describe", "view"},
		{"create", "add", "new"},
		{"update", "edit", "set"},
		{"delete", "remove", "rm"},
		{"history", "runs", "logs"},
	} {
		if slices.Contains(verbs, word) {
			return verbs
		}
	}
	return nil
}

func listCommands(group *kong.Node) string {
	if group.Parent == nil {
		return "`agt --help` lists the commands"
	}
	return "it has " + join(commandNames(group)) + "; see `" + group.FullPath() + " --help`"
}

func commandNames(group *kong.Node) (names []string) {
	for _, child := range group.Children {
		if !child.Hidden {
			names = append(names, child.Name)
		}
	}
	return names
}

// missingValues names the required arguments and flags that were not given.
func missingValues(command *kong.Node) (names []string) {
	for _, argument := range command.Positional {
		if argument.Required && !argument.Set {
			names = append(names, argument.Summary())
		}
	}
	for _, flag := range command.Flags {
		if flag.Required && !flag.Set {
			names = append(names, flag.Summary())
		}
	}
	return names
}

func hasFlag(command *kong.Node, name string) bool {
	return slices.ContainsFunc(command.Flags, func(flag *kong.Flag) bool { return flag.Name == name })
}

// hasProgram reports whether the parser has reached the command line of another program, as in `agt mcp create NAME PROGRAM`.
func hasProgram(parsed *kong.Context) bool {
	return slices.ContainsFunc(parsed.Path, func(step *kong.Path) bool {
		return step.Positional != nil && step.Positional.Name == "command" && step.Positional.IsSlice()
	})
}
