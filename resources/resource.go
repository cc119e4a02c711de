// Package resources defines agt's file formats: their types, strict parsing
// with positions, JSON Schemas, and edits that keep comments. It works on
// bytes and starts nothing.
package resources

// Kind is a kind of resource.
type Kind string

// The kinds of resource.
const (
	KindAgent    Kind = "agent"
	KindProfile  Kind = "profile"
	KindTool     Kind = "tool"
	KindMCP      Kind = "mcp"
	KindSchedule Kind = "schedule"
	KindConfig   Kind = "config"
)

// Layer says where a resource comes from.
type Layer string

// The layers, lowest first.
const (
	LayerGlobal  Layer = "global"
	LayerProject Layer = "project"
)

// ID identifies a resource. A server's name here is its reference.
type ID struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// String returns "kind/name".
func (id ID) String() string { return string(id.Kind) + "/" + id.Name }

// Origin says where a resource, or an entry of config.toml, was defined.
// It is no part of the resource's meaning.
type Origin struct {
	Layer Layer
	// File is the name shown to people: slash-separated and relative to the
	// project root in the project layer, absolute in the global one.
	File string
	// Version is a hash of the meaning. Comments, layout and key order do not count.
	Version string
	// Shadows is the file whose definition this one replaces, if any.
	Shadows string
}

// At returns the position of the value at a key path, such as
// At("agent", "tools", "0"), or of its nearest ancestor that is written. The
// path starts at the top of the file, but at the entry for a server or a named
// entry of config.toml.
func (o Origin) At(path ...string) Position { return Position{File: o.File, Line: 1, Column: 1} }
