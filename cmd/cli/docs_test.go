package cli

import (
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md")

const repository = "../.."

func readDoc(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func docs(t *testing.T) []string {
	names := []string{"README.md", "examples/README.md", "cmd/cli/embedded/SKILL.md"}
	pages, err := os.ReadDir(filepath.Join(repository, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if strings.HasSuffix(page.Name(), ".md") {
			names = append(names, "docs/"+page.Name())
		}
	}
	return names
}

// codeBlocks returns the fenced blocks in one of some languages.
func codeBlocks(text string, languages ...string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```").FindAllStringSubmatch(text, -1) {
		if slices.Contains(languages, match[1]) {
			blocks = append(blocks, strings.ReplaceAll(match[2], "\\\n", " "))
		}
	}
	return blocks
}

// findBlock returns a page's first block in a language that has some text, with each of the pairs of old and new text replaced.
func findBlock(page, language, text string, replacements []string) (block string, found bool) {
	blocks := codeBlocks(page, language)
	i := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, text) })
	if i < 0 {
		return "", false
	}
	return strings.NewReplacer(replacements...).Replace(blocks[i]), true
}

// scriptBlock is findBlock for the arguments `PAGE TEXT [OLD NEW]…` of a script command.
func scriptBlock(ts *testscript.TestScript, language string, args []string) string {
	page := ts.ReadFile(filepath.Join(ts.Getenv("REPO"), "docs", args[0]))
	block, found := findBlock(page, language, args[1], args[2:])
	if !found {
		ts.Fatalf("no %s block of %s has %q", language, args[0], args[1])
	}
	return block
}

// docBlock is the script command `block PAGE TEXT [OLD NEW]…`: it sets $BLOCK to
// the page's first shell block that has TEXT, with each OLD replaced.
func docBlock(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("BLOCK", scriptBlock(ts, "sh", args))
}

// docSession is the script command `session PAGE TEXT [OLD NEW]…`: it runs the commands of the page's
// first console block that has TEXT on a terminal. Each must print the lines shown below it, in that order.
// An id that the page shows stands for the real one, also in later commands.
func docSession(ts *testscript.TestScript, _ bool, args []string) {
	var ids []string // pairs of a shown id and the real one
	for _, step := range strings.Split("\n"+scriptBlock(ts, "console", args), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(step, "\n")
		command = strings.NewReplacer(ids...).Replace(command)
		screen, err := onTerminal(ts, answersIn(shown), "sh", "-c", command)
		// A progress bar is overwritten, so only what follows a line's last carriage return stays.
		screen = regexp.MustCompile(`.*\r`).ReplaceAllString(screen, "")
		ts.Logf("$ %s\n%s", command, screen)
		// A command may fail only where the page shows what it then says.
		if err != nil && strings.TrimSpace(shown) == "" {
			ts.Fatalf("%s: %v", command, err)
		}
		for line := range strings.Lines(shown) {
			pattern, shownIDs := linePattern(line)
			match := pattern.FindStringSubmatchIndex(screen)
			if match == nil {
				ts.Fatalf("%s shows %q, which `%s` did not print there", args[0], line, command)
			}
			for i, id := range shownIDs {
				ids = append(ids, id, screen[match[2*i+2]:match[2*i+3]])
			}
			screen = screen[match[1]:]
		}
	}
}

// answersIn returns each question that the shown output answers with y, followed by that answer.
func answersIn(shown string) (dialogue []string) {
	for _, match := range regexp.MustCompile(`(?m)^(.*[\]:?]) y$`).FindAllStringSubmatch(shown, -1) {
		dialogue = append(dialogue, match[1], "y")
	}
	return dialogue
}

// linePattern matches a whole line of output as a page shows it, and captures its ids.
// Ids, times and the width of columns may differ, and "…" stands for any text.
func linePattern(line string) (pattern *regexp.Regexp, ids []string) {
	line = strings.TrimSpace(line)
	if line == "" || line == "…" {
		return regexp.MustCompile(""), nil
	}
	id := regexp.MustCompile(`\b[0-9a-f]{7,}\b`)
	text := id.ReplaceAllLiteralString(regexp.QuoteMeta(line), `([0-9a-f]+)`)
	text = regexp.MustCompile(`\b\d+(\\\.\d+)?m?s\b`).ReplaceAllLiteralString(text, `[\d.m]+s`)
	text = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b|\b\d\d:\d\d(:\d\d)?\b`).ReplaceAllLiteralString(text, `[\d:-]+`)
	text = regexp.MustCompile(` +`).ReplaceAllLiteralString(text, ` +`)
	return regexp.MustCompile(`(?m)^ *` + strings.ReplaceAll(text, "…", ".*") + ` *$`), id.FindAllString(line, -1)
}

// A use is a command with the long names of the flags that it is given.
type use struct {
	command string
	flags   []string
}

// useOf finds the command and flags among the arguments, which need not be complete.
func useOf(node *kong.Node, args []string) use {
	var flags []string
	for _, arg := range args {
		if arg == "--" {
			break
		}
		child := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == arg })
		if child >= 0 {
			node = node.Children[child]
		} else if len(arg) > 1 && arg[0] == '-' {
			flags = append(flags, longName(node, arg))
		}
	}
	return use{command: node.Path(), flags: flags}
}

