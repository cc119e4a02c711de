package resources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

const (
	maxClientServers  = 200
	maxEntryValues    = 1000   // in one server
	maxEntriesValues  = 10_000 // in all the servers of a file
	maxClientProblems = 1000
)

// ServerConverter turns MCP servers, as READMEs and other clients write them,
// into mcp.json files. It reads no file and no environment variable.
type ServerConverter struct {
	// Cwd is where a server starts if it does not say, and what a relative cwd is relative to.
	Cwd string
	// Home stands for "~" in a command or cwd. If it is empty, those are errors.
	Home string
	// Client names the product that wrote the text, such as "gemini". If it is
	// empty, the text's shape decides.
	Client string
	// Project is the root of the project whose servers to take from Claude Code's user file.
	Project string
	// Dir is the folder of the text's file, if it has one. Plugins refer to it.
	Dir string
	// Renames lets the name that is asked for replace the one in the text. Without it, a different name is an error.
	Renames bool
}

// ConvertedServer is one server of another client's text.
type ConvertedServer struct {
	// Key is what the text calls the server, and Name the valid name made of that.
	Key, Name string
	// Data is the mcp.json. It is nil if there are errors, or if the notes say
	// why only its own client can start the server.
	Data []byte
	// Notes say what was changed or left out.
	Notes []string
	// Diagnostics point into the original text.
	Diagnostics Diagnostics
}

// NormalizeServer is [ServerConverter.One] for a converter that has only a Cwd.
func NormalizeServer(src Source, name, defaultCwd string) (mcpJSON []byte, notes []string, diags Diagnostics) {
	server := ServerConverter{Cwd: defaultCwd}.One(src, name)
	return server.Data, server.Notes, server.Diagnostics
}

// One converts the server that a person pasted: a bare entry, or any text that
// [ServerConverter.All] reads. The name chooses among several servers; if it is
// empty, the text must hold exactly one server, with a name. A key that looks like
// a typo for one of agt's is an error.
func (c ServerConverter) One(src Source, name string) ConvertedServer {
	text := c.read(src)
	if text.ours { // parse it again strictly, so that a repeated key is an error
		text.parser = parseJSON(src)
		text.entries = text.root.Member("mcpServers").Valid()
	}
	if text.root == nil {
		return ConvertedServer{Diagnostics: text.sorted()}
	}
	text.findCredentials(text.root, referToVariables)
	n := normalizer{parser: text.parser, ServerConverter: c, pasted: true, ours: text.ours}
	n.Client = text.client
	entries := text.entries
	if len(entries) == 0 && isEntry(text.root) && !text.ours {
		text.root.Key = name
		entries = []*tree.Node{text.root}
	}
	if text.ours && len(entries) != 1 {
		// The parser of mcp.json says what is wrong.
		_, diags := text.server(DefaultCategory, cmp.Or(name, "server"))
		return ConvertedServer{Diagnostics: diags}
	}
	if len(entries) == 0 {
		text.errorf(0, `a server has a "command" or a "url", and stands alone or under "mcpServers"`, "the text holds no server")
		return ConvertedServer{Diagnostics: text.sorted()}
	}
	entry := entries[0]
	if len(entries) > 1 {
		entry = n.choose(entries, name)
		if entry == nil {
			return ConvertedServer{Diagnostics: text.sorted()}
		}
	}
	text.applyExclusions(entry)
	return n.convert(entry, name)
}

