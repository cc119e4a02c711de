// Package layering finds the global, shared and project layers and resolves them to
// an immutable [Snapshot]. It also writes resource files, atomically. Loading
// reads files and nothing else: no credential, process, database or network.
package layering

import (
	"encoding/json"
	"slices"

	"github.com/agt/agt/resources"
)

// Project says where the layers are. Its paths are absolute.
type Project struct {
	Root string
	// Dir holds the project layer's resource folders: Root/.ctx, or the
	// folder of an explicit config file.
	Dir string
	// ConfigFile may not exist.
	ConfigFile string
	// GlobalDir holds the global layer, and the host's policy and trust.
	GlobalDir string
	// UseGlobal says whether the global layer's resources are loaded.
	UseGlobal bool
	// Explicit says that the host named ConfigFile, so that only it and the
	// folders beside it are loaded.
	Explicit bool
}

// Catalog is what the program offers for resource files to refer to.
type Catalog struct {
	Implementations []Implementation
	// Providers names the model providers.
	Providers []string
	// Profiles names the compiled profiles.
	Profiles []string
	// ReadFile, if set, reads a project file that a resource names, under the
	// program's rules. file is where name leads, and is empty if the rules refuse it.
	ReadFile func(name string) (file, text string, err error)
}

// Implementation describes a built-in or compiled tool.
type Implementation struct {
	// Name is what a binding refers to; empty if the tool cannot be bound.
	Name string
	// Tool is what an agent lists to use it unbound.
	Tool        string
	Description string
	InputSchema json.RawMessage
	// ConfigSchema describes a binding's [config]; nil if it takes none.
	ConfigSchema json.RawMessage
	Needs        []resources.Capability
	Traits       resources.Traits
	// Enforces lists the restrictions it honours: "sources", "paths".
	// Every tool honours max_output_bytes.
	Enforces []string
}

// Snapshot is all layers resolved at one instant. Treat it as immutable.
// Its maps hold only what is valid, along with all that it depends on.
type Snapshot struct {
	Project     Project
	Config      resources.Config
	Agents      map[string]*resources.Agent
	Profiles    map[string]*resources.Profile
	Bindings    map[string]*resources.Binding
	ScriptTools map[string]*resources.ScriptTool
	Schedules   map[string]*resources.Schedule
	Tests       map[string]*resources.Test
	Skills      map[string]*resources.Skill
	// Servers is keyed by [resources.Server.Ref].
	Servers map[string]*resources.Server
	// Layers holds the shared layers whose locks are valid, even if their files were edited.
	Layers map[string]*resources.LayerLock
	// Entries lists every resource in effect, valid or not, sorted by kind and name.
	Entries []Entry
	// Diagnostics is sorted by position, and never nil.
	Diagnostics resources.Diagnostics
	// Categories lists the folders that group MCP servers, sorted by name.
	Categories []Category
	// Missing names the scripts and skills that were looked for and not found.
	Missing []string

	catalog Catalog
	lineage lineage
	// positions says where in Entries each resource is.
	positions map[resources.ID]int
	// tools and implementations index the catalog by its two kinds of name.
	tools, implementations map[string]*Implementation
	// problems holds each resource's own diagnostics, causes those of the
	// things that disable it, and users the resources that refer to it.
	problems, causes map[resources.ID]resources.Diagnostics
	users            map[resources.ID][]resources.ID
}

// Category is a folder of MCP servers. It may be empty.
type Category struct {
	Name  string          `json:"name"`
	Layer resources.Layer `json:"layer"`
	// Dir is named as a file is in [resources.Origin].
	Dir string `json:"dir"`
}

// Entry is one resource of a snapshot. Each config file is an entry of kind
// config, named "config", "local", "global" or "layers/NAME"; a script tool is of
// kind tool. A shared layer is an entry too, whose Files are all that it has.
type Entry struct {
	resources.ID
	Layer resources.Layer `json:"layer"`
	File  string          `json:"file"`
	// Files is File and whatever else belongs to the resource: a lock, a script.
	Files []string `json:"-"`
	// Included names the project's own files that the resource takes in, such as
	// AGENTS.md. They may not exist. They count for what has changed, but are not
	// the resource's to protect, delete or restore.
	Included []string `json:"-"`
	// Bundled names those of Files that loading does not read: the files that
	// come with a skill. Version covers only their names.
	Bundled []string `json:"-"`
	// Version covers all of Files. It is empty if they do not parse.
	Version string `json:"version"`
	Shadows string `json:"shadows,omitempty"`
	Valid   bool   `json:"valid"`
	// Stale says that the files are broken, and that the snapshot holds their
	// last good version instead. See [Loader].
	Stale bool `json:"stale,omitempty"`
}

// Unversioned names the files whose contents count for what has changed, though Version does not cover them.
func (e Entry) Unversioned() []string { return slices.Concat(e.Included, e.Bundled) }

// Tool is what a name in a tools list stands for.
type Tool struct {
	Name        string
	Description string
	// Implementation is "builtin.…", "go.…", "lua.…" or "mcp.<server>.<tool>",
	// or the tool's own name for a built-in that cannot be bound.
	Implementation string
	// InputSchema is the implementation's, fixed arguments included. It is nil
	// while unresolved: an MCP tool with no lock, a script that computes it.
	InputSchema json.RawMessage
	// Needs assumes the worst of an unresolved MCP tool.
	Needs  []resources.Capability
	Traits resources.Traits
	// Sandbox confines the commands that the tool runs, and decides its Needs. It is nil if there is none.
	Sandbox *resources.Sandbox

	// Binding is nil for a tool used unbound.
	Binding *resources.Binding
	// Script is set for a Lua implementation.
	Script *resources.ScriptTool
	// Server and Remote, the tool's name there, are set for an MCP implementation.
	Server *resources.Server
	Remote string
}
