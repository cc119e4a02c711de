package resources

import (
	"encoding/json"
	"strings"
)

// Binding is tools/<name>.toml. It offers an existing tool, its implementation,
// under a new name. It can restrict that tool, but never give it more reach.
type Binding struct {
	Origin         Origin `json:"-"`
	Name           string `json:"name"`
	Implementation string `json:"implementation"`
	Description    string `json:"description"`
	Override       bool   `json:"override,omitempty"`
	// Config is a JSON object for the implementation, or nil.
	Config json.RawMessage `json:"config,omitempty"`
	// Fixed holds arguments that the model neither sees nor sets.
	Fixed        map[string]json.RawMessage `json:"fixed,omitempty"`
	Restrictions Restrictions               `json:"restrictions"`
	// Sandbox confines the commands that the tool runs. It is nil unless the file has the table.
	Sandbox *Sandbox `json:"sandbox,omitempty"`
}

// Restrictions narrow what a tool reaches. A zero field restricts nothing;
// an empty list in a file is an error, so that it is never taken for "all".
type Restrictions struct {
	Sources []string `json:"sources,omitempty"`
	// Paths holds files, folders or globs, relative to the project root.
	Paths          []string `json:"paths,omitempty"`
	MaxOutputBytes int      `json:"max_output_bytes,omitempty"`
}

// ParseBinding reads tools/<name>.toml.
func ParseBinding(src Source) (*Binding, Diagnostics) {
	p := parseTOML(src)
	p.findCredentials(p.root, keepOutOfFiles)
	p.checkFile(bindingRule())
	b := &Binding{Name: src.stem()}
	p.decode(p.root.Get("tool"), b)
	p.decode(p.root.Get("fixed"), &b.Fixed)
	p.decode(p.root.Get("restrictions"), &b.Restrictions)
	p.decode(p.root.Get("sandbox"), &b.Sandbox)
	if config := p.root.Get("config"); config != nil && len(config.Children) > 0 {
		b.Config = config.JSON()
	}
	if name := p.root.Get("tool", "name"); name != nil && strings.HasPrefix(name.Text, "mcp.") {
		p.errorf(name.Start, "choose another name", `names that start with "mcp." belong to the tools of MCP servers`)
	}
	var diags Diagnostics
	b.Origin, diags = p.finish(ID{KindTool, b.Name}, p.root, b)
	return b, diags
}
