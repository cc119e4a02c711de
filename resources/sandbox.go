package resources

import (
	"net"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Sandbox is what a confined program may reach. The zero value lets it read the
// project, the system and the installed tools, and nothing else.
type Sandbox struct {
	// Write holds folders and files of the project, from its root.
	Write []string `json:"write,omitempty"`
	// Read holds further folders and files: absolute, from "~/", or from the project's root.
	Read []string `json:"read,omitempty"`
	// Network holds hosts, each with an optional port or a leading "*.".
	Network []string `json:"network,omitempty"`
	// Env names variables beyond the base environment.
	Env []string `json:"env,omitempty"`
}

// Needs returns the capabilities that a command in this sandbox needs.
func (s *Sandbox) Needs() []Capability {
	var needs []Capability
	if len(s.Write) > 0 {
		needs = append(needs, WorkspaceWrite)
	}
	if len(s.Network) > 0 {
		needs = append(needs, Network, ExternalSideEffect)
	}
	if needs == nil {
		return []Capability{ReadOnly}
	}
	return needs
}

// String describes the sandbox for people, as in "writes nothing and reaches no host".
func (s *Sandbox) String() string {
	parts := []string{"writes nothing"}
	if len(s.Write) > 0 {
		parts[0] = "writes " + strings.Join(s.Write, ", ")
	}
	if slices.Contains(s.Write, ".") {
		parts[0] = "writes the project"
	}
	if len(s.Read) > 0 {
		parts = append(parts, "also reads "+strings.Join(s.Read, ", "))
	}
	if len(s.Env) > 0 {
		parts = append(parts, "gets $"+strings.Join(s.Env, ", $"))
	}
	if len(s.Network) == 0 {
		return strings.Join(parts, ", ") + " and reaches no host"
	}
	return strings.Join(parts, ", ") + " and reaches " + strings.Join(s.Network, ", ")
}

// HostRule is an entry of [Sandbox.Network].
type HostRule struct {
	// Host is a name in lower case, which may begin with "*.", or an IP address.
	Host string
	// Port is empty for any port.
	Port string
}

// ParseHostRule reads "host" or "host:port". It reports false for anything else.
func ParseHostRule(text string) (HostRule, bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || port[0] == '0' {
		return HostRule{}, false
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return HostRule{Host: address.Unmap().String(), Port: port}, address.Zone() == ""
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for label := range strings.SplitSeq(strings.TrimPrefix(host, "*."), ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return HostRule{}, false
		}
	}
	return HostRule{Host: host, Port: port}, true
}

// Covers reports whether r allows all that other does. "*.example.com" does not cover example.com itself.
func (r HostRule) Covers(other HostRule) bool {
	if r.Port != "" && r.Port != other.Port {
		return false
	}
	if r.Host == other.Host {
		return true
	}
	if _, err := netip.ParseAddr(other.Host); err == nil {
		return false // a wildcard covers names, and no IP address
	}
	suffix, wild := strings.CutPrefix(r.Host, "*")
	return wild && strings.HasSuffix(other.Host, suffix)
}

func checkHostRule(text string) (problem, hint string) {
	if _, ok := ParseHostRule(text); ok {
		return "", ""
	}
	return strconv.Quote(text) + " is not a host", `write it as "example.com", "example.com:443" or "*.example.com"`
}

func checkSandboxPath(text string) (problem, hint string) {
	switch {
	case text == "" || strings.ContainsAny(text, "\x00\r\n"):
		return strconv.Quote(text) + " is not a path", ""
	case strings.ContainsAny(text, "*?") || strings.Contains(text, "${"):
		return strconv.Quote(text) + " has a glob or a variable, and a sandbox expands neither", "name a folder or a file"
	case strings.HasPrefix(text, "~") && text != "~" && !strings.HasPrefix(text, "~/"):
		return strconv.Quote(text) + " is not in your own home folder", `begin it with "~/", or give the absolute path`
	}
	return "", ""
}

func checkWritablePath(text string) (problem, hint string) {
	parts := strings.Split(text, "/")
	switch {
	case path.IsAbs(text) || strings.HasPrefix(text, "~") || slices.Contains(parts, ".."):
		return strconv.Quote(text) + " is outside the project", `write it from the project's root; "." is all of it`
	case slices.Contains(parts, ".git") || slices.Contains(parts, ".ctx") || slices.Contains(parts, ".gitignore"):
		return strconv.Quote(text) + " is always read-only in a sandbox", "remove it"
	}
	return checkSandboxPath(text)
}
