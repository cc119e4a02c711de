package clients

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/agt/agt/resources"
)

// Resource is a server or an agent, converted to agt's format.
type Resource struct {
	Name string
	// From is the file that it came from, as shown to people.
	From string
	// Data is the resource's file, and Version its version. They are empty if
	// there are problems.
	Data    []byte
	Version string
	// Notes say what was changed or left out.
	Notes    []string
	Problems resources.Diagnostics
}

// Importer converts the servers of clients' files. It remembers the variables
// that it has put in place of secrets, so that no two secrets share one.
type Importer struct {
	Host
	secrets map[string]string
}

// Servers converts each server in a file. A server that cannot be converted
// has problems of its own; the error is for a file that cannot be read.
func (im *Importer) Servers(file File, data []byte) ([]Resource, error) {
	doc, err := parseDocument(im.Display(file.Path), data, file.Client.Name == "codex")
	if err != nil {
		return nil, err
	}
	entries, client := im.entries(doc, file.Client)
	list := make([]Resource, len(entries))
	for i, entry := range entries {
		list[i], _ = im.convert(doc, client, entry)
	}
	return list, nil
}

// entries finds the servers of a document, and its client if its shape tells.
func (im *Importer) entries(doc *document, client Client) ([]hujson.ObjectMember, Client) {
	var entries []hujson.ObjectMember
	if !im.Global { // Claude Code keeps a user's servers for one project apart
		entries = slices.Clone(members(member(&doc.root, "projects", im.Root, "mcpServers")))
	}
	servers := cmp.Or(member(&doc.root, "mcpServers"), member(&doc.root, "servers"), member(&doc.root, "mcp_servers"), member(&doc.root, "mcp", "servers"))
	if servers == nil && (client.Name == "" || client.Name == "opencode") {
		servers, client = member(&doc.root, "mcp"), Client{Name: "opencode"}
	}
	for _, entry := range members(servers) {
		if member(servers, text(&entry.Name)).StartOffset == entry.Value.StartOffset {
			entries = append(entries, entry)
		}
	}
	return entries, client
}

// convert also returns the server, or nil if it has problems.
func (im *Importer) convert(doc *document, client Client, entry hujson.ObjectMember) (Resource, *resources.Server) {
	given := text(&entry.Name)
	c := conversion{Host: im.Host, client: client.Name, entry: entry.Value.Clone()}
	r := Resource{Name: resourceName(given), From: doc.file}
	if r.Name == "" || object(&c.entry) == nil {
		r.Name = given
		r.Problems = resources.Diagnostics{doc.errorAt(doc.offset(given, entry.Name.StartOffset), fmt.Sprintf("%q must be an object, under a name with letters or digits", given), "")}
		return r, nil
	}
	if r.Name != given {
		c.note("renamed from %q", given)
	}
	c.translate()
	if client.Name == "gemini" && geminiExcludes(doc, given) {
		newEditor(&c.entry).remove("enabled")
		newEditor(&c.entry).set("disabled", true)
	}
	packed := c.entry.Clone()
	packed.Minimize() // which updates the offsets
	prefix := fmt.Sprintf(`{"mcpServers":{"%s":`, r.Name)
	line := packed.String()
	data, notes, diags := resources.NormalizeServer(resources.Source{Data: []byte(prefix + line + "}}")}, r.Name, c.base())
	for _, d := range diags {
		if d.Severity == resources.SeverityError {
			offset := cmp.Or(originalOffset(&c.entry, &packed, line, d.Column-1-len(prefix)), entry.Name.StartOffset)
			r.Problems = append(r.Problems, doc.errorAt(doc.offset(given, offset), strings.TrimPrefix(d.Message, "mcpServers."), d.Hint))
		}
	}
	if data == nil {
		return r, nil
	}
	server, _ := resources.ParseServer(resources.Source{Data: data}, resources.DefaultCategory, r.Name)
	server = im.withoutSecrets(server, c.note)
	im.makePortable(server)
	r.Data, r.Version = serverFile(server), Version(server)
	// Another spelling of the same thing is not worth a note.
	r.Notes = append(c.notes, slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, `" became "`) })...)
	return r, server
}

