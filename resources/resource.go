// Package resources defines agt's file formats: their types, strict parsing
// with positions, JSON Schemas, and edits that keep comments. It works on
// bytes and starts nothing.
package resources

// Layer says where a resource comes from.
type Layer string

// The layers, lowest first. Each [SharedLayer] lies between them.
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
