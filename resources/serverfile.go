package resources

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agt/agt/resources/internal/tree"
)

// ParseServer reads mcps/<category>/<name>/mcp.json.
func ParseServer(src Source, category, name string) (*Server, Diagnostics) {
	p := parseJSON(src)
	p.findCredentials(p.root, referToVariables)
	return p.server(category, name)
}

func (p *parser) server(category, name string) (*Server, Diagnostics) {
	if servers := p.root.Member("servers"); servers != nil && p.root.Member("mcpServers") == nil {
		p.root.Rename(servers, "mcpServers")
	}
	p.checkFile(serverRule())
	for _, part := range []string{category, name} {
		if err := ValidName(part); err != nil {
			p.errorf(0, "", "%v", err)
		} else if strings.Contains(part, ".") {
			p.errorf(0, didYouMean(strings.ReplaceAll(part, ".", "-")), "%q cannot name a server or category: in mcp.<server>.<tool> a dot ends the name", part)
		}
	}
	s := &Server{Name: name, Category: category, Transport: TransportStdio}
	entry := p.onlyServer(name)
	if entry != nil {
		p.decode(entry, s)
		p.resolveEnabled(entry, s)
		p.resolveTransport(entry, s)
		p.checkWatch(entry)
	}
	var diags Diagnostics
	s.Origin, diags = p.finish(ID{KindMCP, s.Ref()}, entry, s)
	return s, diags
}

// onlyServer returns the file's one entry, or nil. Several entries are an error;
// it then returns the one with this name, or else the first.
func (p *parser) onlyServer(name string) *tree.Node {
	servers := p.root.Get("mcpServers")
	if servers == nil {
		return nil
	}
	if len(servers.Children) == 0 {
		p.errorf(servers.Start, "", "mcpServers must hold exactly one server, named %q", name)
		return nil
	}
	entry := cmp.Or(servers.Member(name), servers.Children[0])
	if n := len(servers.Children); n > 1 {
		p.errorf(servers.Children[1].KeyStart, "agt mcp import FILE registers each server of a file", "mcpServers must hold exactly one server, not %d", n)
	} else if entry.Key != name {
		p.errorf(entry.KeyStart, fmt.Sprintf("change the key to %q, or name the resource %q", name, entry.Key), "the server's key %q must equal its name %q", entry.Key, name)
	}
	if entry.Rejected {
		return nil
	}
	return entry
}

func (p *parser) resolveEnabled(entry *tree.Node, s *Server) {
	if enabled := entry.Get("enabled"); enabled != nil {
		if disabled := entry.Get("disabled"); disabled != nil && disabled.Text == enabled.Text {
			p.errorf(enabled.KeyStart, "remove one", "enabled and disabled contradict each other")
		}
		s.Disabled = s.Disabled || enabled.Text == "false"
	}
}

// resolveTransport sets s.Transport, and checks that the entry has the keys of that transport and of no other.
func (p *parser) resolveTransport(entry *tree.Node, s *Server) {
	kind, transport := entry.Get("type"), entry.Get("transport")
	if kind != nil && transport != nil && kind.Text != transport.Text {
		p.errorf(transport.Start, "remove one", "type and transport contradict each other")
	}
	command, url := entry.Member("command"), entry.Member("url")
	switch given := cmp.Or(kind, transport); {
	case given != nil:
		s.Transport = given.Text
	case command == nil && url == nil:
		if p.errors == 0 { // else one of them is probably mistyped
			p.errorf(entry.KeyStart, `give "command" to start a program, or "url" to reach one over HTTP`, "the server has neither a command nor a url")
		}
		return
	case command == nil:
		s.Transport = TransportHTTP
	}
	needed, foreign := "url", []string{"command", "args", "cwd", "env", "sandbox"}
	if s.Transport == TransportStdio {
		needed, foreign = "command", []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers", "oauth"}
		p.checkProgram(entry, s)
	} else {
		p.checkHeaders(entry)
		p.checkClientCredentials(entry, s)
	}
	if entry.Member(needed) == nil {
		p.errorf(entry.KeyStart, "", "missing key %q, which a server of type %s needs", needed, s.Transport)
	}
	for _, key := range foreign {
		if n := entry.Get(key); n != nil {
			p.errorf(n.KeyStart, "remove it", "%q does not apply to a server of type %s", key, s.Transport)
		}
	}
	for _, key := range []string{"args", "env", "http_headers"} {
		for _, n := range entry.Get(key).Valid() {
			p.checkReferences(n)
		}
	}
}

