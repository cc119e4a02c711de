package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/agt/agt/resources/internal/tree"
)

// normalizer rewrites one server's entry from another client's format into agt's.
type normalizer struct {
	*parser
	ServerConverter
	// pasted says that a person gave this one entry, and can correct it.
	// A key that looks mistyped is then an error, and is not dropped.
	pasted bool
	// ours says that the text is already one of agt's mcp.json files, so unknown keys are errors.
	ours bool
	// skipped is set for a valid entry that only its own client can start.
	skipped  bool
	patterns *valuePatterns
	notes    []string
}

// note records a change for the user to read, once.
func (n *normalizer) note(format string, args ...any) {
	if len(n.notes) >= maxDiagnostics {
		return
	}
	note := n.doc.mask(fmt.Sprintf(format, args...))
	if !slices.Contains(n.notes, note) {
		n.notes = append(n.notes, note)
	}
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
	case "http", "streamablehttp", "streamable", "remote":
		return TransportHTTP
	case "stdio", "local":
		return TransportStdio
	case "sse":
		return TransportSSE
	}
	return ""
}

// entryKeys returns the keys that a server can have in agt's mcp.json.
func entryKeys() map[string]*rule {
	return serverRule().Properties["mcpServers"].Additional.rule.Properties
}

// entry rewrites a server's entry in place.
func (n *normalizer) entry(entry *tree.Node) {
	n.flatten(entry)
	n.renameKeys(entry)
	n.timeouts(entry)
	n.passVariables(entry)
	n.oauth(entry)
	if n.Client == "zed" && !isEntry(entry) {
		const hint = "take its command from the server's README"
		n.errorf(entry.KeyStart, hint, "a Zed extension starts this server, so the file has no command")
		n.skipped = !n.pasted
		return
	}
	n.dropUnknown(entry)
	n.splitCommand(entry)
	n.dropWindowsShell(entry)
	n.values(entry)
	if entry.Member("command") != nil {
		n.anchor(entry)
	}
}

// flatten moves up the keys that Zed nests inside "command", and other clients inside
// "transport". It drops the keys whose value is null or "".
func (n *normalizer) flatten(entry *tree.Node) {
	members := entry.Valid()
	for _, key := range []string{"command", "transport"} {
		if inner := entry.Member(key); inner != nil && inner.Kind == tree.Object {
			if program := inner.Member("path"); program != nil {
				inner.Rename(program, "command")
			}
			members = slices.DeleteFunc(members, func(m *tree.Node) bool { return m == inner })
			members = append(members, inner.Children...)
		}
	}
	entry.Clear()
	for _, m := range members {
		blank := m.Kind == tree.Null || m.Kind == tree.String && m.Text == ""
		if !blank && entry.Member(m.Key) == nil {
			entry.Add(m)
		}
	}
}

func (n *normalizer) renameKeys(entry *tree.Node) {
	if entry.Member("httpUrl") != nil { // Gemini prefers it
		remove(entry, "url")
	}
	// Copilot lists the tools to offer.
	if tools := entry.Member("tools"); tools != nil && entry.Member("allow_tools") == nil {
		isOther := func(tool *tree.Node) bool { return tool.Kind != tree.String }
		isAll := func(tool *tree.Node) bool { return tool.Text == "*" }
		if isAll(tools) || slices.ContainsFunc(tools.Children, isAll) {
			entry.Delete(tools)
		} else if tools.Kind == tree.Array && !slices.ContainsFunc(tools.Children, isOther) {
			entry.Rename(tools, "allow_tools")
		}
	}
	known := entryKeys()
	for _, member := range entry.Children {
		if ours := ourKey(member.Key); known[ours] != nil && entry.Member(ours) == nil {
			entry.Rename(member, ours)
		}
	}
	for _, key := range []string{"type", "transport"} {
		if v := entry.Get(key); v != nil {
			v.Text = cmp.Or(ourTransport(v.Text), v.Text)
		}
	}
}

// timeouts converts milliseconds. A plain "timeout" counts seconds in some
// clients, so it is taken only where the client is known.
func (n *normalizer) timeouts(entry *tree.Node) {
	convert := func(from, to string) {
		given := entry.Member(from)
		if given == nil || entry.Member(to) != nil {
			return
		}
		if ms, err := strconv.ParseInt(given.Text, 10, 64); err == nil && ms > 0 {
			entry.Rename(given, to)
			given.Kind = tree.Number
			given.Text = strconv.FormatFloat(float64(ms)/1000, 'f', -1, 64)
		}
	}
	convert("startup_timeout_ms", "startup_timeout_seconds")
	switch n.Client {
	case "gemini":
		convert("timeout", "timeout_seconds")
	case "opencode":
		convert("timeout", "startup_timeout_seconds")
	}
}

