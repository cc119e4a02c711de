package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agt/agt/resources"
)

// Resource is a server or an agent, converted to agt's format.
type Resource struct {
	Name string
	// From is the file that it came from, as shown to people.
	From string
	// Data is the resource's file, and Version its version. They are empty if
	// there are problems, or if only its own client can use it.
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
	converter := resources.ServerConverter{Cwd: im.Home, Home: im.Home, Client: file.Client.Name, Dir: filepath.Dir(file.Path)}
	if !im.Global {
		converter.Cwd = "${project}"
		converter.Project = im.Root
	}
	if len(data) > maxWholeBytes && (file.Client.Name == "claude" || file.Client.Name == "") {
		data = withoutHistory(data, converter.Project, filepath.Base(file.Path) == ".claude.json")
	}
	if isBlank(data) {
		return nil, nil
	}
	from := im.Display(file.Path)
	converted, problems := converter.All(resources.Source{File: from, Data: data})
	if len(problems) > 0 {
		return nil, problems
	}
	var list []Resource
	for _, c := range converted {
		r := Resource{Name: c.Name, From: from, Notes: c.Notes, Problems: c.Diagnostics}
		note := func(format string, args ...any) { r.Notes = added(r.Notes, fmt.Sprintf(format, args...)) }
		if server := im.adopt(c, note); server != nil {
			r.Data = serverFile(server)
			r.Version = Version(server)
			_, problems := resources.ParseServer(resources.Source{File: from, Data: r.Data}, resources.DefaultCategory, r.Name)
			if problems.HasErrors() { // what a launcher starts has not been checked before
				r = Resource{Name: c.Name, From: from, Problems: problemIn(from, c.Name+": "+problems[0].Message)}
			}
		}
		list = append(list, r)
	}
	return list, nil
}

// adopt returns a converted server as a project should keep it, or nil if it has problems.
func (im *Importer) adopt(c resources.ConvertedServer, note func(string, ...any)) *resources.Server {
	if c.Data == nil {
		return nil
	}
	server, _ := resources.ParseServer(resources.Source{Data: c.Data}, resources.DefaultCategory, c.Name)
	dropLauncher(server)
	server = im.withoutSecrets(server, note)
	im.makePortable(server)
	return server
}

// problemIn returns an error about a whole file. It has no excerpt, since these files often hold secrets.
func problemIn(file, message string) resources.Diagnostics {
	position := resources.Position{File: file, Line: 1, Column: 1}
	return resources.Diagnostics{{Severity: resources.SeverityError, Position: position, Message: resources.Mask(message)}}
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