// makePortable writes paths in the project with ${project}, so that they hold in every clone.
func (im *Importer) makePortable(s *resources.Server) {
	portable := func(value string) string {
		before, after, found := strings.Cut(value, im.Root)
		if im.Global || !found || before != "" && !strings.HasSuffix(before, "=") || after != "" && !os.IsPathSeparator(after[0]) {
			return value
		}
		return before + "${project}" + after
	}
	s.Command, s.Cwd = portable(s.Command), portable(s.Cwd)
	for i, arg := range s.Args {
		s.Args[i] = portable(arg)
	}
	for name, value := range s.Env {
		s.Env[name] = portable(value)
	}
}

// originalOffset finds the value that starts after so many characters of the
// packed text, and returns where it stands in the client's file, or 0.
func originalOffset(original, packed *hujson.Value, line string, characters int) int {
	originals := slices.Collect(original.All())
	for i, v := range slices.Collect(packed.All()) {
		if utf8.RuneCountInString(line[:v.StartOffset]) == characters {
			return originals[i].StartOffset
		}
	}
	return 0
}

// offset turns an offset within a server's entry into one in the text.
func (d *document) offset(server string, offset int) int {
	if d.converted {
		return max(strings.Index(d.text, "[mcp_servers."+server+"]"), strings.Index(d.text, `[mcp_servers."`+server+`"]`), 0)
	}
	return min(offset, len(d.text))
}

func geminiExcludes(doc *document, name string) bool {
	allowed := member(&doc.root, "mcp", "allowed")
	return slices.Contains(texts(member(&doc.root, "mcp", "excluded")), name) || len(elements(allowed)) > 0 && !slices.Contains(texts(allowed), name)
}

// withoutSecrets puts references to variables in place of literal credentials.
func (im *Importer) withoutSecrets(s *resources.Server, note func(string, ...any)) *resources.Server {
	if im.secrets == nil {
		im.secrets = make(map[string]string)
	}
	return s.ReplaceCredentials(func(label, secret string) string {
		own := variableName(s.Name + " " + label)
		if label == "" || strings.EqualFold(label, "authorization") {
			own = variableName(s.Name + "_token")
		}
		name := own
		if s.Env[label] == secret && variableName(label) == label {
			name = label
		}
		for i := 1; cmp.Or(im.secrets[name], secret) != secret; i++ {
			if name = own; i > 1 {
				name = fmt.Sprintf("%s_%d", own, i)
			}
		}
		im.secrets[name] = secret
		note("a literal secret became ${%s}: set that variable, and take the secret out of the original, which agents may be able to read", name)
		return "${" + name + "}"
	})
}

func variableName(words string) string {
	name := strings.ToUpper(strings.Join(strings.FieldsFunc(words, func(r rune) bool { return !isWord(r) }), "_"))
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// serverFile writes a server as an mcp.json.
func serverFile(s *resources.Server) []byte {
	type entry struct {
		Type string `json:"type,omitempty"`
		*resources.Server
		// These hide the server's own fields.
		Name      string `json:"name,omitempty"`
		Category  string `json:"category,omitempty"`
		Transport string `json:"transport,omitempty"`
		Disabled  bool   `json:"disabled,omitempty"`
	}
	e := entry{Server: s, Disabled: s.Disabled}
	if s.Transport == resources.TransportSSE {
		e.Type = s.Transport
	}
	return marshal(map[string]map[string]entry{"mcpServers": {s.Name: e}}, "", "  ")
}

// Version is equal for two servers that differ at most in name, category and
// the way that they name their headers.
func Version(s *resources.Server) string {
	anonymous := *s
	anonymous.Name, anonymous.HTTPHeaders, anonymous.EnvHTTPHeaders, anonymous.BearerTokenEnvVar = "server", headers(s), nil, ""
	parsed, _ := resources.ParseServer(resources.Source{Data: serverFile(&anonymous)}, resources.DefaultCategory, anonymous.Name)
	return parsed.Origin.Version
}
