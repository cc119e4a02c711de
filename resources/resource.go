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
