package resources

import (
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// valuePatterns finds the ways in which shells and other clients name a variable.
type valuePatterns struct {
	// anyDollar finds every $NAME.
	anyDollar *regexp.Regexp
	// These find $NAME, %NAME% and "~" only as a whole word or as the first folder
	// of a path, so that a password with those characters is left alone.
	dollar, percent, tilde *regexp.Regexp
	// qualified matches the inside of ${process.env.NAME} and its like.
	qualified *regexp.Regexp
}

func newValuePatterns() *valuePatterns {
	return &valuePatterns{
		anyDollar: regexp.MustCompile(`\$([A-Za-z_]\w*)`),
		dollar:    regexp.MustCompile(`(^|[ =])\$(?:env:)?([A-Z][A-Z0-9_]*)($|[/\\])`),
		percent:   regexp.MustCompile(`(^|[ =])%([A-Z][A-Z0-9_]{2,})%($|[/\\])`),
		tilde:     regexp.MustCompile(`^(|-[\w-]+=)~($|[/\\])`),
		qualified: regexp.MustCompile(`^\{?\s*(?:process\.env\.|env\.|secrets\.|vars\.|localEnv:)([A-Za-z_]\w*)\s*\}?$`),
	}
}

// homeReference stands for the home folder in a value that agt expands.
func homeReference() string {
	if runtime.GOOS == "windows" {
		return "${USERPROFILE}"
	}
	return "${HOME}"
}

// values converts an entry's values to strings, and their variables to agt's ${NAME}.
func (n *normalizer) values(entry *tree.Node) {
	args := entry.Get("args").Valid()
	for i, arg := range args {
		n.value(arg, !isForAnotherShell(entry.Get("command"), args, i))
	}
	for _, v := range slices.Concat(entry.Get("env").Valid(), entry.Get("http_headers").Valid()) {
		n.value(v, true)
	}
	for _, key := range []string{"command", "cwd", "url"} {
		if v := entry.Get(key); v != nil && v.Kind == tree.String {
			n.value(v, true)
		}
	}
}

// isForAnotherShell reports whether an argument is a script, or is meant for
// another machine. Its "~" and "$NAME" must then stay, for the program that reads it to expand.
func isForAnotherShell(command *tree.Node, args []*tree.Node, i int) bool {
	program := programName(command)
	if slices.Contains([]string{"ssh", "wsl", "cmd", "powershell", "pwsh"}, program) {
		return true
	}
	if i == 0 {
		return false
	}
	flag := args[i-1].Text
	if slices.Contains([]string{"node", "bun", "deno", "ruby", "perl"}, program) {
		return flag == "-e" || flag == "--eval" || flag == "eval"
	}
	isCode := strings.ContainsAny(args[i].Text, " \n") // -c also names configuration files
	return isCode && slices.Contains([]string{"-c", "-lc", "-ic", "-ec", "-lic", "-ilc"}, flag)
}

// programName returns a command's file name, in lower case and without ".exe".
func programName(command *tree.Node) string {
	if command == nil {
		return ""
	}
	name := command.Text[strings.LastIndexAny(command.Text, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// value rewrites the client's own references in v. If asShell is set, it also
// rewrites what people write as if a shell were to read it.
func (n *normalizer) value(v *tree.Node, asShell bool) {
	if v.Kind == tree.Number || v.Kind == tree.Bool {
		v.Kind = tree.String // Text is as typed
	}
	if v.Kind != tree.String || !strings.ContainsAny(v.Text, "$%~{") {
		return
	}
	if n.patterns == nil {
		n.patterns = newValuePatterns()
	}
	switch n.Client {
	case "gemini":
		v.Text = n.patterns.anyDollar.ReplaceAllString(v.Text, "$${$1}")
	case "opencode":
		v.Text = strings.NewReplacer("${env:", "${", "{env:", "${").Replace(v.Text)
	}
	if strings.Contains(v.Text, "{file:") {
		n.note("{file:…} is not expanded: put the file's text in a variable")
	}
	if asShell {
		before := v.Text
		v.Text = n.patterns.dollar.ReplaceAllString(v.Text, "${1}$${${2}}${3}")
		v.Text = n.patterns.percent.ReplaceAllString(v.Text, "${1}$${${2}}${3}")
		v.Text = n.patterns.tilde.ReplaceAllString(v.Text, "${1}$$"+homeReference()[1:]+"${2}")
		if v.Text != before && v.Key != "command" && v.Key != "cwd" {
			n.note("~, $NAME and %%NAME%% are now written as ${NAME}, since no shell expands them")
		}
	}
	var out strings.Builder
	for text := v.Text; text != ""; {
		before, inside, after, found := cutReference(text)
		out.WriteString(before)
		if found {
			out.WriteString(n.reference(inside, asShell))
		}
		text = after
	}
	v.Text = out.String()
}

// reference returns agt's spelling of another client's ${inside}.
func (n *normalizer) reference(inside string, asShell bool) string {
	inside = strings.TrimPrefix(inside, "env:")
	name, _, _ := strings.Cut(inside, ":")
	switch name {
	case "workspaceFolder", "workspaceRoot", "workspacePath", "CLAUDE_PROJECT_DIR":
		return "${project}"
	case "userHome":
		return homeReference()
	case "pathSeparator", "/":
		return "/"
	case "CLAUDE_PLUGIN_ROOT", "extensionPath":
		if n.Dir != "" {
			return n.Dir
		}
		n.note("${%s} became %s: change that if the server's files are elsewhere", name, n.Cwd)
		return n.Cwd
	}
	variable := ""
	for _, asked := range []string{"input:", "user_config."} { // the client asks its user for these
		if id, ok := strings.CutPrefix(inside, asked); ok {
			variable = variableFor(id)
		}
	}
	if match := n.patterns.qualified.FindStringSubmatch(inside); match != nil && asShell {
		variable = match[1]
	}
	if variable == "" {
		return "${" + inside + "}"
	}
	n.note("${%s} became ${%s}: set that variable", inside, variable)
	return "${" + variable + "}"
}

// variableFor makes the name of an environment variable from any word.
func variableFor(word string) string {
	name := strings.Map(func(r rune) rune {
		if !isWord(r) {
			return '_'
		}
		return r
	}, strings.ToUpper(word))
	if !isVariableName(name) {
		return "_" + name
	}
	return name
}

// anchor fills in cwd, and makes it and the command absolute.
func (n *normalizer) anchor(entry *tree.Node) {
	cwd := entry.Get("cwd")
	if cwd == nil {
		cwd = put(entry, "cwd", tree.String, n.Cwd)
		n.note("cwd was missing and is now %s", n.Cwd)
	}
	n.absolute(cwd, n.Cwd)
	command := entry.Get("command")
	if strings.ContainsAny(command.Text, `/\$`) {
		n.absolute(command, cwd.Text)
	}
}

// absolute makes a command or a cwd absolute, from base. It also replaces the variables
// that it knows, since agt expands no environment variable in these two keys.
func (n *normalizer) absolute(v *tree.Node, base string) {
	if v.Kind != tree.String || isAbsolute(v.Text) {
		return
	}
	if isWindowsPath(v.Text) {
		n.errorf(v.Start, "give the path that it has on this machine", "%s is a Windows path", v.Key)
		return
	}
	given := v.Text
	expanded, err := Expand(strings.ReplaceAll(given, `\`, "/"), func(name string) (string, bool) {
		switch name {
		case "HOME", "USERPROFILE":
			return filepath.ToSlash(n.Home), n.Home != ""
		case "PWD", "cwd":
			return base, true
		case "project":
			return "${project}", true
		}
		return "", false
	})
	isBare := v.Key == "command" && !strings.Contains(expanded, "/")
	switch {
	case err != nil:
		n.errorf(v.Start, "write the path out, or start it with ${project}", "agt expands no environment variable in %s", v.Key)
		return
	case isAbsolute(expanded) || isBare:
		v.Text = expanded
	case v.Key == "command" && strings.Contains(expanded, " ") && !strings.HasPrefix(expanded, "."):
		return // probably a whole command line, which validation reports
	default:
		joined := strings.TrimSuffix(base, "/") + "/" + path.Clean(expanded)
		v.Text = strings.TrimSuffix(joined, "/.")
	}
	n.note("%s was %s and is now %s", v.Key, given, v.Text)
}

func isWindowsPath(text string) bool {
	return len(text) > 2 && (text[1:3] == `:\` || text[1:3] == ":/" || text[:2] == `\\`)
}