// All converts every server of a client's file. A server that cannot be
// converted has diagnostics of its own; those returned are for a text that
// cannot be read. None has an excerpt, since these files often hold secrets.
func (c ServerConverter) All(src Source) ([]ConvertedServer, Diagnostics) {
	text := c.read(src)
	if text.root != nil && len(text.entries) == 0 && isEntry(text.root) {
		text.errorf(0, "give it one: agt mcp create NAME --file FILE", "the file holds a server without a name")
	}
	entries := &tree.Node{Children: text.entries}
	if countValues(entries) > maxEntriesValues {
		text.errorf(0, "split it", "the file's servers have more than %d values in all", maxEntriesValues)
	}
	if text.errors > 0 {
		return nil, onlyErrors(text.sorted())
	}
	text.findCredentials(entries, "") // so that messages mask them
	c.Client = text.client
	var servers []ConvertedServer
	var problems Diagnostics
	for _, entry := range text.entries {
		text.applyExclusions(entry)
		n := normalizer{parser: newParser(text.doc, src.Layer, text.json), ServerConverter: c}
		server := n.convert(entry, "")
		server.Diagnostics = onlyErrors(server.Diagnostics)
		servers = append(servers, server)
		problems = append(problems, server.Diagnostics...)
		if len(problems) > maxClientProblems {
			return nil, problems[:maxDiagnostics]
		}
	}
	return servers, nil
}

// onlyErrors drops the warnings, and the excerpts of the errors.
func onlyErrors(all Diagnostics) (errs Diagnostics) {
	for _, d := range all {
		if d.Severity == SeverityError {
			d.Message = strings.TrimPrefix(d.Message, "mcpServers.")
			d.Excerpt = ""
			errs = append(errs, d)
		}
	}
	return errs
}

// choose returns the entry with this name. If there is none, it reports an error and returns nil.
func (n *normalizer) choose(entries []*tree.Node, name string) *tree.Node {
	var names []string
	for _, entry := range entries {
		names = append(names, NameFrom(entry.Key))
	}
	i := slices.Index(names, name)
	if i < 0 || name == "" {
		const hint = "use one of those names, or register them all with agt mcp import FILE"
		n.errorf(entries[1].KeyStart, hint, "the text holds %d servers: %s", len(names), shortList(names))
		return nil
	}
	chosen := entries[i]
	n.note("left out the text's other servers: %s", shortList(slices.Delete(names, i, i+1)))
	return chosen
}

// convert makes an mcp.json of one entry. An empty name means the entry's own.
func (n *normalizer) convert(entry *tree.Node, name string) ConvertedServer {
	server := ConvertedServer{Key: entry.Key, Name: cmp.Or(name, NameFrom(entry.Key))}
	if server.Name == "" {
		server.Name = entry.Key
		n.errorf(entry.KeyStart, "", "the server needs a name with letters or digits")
		server.Diagnostics = n.sorted()
		return server
	}
	if NameFrom(entry.Key) != entry.Key || n.Renames && entry.Key != server.Name {
		n.note("renamed from %q", entry.Key)
		entry.Key = server.Name
	}
	if countValues(entry) > maxEntryValues {
		n.errorf(entry.KeyStart, "", "the server has more than %d values", maxEntryValues)
	} else if entry.Kind == tree.Object {
		n.entry(entry)
	}
	if n.skipped {
		server.Notes = []string{n.diags[0].Message + ": " + n.diags[0].Hint}
		return server
	}
	if n.errors > 0 {
		server.Diagnostics = n.sorted()
		return server
	}
	if !n.ours {
		n.root = holding(holding(entry, entry.Key), "mcpServers")
	}
	_, server.Diagnostics = n.server(DefaultCategory, server.Name)
	if !server.Diagnostics.HasErrors() {
		server.Data = n.root.IndentedJSON()
		server.Notes = n.notes
	}
	return server
}

func countValues(n *tree.Node) int {
	count := len(n.Children)
	for _, child := range n.Children {
		count += countValues(child)
	}
	return count
}

// holding returns an object whose only member is value.
func holding(value *tree.Node, key string) *tree.Node {
	value.Key = key
	return &tree.Node{Kind: tree.Object, Start: value.Start, KeyStart: value.Start, Children: []*tree.Node{value}}
}

// NameFrom turns another client's name for a server or an agent into one that agt
// allows. It is empty if the text has no letter, digit or underscore.
func NameFrom(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !isWord(r) && r != '-' })
	return strings.TrimLeft(strings.Join(words, "-"), "-")
}

func shortList(words []string) string {
	const most = 20
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}
