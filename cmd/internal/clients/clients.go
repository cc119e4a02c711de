// Package clients reads and writes the configuration files of other MCP
// clients, and converts Claude Code subagents. It computes file contents and
// writes nothing itself.
package clients

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agt/agt/resources"
)

// Client is another product that keeps a list of MCP servers.
type Client struct {
	Name string
	// ProjectFiles are relative to a project's root. Export writes the first.
	ProjectFiles []string
	// userFiles start with a folder that [Host.expand] knows.
	userFiles []string
	// key holds the servers.
	key string
}

func all() []Client {
	return []Client{
		{"claude", []string{".mcp.json"}, []string{"claude/.claude.json"}, "mcpServers"},
		{"claude-desktop", nil, []string{
			// The MSIX package on Windows has a folder of its own, and ignores the usual one.
			"packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
			"config/Claude/claude_desktop_config.json",
		}, "mcpServers"},
		{"cursor", []string{".cursor/mcp.json"}, []string{"home/.cursor/mcp.json"}, "mcpServers"},
		{"vscode", []string{".vscode/mcp.json"}, []string{"config/Code/User/mcp.json"}, "servers"},
		{"codex", []string{".codex/config.toml"}, []string{"codex/config.toml"}, "mcp_servers"},
		{"gemini", []string{".gemini/settings.json"}, []string{"home/.gemini/settings.json"}, "mcpServers"},
		{"opencode", []string{"opencode.json", "opencode.jsonc"}, []string{"xdg/opencode/opencode.json", "xdg/opencode/opencode.jsonc"}, "mcp"},
		{"windsurf", nil, []string{"home/.codeium/windsurf/mcp_config.json"}, "mcpServers"},
		{"zed", []string{".zed/settings.json"}, []string{"zed/settings.json"}, "context_servers"},
		{"copilot", nil, []string{"home/.copilot/mcp-config.json"}, "mcpServers"},
	}
}

// Named returns a client by its name.
func Named(name string) (Client, error) {
	var names []string
	for _, c := range all() {
		if c.Name == name {
			return c, nil
		}
		names = append(names, c.Name)
	}
	return Client{}, resources.CodeUsage.Errorf("unknown client %q", name).
		WithHint(cmp.Or(resources.Suggest(name, names), "the clients are "+strings.Join(names, ", ")))
}

// Host says where to look for files, and which layer they are meant for.
type Host struct {
	Root, Home string
	Getenv     func(string) string
	Global     bool
}

// File is a client's file.
type File struct {
	Path string
	// Client has no name if the file's place does not tell.
	Client Client
}

// Find returns the files to import: the one at path; else those of the named
// client, or of all, in the project. It turns to the user's own files for the
// global layer, and for a named client that has none in the project.
func (h Host) Find(path, client string) ([]File, error) {
	candidates := all()
	if client != "" {
		c, err := Named(client)
		if err != nil {
			return nil, err
		}
		if candidates = []Client{c}; path != "" {
			return []File{{path, c}}, nil
		}
	} else if path != "" {
		return []File{{path, clientOf(path)}}, nil
	}
	var found []File
	var tried []string
	try := func(c Client, path string) {
		if tried = append(tried, h.Display(path)); exists(path) {
			found = append(found, File{path, c})
		}
	}
	for _, c := range candidates {
		if !h.Global {
			for _, file := range c.ProjectFiles {
				try(c, filepath.Join(h.Root, file))
			}
		}
		if h.Global || client != "" && len(found) == 0 {
			for _, file := range c.userFiles {
				if path := h.expand(file); filepath.IsAbs(path) { // else this machine has no such folder
					try(c, path)
				}
			}
		}
	}
	if len(found) == 0 {
		return nil, resources.CodeNotFound.Errorf("found no file to import; looked for %s", strings.Join(tried, ", ")).
			WithHint("name a file, or a client whose user-wide file to read: agt mcp import --from claude-desktop")
	}
	return found, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func clientOf(path string) Client {
	path = filepath.ToSlash(path)
	for _, c := range all() {
		if slices.ContainsFunc(c.ProjectFiles, func(file string) bool { return strings.HasSuffix(path, "/"+file) }) {
			return c
		}
	}
	return Client{}
}

func (h Host) expand(file string) string {
	base, rest, _ := strings.Cut(file, "/")
	xdg := cmp.Or(h.Getenv("XDG_CONFIG_HOME"), filepath.Join(h.Home, ".config"))
	dir := h.Home
	switch {
	case base == "packages":
		return h.packaged(rest)
	case base == "zed" && runtime.GOOS == "windows":
		dir = filepath.Join(h.Getenv("APPDATA"), "Zed")
	case base == "zed":
		dir = filepath.Join(xdg, "zed")
	case base == "claude":
		dir = cmp.Or(h.Getenv("CLAUDE_CONFIG_DIR"), h.Home)
	case base == "codex":
		dir = cmp.Or(h.Getenv("CODEX_HOME"), filepath.Join(h.Home, ".codex"))
	case base == "config" && runtime.GOOS == "darwin":
		dir = filepath.Join(h.Home, "Library", "Application Support")
	case base == "config" && runtime.GOOS == "windows":
		dir = h.Getenv("APPDATA")
	case base == "config" || base == "xdg":
		dir = xdg
	}
	return filepath.Join(dir, rest)
}

// packaged returns the first file that matches a glob among the data of Windows' packaged apps, or "".
func (h Host) packaged(glob string) string {
	dir := filepath.Join(h.Getenv("LOCALAPPDATA"), "Packages")
	if !filepath.IsAbs(dir) {
		return ""
	}
	matches, _ := fs.Glob(os.DirFS(dir), glob) // the glob is valid
	if len(matches) == 0 {
		return ""
	}
	return filepath.Join(dir, matches[0])
}

// InProject reports whether a file is the project's, and so not the user's word.
func (h Host) InProject(path string) bool {
	for _, c := range all() { // the root may be the home folder
		if slices.ContainsFunc(c.userFiles, func(file string) bool { return h.expand(file) == path }) {
			return false
		}
	}
	within := func(root, path string) bool {
		rel, err := filepath.Rel(root, path)
		return err == nil && filepath.IsLocal(rel)
	}
	realRoot, _ := filepath.EvalSymlinks(h.Root)
	realDir, _ := filepath.EvalSymlinks(filepath.Dir(path))
	return within(h.Root, path) || realRoot != "" && realDir != "" && within(realRoot, realDir)
}

// Display returns a file's name for people: relative if it is in the project.
func (h Host) Display(path string) string {
	if rel, err := filepath.Rel(h.Root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

// Names returns servers by the names that they go by in clients, which have no
// categories: the bare name, or category-name where that would be ambiguous.
func Names(servers []*resources.Server) map[string]*resources.Server {
	count := make(map[string]int)
	for _, s := range servers {
		count[s.Name]++
	}
	names := make(map[string]*resources.Server)
	for _, s := range servers {
		name := s.Name
		for s.Category != resources.DefaultCategory && (names[name] != nil || count[name] > 1 || count[name] > 0 && name != s.Name) {
			name = s.Category + "-" + name
		}
		names[name] = s
	}
	return names
}

func isWord(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_'
}
