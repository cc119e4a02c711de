package resources

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// NormalizeServer turns a server's configuration, as READMEs and other clients
// write it, into an mcp.json. The source is an mcpServers or servers document
// with one server, or the bare entry; an empty name means the document's own.
// A missing cwd becomes defaultCwd. The notes say what else was changed or left
// out. The file is nil if there are errors, whose positions are in src.
func NormalizeServer(src Source, name, defaultCwd string) (mcpJSON []byte, notes []string, diags Diagnostics) {
	n := normalizer{parser: parseJSON(src), defaultCwd: defaultCwd}
	n.findCredentials(n.root, referToVariables)
	if n.root != nil && n.root.Kind == tree.Object {
		n.wrap(name)
		for _, entry := range n.root.Member("mcpServers").Valid() {
			if name = cmp.Or(name, entry.Key); entry.Kind == tree.Object {
				n.entry(entry)
			}
		}
	}
	if _, diags = n.server(DefaultCategory, cmp.Or(name, "server")); diags.HasErrors() {
		return nil, nil, diags
	}
	return n.root.IndentedJSON(), n.notes, diags
}

type normalizer struct {
	*parser
	defaultCwd string
	notes      []string
}

func (n *normalizer) note(format string, args ...any) {
	if len(n.notes) >= maxDiagnostics {
		return
	}
	if note := n.doc.mask(fmt.Sprintf(format, args...)); !slices.Contains(n.notes, note) {
		n.notes = append(n.notes, note)
	}
}

// wrap gives the document the shape {"mcpServers": {name: entry}}.
func (n *normalizer) wrap(name string) {
	if inner := n.root.Member("mcp"); inner.Member("servers") != nil { // VS Code's settings.json
		n.root = inner
	}
	if inputs := n.root.Member("inputs"); inputs != nil {
		n.root.Delete(inputs)
	}
	if n.root.Member("mcpServers") != nil {
		return
	}
	if servers := cmp.Or(n.root.Member("servers"), n.root.Member("mcp_servers")); servers != nil {
		n.root.Rename(servers, "mcpServers")
		return
	}
	switch {
	case isEntry(n.root):
		n.root = wrapped("mcpServers", wrapped(name, n.root))
	case len(n.root.Children) > 0 && isEntry(n.root.Children[0]):
		n.root = wrapped("mcpServers", n.root)
	}
}

func wrapped(key string, value *tree.Node) *tree.Node {
	value.Key = key
	return &tree.Node{Kind: tree.Object, Start: value.Start, KeyStart: value.Start, Children: []*tree.Node{value}}
}

func isEntry(n *tree.Node) bool {
	return slices.ContainsFunc(n.Children, func(c *tree.Node) bool {
		return c.Kind != tree.Object && (c.Key == "command" || c.Key == "url" || ourKey(c.Key) == "url")
	})
}

// ourKey returns agt's name for a key that other programs use, or "".
func ourKey(key string) string {
	switch key {
	case "serverUrl", "httpUrl":
		return "url"
	case "headers":
		return "http_headers"
	case "environment":
		return "env"
	case "transportType":
		return "type"
	case "includeTools", "enabled_tools":
		return "allow_tools"
	case "excludeTools", "disabled_tools", "disabledTools":
		return "deny_tools"
	case "startup_timeout_sec":
		return "startup_timeout_seconds"
	case "tool_timeout_sec":
		return "timeout_seconds"
	case "instructions", "system_prompt":
		return "system"
	case "api_key":
		return "api_key_env"
	case "mcp_servers", "mcpServers":
		return "mcps"
	}
	return ""
}

// ourTransport returns agt's name for a transport that other programs name, or "".
func ourTransport(name string) string {
	switch fold(name) {
	case "http", "streamablehttp", "remote":
		return TransportHTTP
	case "stdio", "local":
		return TransportStdio
	case "sse":
		return TransportSSE
	}
	return ""
}