func (p *parser) checkProgram(entry *tree.Node, s *Server) {
	if entry.Member("cwd") == nil {
		p.errorf(entry.KeyStart, `add "cwd": "${project}" for the project's root`, `missing key "cwd", which a server of type stdio needs`)
	} else if cwd := entry.Get("cwd"); cwd != nil && !isAbsolute(s.Cwd) {
		p.errorf(cwd.Start, `"${project}" stands for the project's root, as in "${project}/server"`, "cwd must be an absolute path, not %q", s.Cwd)
	}
	switch command := entry.Get("command"); {
	case command == nil:
	case strings.TrimSpace(s.Command) != s.Command:
		p.errorf(command.Start, "remove them", "command has spaces around it")
	case isAbsolute(s.Command):
	case strings.Contains(s.Command, " "):
		p.errorf(command.Start, `put its arguments in "args"; no shell splits them`, "command must be only the program")
	case strings.ContainsAny(s.Command, `/\$`):
		p.errorf(command.Start, `"${project}" stands for the project's root, as in "${project}/bin/server"`, "command must be a program on the PATH or an absolute path, not %q", s.Command)
	}
}

// isAbsolute reports whether a path is absolute, or starts with ${project} or ${layer}. A
// first "/" counts on every system, so that a file that is valid on Linux is valid on Windows too.
func isAbsolute(path string) bool {
	inLayer := strings.HasPrefix(path+"/", LayerVariable+"/")
	return inLayer || strings.HasPrefix(path, "${project}") || strings.HasPrefix(path, "/") || filepath.IsAbs(path)
}

// checkWatch keeps the globs of source files inside the project.
func (p *parser) checkWatch(entry *tree.Node) {
	const hint = `write it from the project's root, as in "src/**/*.ts"`
	for _, glob := range entry.Get("watch").Valid() {
		if slices.Contains(strings.Split(glob.Text, "/"), "..") {
			p.errorf(glob.Start, hint, "%q leaves the project", glob.Text)
		} else if strings.Contains(glob.Text, "${") {
			p.errorf(glob.Start, hint, "%q has a variable, and watch expands none", glob.Text)
		}
	}
}

// checkHeaders refuses a header that is set in two ways.
func (p *parser) checkHeaders(entry *tree.Node) {
	setBy := make(map[string]string)
	if entry.Get("bearer_token_env_var") != nil {
		setBy["authorization"] = "bearer_token_env_var"
	}
	if oauth := entry.Get("oauth"); oauth.Get("client_secret_env_var") != nil || oauth.Get("private_key_env_var") != nil {
		if token := entry.Get("bearer_token_env_var"); token != nil {
			p.errorf(token.KeyStart, "remove one", "bearer_token_env_var and client credentials both give the token")
		}
		setBy["authorization"] = "oauth"
	}
	for _, key := range []string{"http_headers", "env_http_headers"} {
		for _, header := range entry.Get(key).Valid() {
			name := strings.ToLower(header.Key)
			if first := setBy[name]; first != "" {
				p.errorf(header.KeyStart, "remove one", "header %q is already set by %s", header.Key, first)
			}
			setBy[name] = key
		}
	}
}

// checkClientCredentials refuses oauth settings that do not go together.
func (p *parser) checkClientCredentials(entry *tree.Node, s *Server) {
	oauth := entry.Get("oauth")
	if !s.OAuth.IsMachine() {
		if issuer := oauth.Get("issuer"); issuer != nil {
			p.errorf(issuer.KeyStart, "remove it, or add client_secret_env_var", "issuer applies only to client credentials")
		}
		return
	}
	if s.OAuth.ClientID == "" {
		p.errorf(oauth.KeyStart, "", `missing key "client_id", which client credentials need`)
	}
	if s.OAuth.ClientSecretEnvVar != "" && s.OAuth.PrivateKeyEnvVar != "" {
		p.errorf(oauth.KeyStart, "remove one", "client_secret_env_var and private_key_env_var are two ways to prove one client")
	}
	if redirect := oauth.Get("redirect_uri"); redirect != nil {
		p.errorf(redirect.KeyStart, "remove it; for a login with a secret, use agt mcp login --client-secret-env",
			"redirect_uri does not apply to client credentials, which need no browser")
	}
}

// checkReferences finds the references that only other clients understand.
func (p *parser) checkReferences(n *tree.Node) {
	if strings.Contains(n.Text, "${input:") {
		p.errorf(n.Start, "name an environment variable: ${NAME}", "agt does not prompt for ${input:…} values")
	} else if strings.Contains(n.Text, "${workspaceFolder}") {
		p.warnf(n.Start, didYouMean("${project}"), "${workspaceFolder} is read as an environment variable")
	}
}