// passVariables turns Codex's env_vars into env entries that pass those variables on.
func (n *normalizer) passVariables(entry *tree.Node) {
	for _, item := range remove(entry, "env_vars").Valid() {
		name := cmp.Or(item.Member("name"), item).Text
		env := entry.Member("env")
		if env == nil {
			env = put(entry, "env", tree.Object, "")
		}
		if name != "" && env.Kind == tree.Object && env.Member(name) == nil {
			put(env, name, tree.String, "${"+name+":-}")
		}
	}
}

// dropUnknown leaves out the keys that agt has no use for in this kind of server.
func (n *normalizer) dropUnknown(entry *tree.Node) {
	unfit := []string{"args", "cwd", "env"}
	if entry.Member("command") != nil {
		unfit = []string{"bearer_token_env_var", "http_headers", "env_http_headers", "oauth"}
	}
	if !n.pasted {
		unfit = append(unfit, "override") // replacing a global server is the user's decision
	}
	// Other clients have keys of these names, which hold other things.
	if instructions := entry.Member("instructions"); instructions != nil && instructions.Kind == tree.String {
		unfit = append(unfit, "instructions")
	}
	if slices.ContainsFunc(entry.Member("roots").Valid(), func(root *tree.Node) bool { return root.Kind != tree.String }) {
		unfit = append(unfit, "roots")
	}
	known := entryKeys()
	members := entry.Valid()
	entry.Clear()
	var dropped []string
	for _, m := range members {
		switch {
		case n.ours && !isKnownElsewhere(m.Key), n.pasted && isTypo(m.Key, known):
			entry.Add(m) // validation reports it, if it is wrong
		case known[m.Key] != nil && !slices.Contains(unfit, m.Key):
			entry.Add(m)
		case m.Key != "source" && (m.Text != "" || len(m.Children) > 0):
			dropped = append(dropped, strconv.Quote(m.Key))
		}
	}
	if len(dropped) > 0 {
		n.note("left out, having no equivalent: %s", shortList(dropped))
	}
}

// isKnownElsewhere reports whether a key belongs to another client, and is often copied from a README.
func isKnownElsewhere(key string) bool {
	return slices.Contains(strings.Fields("autoApprove alwaysAllow trust timeout envFile dev gallery version source"), key)
}

// isTypo reports whether an unknown key is one keystroke from a known one.
func isTypo(key string, known map[string]*rule) bool {
	if known[key] != nil || len(key) > maxNameLength {
		return false
	}
	typed := fold(key)
	for name := range known {
		ours := fold(name)
		if max(len(typed)-len(ours), len(ours)-len(typed)) > 1 {
			continue
		}
		if levenshtein.ComputeDistance(typed, ours) <= 1 || swapped(typed, ours) {
			return true
		}
	}
	return false
}

// splitCommand moves the arguments of a whole command line to args.
func (n *normalizer) splitCommand(entry *tree.Node) {
	command := entry.Get("command")
	args := entry.Get("args")
	if command == nil || args != nil && args.Kind != tree.Array {
		return
	}
	command.Text = strings.TrimSpace(command.Text)
	words := command.Children
	// Do not split a path, which may have spaces in it, or a line that only a shell could read.
	fields := strings.Fields(command.Text)
	if len(fields) > 1 && !strings.ContainsAny(fields[0], `/\=`) && !strings.ContainsAny(command.Text, `"'\|&;<>`) {
		for _, field := range fields {
			words = append(words, &tree.Node{Kind: tree.String, Text: field, Start: command.Start})
		}
	}
	if command.Kind == tree.Object || len(words) == 0 || words[0].Kind != tree.String {
		return
	}
	if args == nil {
		args = put(entry, "args", tree.Array, "")
	}
	command.Kind = tree.String
	command.Text = words[0].Text
	command.Children = nil
	args.Children = slices.Concat(words[1:], args.Children)
	n.note(`the command line was split into "command" and "args"`)
}

// dropWindowsShell turns "cmd /c npx …" into "npx …", which agt can start on every system.
func (n *normalizer) dropWindowsShell(entry *tree.Node) {
	command := entry.Get("command")
	args := entry.Get("args")
	if programName(command) != "cmd" || args == nil || len(args.Children) < 2 || !strings.EqualFold(args.Children[0].Text, "/c") {
		return
	}
	program := strings.TrimSuffix(args.Children[1].Text, ".cmd")
	needsShell := slices.ContainsFunc(args.Children, func(arg *tree.Node) bool { return strings.ContainsAny(arg.Text, "&|<>^") })
	if !needsShell && slices.Contains(strings.Fields("npx npm pnpm yarn bun bunx node uv uvx python docker"), program) {
		command.Text = program
		args.Children = args.Children[2:]
		n.note("cmd /c was left out, so that the server starts on every system")
	}
}
