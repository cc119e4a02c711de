package resources

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// These limit a client's text, since each value takes several hundred bytes of memory to parse.
const (
	maxClientBytes  = 1 << 20
	maxClientValues = 100_000
)

// clientText is a text in which another client, or a README, lists MCP servers.
type clientText struct {
	*parser
	client string
	// entries are the servers, each under its key.
	entries []*tree.Node
	// ours is set for an mcp.json that agt wrote, and that a person has edited since.
	ours bool
}

// read parses a text and finds its servers. Its root is nil if it cannot be read.
func (c ServerConverter) read(src Source) *clientText {
	t := &clientText{parser: newParser(&document{file: src.File}, src.Layer, true), client: c.Client}
	if len(src.Data) > maxClientBytes {
		t.errorf(0, "copy its servers to a file of their own", "the file is larger than the limit of %d MiB", maxClientBytes>>20)
		return t
	}
	t.parse(src.Data)
	if t.root == nil {
		return t
	}
	if t.root.Kind != tree.Object {
		t.errorf(t.root.Start, "", "the file must hold a JSON object")
		t.root = nil
		return t
	}
	schema := t.root.Member("$schema")
	t.ours = schema != nil && strings.HasSuffix(schema.Text, "schemas/mcp.json")
	// Claude Code's user file has a separate list for each project. It comes first, as it does there.
	for _, servers := range []*tree.Node{t.root.Get("projects", c.Project, "mcpServers"), t.servers()} {
		if servers != nil && servers.Kind != tree.Object && len(servers.Children) > 0 {
			t.errorf(servers.Start, "give each server under its name", "%s must be an object", servers.Key)
			t.root = nil
			return t
		}
		t.entries = append(t.entries, slices.DeleteFunc(servers.Valid(), isRemark)...)
	}
	if len(t.entries) > maxClientServers {
		t.errorf(t.entries[maxClientServers].KeyStart, "split it", "the file has more than %d servers", maxClientServers)
		t.root = nil
	}
	return t
}

func (t *clientText) parse(data []byte) {
	if !t.readText(data) {
		return
	}
	text := t.doc.text
	if strings.Count(text, ",")+strings.Count(text, "[")+strings.Count(text, "{") > maxClientValues {
		t.errorf(0, "copy its servers to a file of their own", "the file has more than %d values", maxClientValues)
		return
	}
	t.json = t.client != "codex" && !looksLikeTOML(text)
	t.readTree(tree.ParseLooseJSON)
}

// looksLikeTOML reports whether a text starts with a comment, a table or a key, as TOML writes them.
func looksLikeTOML(text string) bool {
	return regexp.MustCompile(`^\s*(#|\[\[?\s*[A-Za-z_]|("[^"\n]*"|[\w.-]+)\s*=)`).MatchString(text)
}

// servers returns the object that holds the servers, or nil. If only one client
// keeps its servers in that place, it also sets t.client.
func (t *clientText) servers() *tree.Node {
	if own := t.root.Member("servers"); own != nil && t.client == "vscode" {
		return own
	}
	for _, place := range []struct {
		client string
		path   []string
	}{
		{"", []string{"mcpServers"}},
		{"", []string{"servers"}},
		{"codex", []string{"mcp_servers"}},
		{"zed", []string{"context_servers"}},
		{"", []string{"mcp", "servers"}}, // VS Code's settings.json, in both its spellings
		{"", []string{"mcp.servers"}},
	} {
		if servers := t.root.Get(place.path...); servers != nil {
			t.client = cmp.Or(t.client, place.client)
			return servers
		}
	}
	if servers := t.root.Member("mcp"); servers != nil && !isEntry(servers) && (t.client == "" || t.client == "opencode") {
		t.client = "opencode"
		return servers
	}
	if t.isFlat() {
		return t.root
	}
	return nil
}

// isFlat reports whether the servers stand at the top, as in a plugin's .mcp.json.
// A file of general settings can have a "command" or "url" that is no server's.
func (t *clientText) isFlat() bool {
	if slices.Contains([]string{"codex", "gemini", "opencode", "zed"}, t.client) {
		return false
	}
	isSetting := func(n *tree.Node) bool { return n.Kind != tree.Object && !isRemark(n) && n.Key != "inputs" }
	return slices.ContainsFunc(t.root.Children, isEntry) && !slices.ContainsFunc(t.root.Children, isSetting)
}

// isRemark reports whether a member of a list of servers is not a server, such as "_comment".
func isRemark(n *tree.Node) bool {
	if n.Kind == tree.Object {
		return false
	}
	return n.Key == "inputs" || strings.IndexAny(n.Key, "_$/#") == 0
}

// isEntry reports whether an object says how to start or reach a server.
func isEntry(n *tree.Node) bool {
	if program := n.Get("command", "path"); program != nil && program.Kind == tree.String {
		return true
	}
	return slices.ContainsFunc(n.Children, func(c *tree.Node) bool {
		return c.Kind != tree.Object && (c.Key == "command" || c.Key == "url" || ourKey(c.Key) == "url")
	})
}

// applyExclusions disables a server that Gemini's mcp.excluded or mcp.allowed turns off.
func (t *clientText) applyExclusions(entry *tree.Node) {
	mayBeGemini := t.client == "" || t.client == "gemini"
	if !mayBeGemini || entry.Kind != tree.Object {
		return
	}
	excluded := t.root.Get("mcp", "excluded").Valid()
	allowed := t.root.Get("mcp", "allowed").Valid()
	names := func(n *tree.Node) bool { return n.Text == entry.Key }
	if slices.ContainsFunc(excluded, names) || len(allowed) > 0 && !slices.ContainsFunc(allowed, names) {
		remove(entry, "enabled")
		put(entry, "disabled", tree.Bool, "true")
	}
}

// put gives an object a member, in place of any that has its key.
func put(object *tree.Node, key string, kind tree.Kind, text string) *tree.Node {
	remove(object, key)
	member := &tree.Node{Kind: kind, Key: key, Text: text, Start: object.Start, KeyStart: object.Start}
	object.Add(member)
	return member
}

// remove takes a member out of an object, and returns it, or nil.
func remove(object *tree.Node, key string) *tree.Node {
	member := object.Member(key)
	if member != nil {
		object.Delete(member)
	}
	return member
}
