package cli

import (
	"strings"
	"testing"

	"github.com/agt/agt/resources"
)

func TestAMistakenLineIsToldWhatToType(t *testing.T) {
	for _, test := range []struct{ line, message, hint string }{
		{"chat coder", "`agt` has no command \"chat\"", "did you mean `agt agent chat`?"},
		{"login", "`agt` has no command \"login\"", "did you mean `agt mcp login`?"},
		{"agents", "`agt` has no command \"agents\"", `did you mean "agent"?`},
		{"version", "`agt` has no command \"version\"", "did you mean `agt --version`?"},
		{"frobnicate", "`agt` has no command \"frobnicate\"", "`agt --help` lists the commands"},
		{"agent rm coder", "`agt agent` has no command \"rm\"", "did you mean `agt agent delete`?"},
		{"mcp add calc", "`agt mcp` has no command \"add\"", "did you mean `agt mcp create`?"},
		{"mcp show calc", "`agt mcp` has no command \"show\"", "did you mean `agt mcp info`?"},
		{"tool show x", "`agt tool` has no command \"show\"", "did you mean `agt tool bindings show`?"},
		{"model frobnicate", "`agt model` has no command \"frobnicate\"", "it has list, test, use; see `agt model --help`"},
		{"model", "`agt model` needs a command", "it has list, test, use; see `agt model --help`"},
		{"--json", "`agt` needs a command", "`agt --help` lists the commands"},
		{"agent undo", "`agt agent undo` needs <run>", "for example, `agt agent undo last`; see"},
		{"agent record last", "`agt agent record` needs <name>", "for example, `agt agent record last rejects-injection`"},
		{"commit", "`agt commit` needs --message=TEXT", "for example, `agt commit -m "},
		{"agent list -x", "unknown flag -x", "see `agt agent list --help`"},
		{"validate --strikt", `unknown flag --strikt, did you mean "--strict"?`, "see `agt validate --help`"},
		{"mcp create calc node --inspect", "unknown flag --inspect", "if the flag is the program's, put --"},
		{"tool call search query=x", "unexpected argument query=x", "give the arguments as JSON"},
		{"usage --by x", `--by must be one of "agent", "model", "day" but got "x"`, "see `agt usage --help`"},
	} {
		args := strings.Fields(test.line)
		_, err := newParser(new(commands), args...).Parse(args)
		if err == nil {
			t.Fatalf("agt %s was accepted", test.line)
		}
		err = usageError(err)
		if err.Error() != test.message || !strings.HasPrefix(resources.HintOf(err), test.hint) {
			t.Errorf("agt %s:\n got %s; %s\nwant %s; %s", test.line, err, resources.HintOf(err), test.message, test.hint)
		}
	}
}
