package resources

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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
	}
	var diags Diagnostics
	s.Origin, diags = p.finish(ID{KindMCP, s.Ref()}, entry, s)
	return s, diags
}

// onlyServer returns the file's one entry, or the likeliest, or nil.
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
	needed, foreign := "url", []string{"command", "args", "cwd", "env"}
	if s.Transport == TransportStdio {
		needed, foreign = "command", []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers"}
		p.checkProgram(entry, s)
	} else {
		p.checkHeaders(entry)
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

// isAbsolute takes a path from the root on any system, so that a file that is
// valid on Linux is valid on Windows too.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "${project}") || strings.HasPrefix(path, "/") || filepath.IsAbs(path)
}

// checkHeaders refuses a header that is set in two ways.
func (p *parser) checkHeaders(entry *tree.Node) {
	setBy := make(map[string]string)
	if entry.Get("bearer_token_env_var") != nil {
		setBy["authorization"] = "bearer_token_env_var"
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

// checkReferences finds the references that only other clients understand.
func (p *parser) checkReferences(n *tree.Node) {
	if strings.Contains(n.Text, "${input:") {
		p.errorf(n.Start, "name an environment variable: ${NAME}", "agt does not prompt for ${input:…} values")
	} else if strings.Contains(n.Text, "${workspaceFolder}") {
		p.warnf(n.Start, didYouMean("${project}"), "${workspaceFolder} is read as an environment variable")
	}
}

// Offers reports whether allow_tools and deny_tools let a tool through.
func (s *Server) Offers(remoteName string) bool {
	// A tool's name is no path, so "*" must match a slash in it too.
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	matches := func(glob string) bool {
		ok, _ := doublestar.Match(flat(glob), flat(remoteName)) // globs are checked when parsed
		return ok
	}
	return (s.AllowTools == nil || slices.ContainsFunc(s.AllowTools, matches)) && !slices.ContainsFunc(s.DenyTools, matches)
}

// Masked returns a copy of s that is fit to show.
func (s *Server) Masked() *Server {
	return s.ReplaceCredentials(func(_, _ string) string { return masked })
}

// ReplaceCredentials returns a copy of s with each literal credential replaced.
// The label is the variable, header, flag or parameter that holds it, or "".
func (s *Server) ReplaceCredentials(replace func(label, value string) string) *Server {
	c := *s
	c.Description, c.Command = Mask(s.Description), Mask(s.Command)
	c.URL = replaceCredentials("", s.URL, replace)
	c.Args = slices.Clone(s.Args)
	flag := ""
	for i, arg := range s.Args {
		c.Args[i], flag = replaceCredentials(flag, arg, replace), flagName(arg)
	}
	c.Env, c.HTTPHeaders, c.EnvHTTPHeaders = maps.Clone(s.Env), maps.Clone(s.HTTPHeaders), maps.Clone(s.EnvHTTPHeaders)
	for _, values := range []map[string]string{c.Env, c.HTTPHeaders} {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			values[key] = replaceCredentials(key, values[key], func(label, value string) string { return replace(cmp.Or(label, key), value) })
		}
	}
	// These name variables, unless the token itself was pasted by mistake.
	c.BearerTokenEnvVar = Mask(s.BearerTokenEnvVar)
	for header, variable := range c.EnvHTTPHeaders {
		c.EnvHTTPHeaders[header] = Mask(variable)
	}
	return &c
}