func longName(node *kong.Node, arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	for _, f := range slices.Concat(node.AllFlags(false)...) {
		if name == "-"+string(f.Short) {
			return "--" + f.Name
		}
	}
	return name
}

// covers reports whether a test's use has the command and all the flags of one that is shown.
func (u use) covers(shown use) bool {
	lacks := func(flag string) bool { return !slices.Contains(u.flags, flag) }
	return u.command == shown.command && !slices.ContainsFunc(shown.flags, lacks)
}

// commandsIn returns the arguments of each agt command in a shell script, a console session or a CI workflow.
func commandsIn(block string) (commands [][]string) {
	for _, match := range regexp.MustCompile(`(?m)(?:^\s*|^\$ |^exec |\| |&& |run: |^(?:\w+=\S+ )+)(agt .*)`).FindAllStringSubmatch(block, -1) {
		args, _ := agtArgs(match[1])
		commands = append(commands, args)
	}
	return commands
}

// scriptCommands returns the agt commands that testdata/script runs, those in the blocks that it takes from the docs included.
// A line that expects a failure with "!", or wrong usage with "exits 2", does not count.
func scriptCommands(t *testing.T) (commands [][]string) {
	scripts, _ := filepath.Glob(filepath.Join(repository, "testdata", "script", "*.txtar"))
	for _, file := range scripts {
		script, _, _ := strings.Cut(readDoc(t, "testdata/script/"+filepath.Base(file)), "\n-- ")
		for line := range strings.Lines(script) {
			words := shellWords(regexp.MustCompile(`^(\[\S+\] )*`).ReplaceAllString(line, ""))
			if len(words) == 0 || strings.HasPrefix(line, "exits 2 ") {
				continue
			}
			switch words[0] {
			case "block", "session":
				language := map[string]string{"block": "sh", "session": "console"}[words[0]]
				block, _ := findBlock(readDoc(t, "docs/"+words[1]), language, words[2], words[3:])
				commands = append(commands, commandsIn(block)...)
			case "exec", "exits", "await", "terminal":
				if args, found := agtArgs(line); found {
					commands = append(commands, args)
				} else if i := slices.Index(words, "-c"); i >= 0 {
					commands = append(commands, commandsIn(words[i+1])...)
				}
			}
		}
	}
	return commands
}

// goTestCommands returns the agt commands that this package's Go tests run through a sandbox, as far
// as they are written as strings. Tests behind a build tag do not count.
func goTestCommands(t *testing.T) (commands [][]string) {
	runsAgt := regexp.MustCompile(`\.(command|json|onTerminal)$`)
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.TestGoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if ok && runsAgt.MatchString(types.ExprString(call.Fun)) {
				commands = append(commands, stringsIn(call))
			}
		}
	}
	return commands
}