func (n *normalizer) entry(entry *tree.Node) {
	known := serverRule().Properties["mcpServers"].Additional.rule.Properties
	for _, member := range slices.Clone(entry.Children) {
		switch ours := ourKey(member.Key); {
		case known[ours] != nil && entry.Member(ours) == nil:
			n.note("%q became %q", member.Key, ours)
			entry.Rename(member, ours)
		case slices.Contains([]string{"autoApprove", "alwaysAllow", "trust", "timeout", "envFile", "dev", "gallery", "version", "oauth"}, member.Key):
			n.note("%q has no equivalent and was left out", member.Key)
			entry.Delete(member)
		}
	}
	for _, key := range []string{"type", "transport"} {
		if v := entry.Get(key); v != nil && ourTransport(v.Text) != "" && ourTransport(v.Text) != v.Text {
			n.note("%s %q became %q", key, v.Text, ourTransport(v.Text))
			v.Text = ourTransport(v.Text)
		}
	}
	n.splitCommand(entry)
	for _, key := range []string{"args", "env", "http_headers"} {
		for _, v := range entry.Get(key).Valid() {
			if v.Kind == tree.Number || v.Kind == tree.Bool {
				v.Kind = tree.String // Text is as typed
			}
			n.references(v)
		}
	}
	for _, key := range []string{"command", "cwd", "url"} {
		n.references(entry.Get(key))
	}
	if entry.Member("command") != nil {
		n.anchor(entry)
		return
	}
	for _, key := range []string{"args", "env"} {
		if v := entry.Get(key); v != nil && v.Text == "" && len(v.Children) == 0 {
			entry.Delete(v)
		}
	}
}

// splitCommand moves the arguments of a whole command line to args.
func (n *normalizer) splitCommand(entry *tree.Node) {
	command, args := entry.Get("command"), entry.Get("args")
	if command != nil {
		command.Text = strings.TrimSpace(command.Text)
	}
	if command == nil || args != nil && (args.Kind != tree.Array || len(args.Children) > 0) {
		return
	}
	words := command.Children
	// A path may have spaces in it, and quoting is for a shell to read.
	if fields := strings.Fields(command.Text); len(fields) > 1 && !strings.ContainsAny(fields[0], `/\=`) && !strings.ContainsAny(command.Text, `"'\|&;<>`) {
		for _, field := range fields {
			words = append(words, &tree.Node{Kind: tree.String, Text: field, Start: command.Start})
		}
	}
	if command.Kind == tree.Object || len(words) == 0 || words[0].Kind != tree.String {
		return
	}
	if args == nil {
		args = &tree.Node{Kind: tree.Array, Key: "args", Start: command.Start, KeyStart: command.KeyStart}
		entry.Add(args)
	}
	command.Kind, command.Text, command.Children, args.Children = tree.String, words[0].Text, nil, words[1:]
	n.note(`the command line was split into "command" and "args"`)
}

// references rewrites the ${…} of VS Code and Cursor.
func (n *normalizer) references(v *tree.Node) {
	if v == nil || v.Kind != tree.String {
		return
	}
	var out strings.Builder
	for text := v.Text; text != ""; {
		before, inside, after, found := cutReference(text)
		out.WriteString(before)
		if text = after; !found {
			break
		}
		ours := "${" + inside + "}"
		switch id, isInput := strings.CutPrefix(inside, "input:"); {
		case isInput:
			ours = "${" + variableFor(id) + "}"
			n.note("${%s} became %s: set that variable", inside, ours)
		case inside == "workspaceFolder" || inside == "workspaceRoot":
			ours = "${project}"
		case inside == "userHome":
			ours = "${HOME}"
		case inside == "pathSeparator" || inside == "/":
			ours = "/"
		}
		out.WriteString(ours)
	}
	v.Text = out.String()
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

// anchor fills in cwd, and makes a relative command absolute.
func (n *normalizer) anchor(entry *tree.Node) {
	cwd := entry.Get("cwd")
	if cwd == nil {
		cwd = &tree.Node{Kind: tree.String, Key: "cwd", Text: n.defaultCwd, Start: entry.Start, KeyStart: entry.Start}
		entry.Add(cwd)
		n.note("cwd was missing and is now %s", n.defaultCwd)
	}
	if command := entry.Get("command"); strings.Contains(command.Text, "/") && !isAbsolute(command.Text) && !strings.ContainsAny(command.Text, "$~ ") {
		if command.Text = path.Clean(command.Text); strings.HasPrefix(command.Text, "..") {
			command.Text = cwd.Text + "/" + command.Text
		} else {
			command.Text = path.Join(cwd.Text, command.Text)
		}
		n.note("the relative command is now %s", command.Text)
	}
}
