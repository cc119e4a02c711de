package builtin

import (
	"path"
	"slices"
	"strings"

	"github.com/agt/agt/engine/internal/secret"
)

// holdsSettings reports whether a file is one in which agt, another MCP client or
// a package manager keeps settings, where tokens are often written out. Only
// there is a credential told by its look: in source code that would garble too much.
func holdsSettings(file string) bool {
	folded := "/" + fold(file)
	if ext := path.Ext(folded); strings.Contains(folded, "/.ctx/") && (ext == ".toml" || ext == ".json") {
		return true
	}
	return slices.ContainsFunc([]string{
		".mcp.json", "mcp.json", "mcp_config.json", "mcp-config.json", "mcp_settings.json", "claude_desktop_config.json",
		".claude.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json",
		".vscode/settings.json", ".zed/settings.json", "opencode.json", "opencode.jsonc", ".npmrc", ".pypirc",
	}, func(name string) bool { return strings.HasSuffix(folded, "/"+name) })
}

// maskSettings masks the credentials that are written out in a file of settings,
// which is known by any of its names. It keeps the number of lines.
func maskSettings(text string, names ...string) string {
	if !slices.ContainsFunc(names, holdsSettings) {
		return text
	}
	return secret.RedactWritten(text)
}

// shown returns a file's text as a tool may show it. The whole is masked
// before a part is chosen, since a part of a credential is not recognised.
func (h Host) shown(text string, names ...string) string {
	return maskSettings(h.secrets().Redact(text), names...)
}

func (h Host) secrets() *secret.Set {
	if h.Secrets == nil {
		return new(secret.Set)
	}
	return h.Secrets()
}

// Mask returns the text of any file as it may be shown. Unlike the tools, which
// refuse an ignored .env, its caller may hold one from a project outside git.
func (h Host) Mask(file, text string) string {
	text = h.shown(text, file)
	if name := fold(path.Base(file)); strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") {
		return secret.RedactWritten(text)
	}
	return text
}