func stringsIn(call *ast.CallExpr) (values []string) {
	for node := range ast.Preorder(call) {
		literal, ok := node.(*ast.BasicLit)
		if ok && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value)
			values = append(values, value)
		}
	}
	return values
}

// TestEveryCommandInTheDocsIsRun fails for a command that the docs show, unless it parses and a test runs it with the same flags.
func TestEveryCommandInTheDocsIsRun(t *testing.T) {
	root := newParser(new(commands)).Model.Node
	var tested []use
	for _, args := range slices.Concat(scriptCommands(t), goTestCommands(t)) {
		tested = append(tested, useOf(root, args))
	}
	for _, name := range docs(t) {
		for _, args := range commandsIn(strings.Join(codeBlocks(readDoc(t, name), "sh", "console", "yaml"), "")) {
			parsed, err := kong.Trace(newParser(new(commands), args...), args)
			if err != nil || parsed.Error != nil {
				t.Errorf("%s: agt %s: %v %v", name, strings.Join(args, " "), err, parsed.Error)
			}
			shown := useOf(root, args)
			if !slices.ContainsFunc(tested, func(u use) bool { return u.covers(shown) }) {
				t.Errorf("%s: no test runs `agt %s`", name, strings.Join(args, " "))
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, name := range docs(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(readDoc(t, name), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			_, err := os.Stat(filepath.Join(repository, target))
			if err != nil || link[2] != "" && !slices.Contains(anchors(readDoc(t, target)), link[2]) {
				t.Errorf("%s links to %s#%s", name, link[1], link[2])
			}
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := strings.TrimSpace(punctuation.ReplaceAllString(heading[1], ""))
		names = append(names, strings.ReplaceAll(strings.ToLower(words), " ", "-"))
	}
	return names
}

func TestTheReadmesFirstCommand(t *testing.T) {
	t.Parallel()
	readme, s := readDoc(t, "README.md"), exampleSandbox(t)
	args := commandsIn(codeBlocks(readme, "sh")[0])[0]
	if out, err := s.command(args...).Output(); err != nil || !strings.Contains(string(out), codeBlocks(readme, "")[0]) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	root := newParser(new(commands)).Model.Node
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	writeValues(&page, root)
	for _, command := range root.Leaves(true) {
		fmt.Fprintf(&page, "\n## agt %s\n\n%s\n\n```sh\n%s\n```\n", command.Path(), command.Help, strings.Join(command.Tag.GetAll("example"), "\n"))
		writeValues(&page, command)
	}
	if *update {
		if err := os.WriteFile(filepath.Join(repository, "docs", "cli.md"), []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if readDoc(t, "docs/cli.md") != page.String() {
		t.Error("docs/cli.md is stale: run `go test ./cmd/cli -run Reference -update`")
	}
}

const referenceIntroduction = `# Commands

<!-- Generated by: go test ./cmd/cli -run Reference -update -->

Results go to stdout; progress, notes and prompts go to stderr. With ` + "`--json`" + `, stdout is one JSON value (one a line
for ` + "`watch`" + `), also on failure: ` + "`" + `{"error": {"code", "message", "hint"}}` + "`" + `. Colour is used only on a terminal, and not with ` + "`NO_COLOR`" + `.

The exit status is 0 for success, 1 for failure, 2 for wrong usage, and 3 when a run waits for a person.
If the reader of stdout goes away, a command stops in good order with status 141.

Every command takes:
`

func writeValues(page *strings.Builder, node *kong.Node) {
	cell := strings.NewReplacer("|", `\|`, "<", `\<`).Replace
	var rows []string
	for _, argument := range node.Positional {
		rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", argument.Summary(), cell(argument.Help)))
	}
	for _, f := range node.Flags {
		if !f.Hidden {
			rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(f.String(), "|", `\|`), cell(f.Help)))
		}
	}
	if len(rows) > 0 {
		page.WriteString("\n| Argument | Meaning |\n|---|---|\n" + strings.Join(rows, ""))
	}
}
